import type { Dataset, Rows } from '../data/dataset.ts';
import { Sample } from '../data/sample.ts';
import type { Structure } from '../design/basis.ts';
import type { Chart } from '../design/chart.ts';
import type { InputColumn } from '../design/inputs.ts';
import { SURVEY, type Survey } from '../design/moments.ts';
import { type Job, scoped } from '../engine/job.ts';
import type { Response } from '../formulas/response.ts';
import { PrimalSolver } from '../solve/primal.ts';
import type { Penalty, Problem } from '../solve/problem.ts';
import { type Candidate, SWEEP } from '../solve/sweep.ts';
import { RbfitError } from '../support/errors.ts';
import { sum } from '../support/vector.ts';

/** A dataset, and what is known of it before any model is chosen. */
export interface Study {
  job: Job;
  data: Dataset;
  sample: Sample;
  seed: number;
  chart: Chart;
  columns: readonly InputColumn[];
  survey: Survey;
  response: Response;
  /** The best constant predictor of each output, and its deviance. */
  intercepts: Float64Array;
  nullDeviance: number;
  warnings: string[];
}

type Given = Pick<Study, 'job' | 'data' | 'seed' | 'chart' | 'columns' | 'response' | 'warnings'>;

export async function openStudy(given: Given, targets: readonly string[]): Promise<Study> {
  const { job, data, chart, response, seed } = given;
  const survey = (await data.run(SURVEY, chart, job)) as Survey;
  if (!Number.isFinite(sum(survey.x.squares) + sum(survey.y.squares))) {
    throw new RbfitError('invalid-data', 'Some values are too large to square (over 1e150). Rescale that column.');
  }
  for (const [k, low] of survey.y.low.entries()) {
    if (survey.y.high[k] > low && survey.y.high[k] - low < 1e-140) {
      throw new RbfitError('invalid-data', `${targets[k]} varies too little to square (under 1e-140). Rescale it.`);
    }
    const bad = [low, survey.y.high[k]].find((value) => response.rejects(value));
    if (bad === undefined) continue;
    const row = data.rows?.y.data.indexOf(bad) ?? -1;
    const where = row < 0 ? '' : ` in row ${Math.floor(row / survey.y.low.length) + 1} of those fitted`;
    const message = `${targets[k] ?? 'The target'} has ${bad}${where}, but ${response.rejects(bad)}. Correct it, or choose another family.`;
    throw new RbfitError('invalid-data', message);
  }
  const sample = new Sample(job, data, chart.columns, seed);
  return withResponse({ ...given, sample, survey, intercepts: survey.y.mean, nullDeviance: 0 }, response);
}

/** The study under a family and link, with the constant model fitted. */
export async function withResponse(study: Study, response: Response): Promise<Study> {
  const { job, chart, survey } = study;
  const { offset } = survey;
  if (response.linear && !offset) {
    return { ...study, response, intercepts: survey.y.mean, nullDeviance: sum(survey.y.squares) };
  }
  const intercepts = response.predictorOfMean(survey.y.mean).map((eta) => eta - (offset?.mean[0] ?? 0));
  if (!offset) {
    const { deviance } = await study.data.run(SWEEP, constantModel({ chart, response, intercepts }), job);
    return { ...study, response, intercepts, nullDeviance: deviance };
  }
  const problem = problemOf(
    { ...study, response, intercepts },
    constantModel({ chart, response, intercepts }).structure,
    'ridge',
  );
  const { coefficients, deviance } = await scoped(job, async () => (await PrimalSolver.create(job, problem)).fit(0));
  return { ...study, response, intercepts: coefficients.data, nullDeviance: deviance };
}

export function constantModel({
  chart,
  response,
  intercepts,
}: Pick<Study, 'chart' | 'response' | 'intercepts'>): Candidate {
  const structure = { chart, polynomial: { shift: [], factor: [], terms: [[]] }, free: 1 };
  return {
    structure,
    response: response.spec,
    coefficients: { data: intercepts, rows: intercepts.length, columns: 1 },
  };
}

export function problemOf(study: Study, structure: Structure, penalty: Penalty, tol?: number): Problem {
  const { data, response, intercepts } = study;
  const sample = (count: number): Promise<Rows> => study.sample.take(count);
  return { data, sample, structure, response, penalty, intercepts, tol };
}
