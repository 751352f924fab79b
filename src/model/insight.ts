import { type Rows, sliceRows } from '../data/dataset.ts';
import { joinRows } from '../data/sample.ts';
import { addOffset } from '../design/basis.ts';
import type { Encoding } from '../design/encoding.ts';
import { scoped } from '../engine/job.ts';
import type { Solution } from '../solve/problem.ts';
import { totalDeviance } from '../solve/sweep.ts';
import { clamp, dot, sum } from '../support/vector.ts';
import { foldsOf, mergeCopies } from '../tune/folds.ts';
import { Budget, devianceOn, entryFlops, Judge, weightOf } from '../tune/judge.ts';
import type { Study } from '../tune/study.ts';
import { unitCurvature } from '../tune/tuner.ts';
import { type Plan, termStructure } from './plan.ts';
import type { Statistics } from './statistics.ts';
import type { ExpectedError, Summary } from './summary.ts';
import type { Surface } from './surface.ts';

const BASELINE_ROWS = 5000;
const MOST_BASELINE_COLUMNS = 700;

/** The error to expect on new data, beside those of a constant and a linear model. */
export async function expectedError(
  study: Study,
  plan: Plan,
  solution: Solution,
  { leftOut }: Statistics,
): Promise<ExpectedError | undefined> {
  const { job, data, response, survey, nullDeviance } = study;
  const drawn = await study.sample.take(data.count <= 4 * BASELINE_ROWS ? data.count : BASELINE_ROWS);
  const distinct = mergeCopies(drawn);
  let error = plan.heldOutError ?? leftOut.error;
  if (plan.heldOutError === undefined && leftOut.rows.x.rows < data.count) {
    // The training error is known on all rows, so the sample need only show how much leaving out adds to it.
    const seen = await devianceOn(job, response, plan.problem.structure, solution.coefficients, leftOut.rows);
    error += solution.deviance / survey.y.weight - seen / weightOf(leftOut.rows);
  }
  if (plan.heldOutError === undefined && distinct.x.rows < 0.8 * drawn.x.rows) {
    // New data is not expected to be copies too, so copies are left out together.
    const rows = sliceRows(distinct, 0, Math.min(distinct.x.rows, BASELINE_ROWS));
    error = totalDeviance(response, await solution.leftOut(rows), rows) / weightOf(rows);
  }
  // Each number tuned on n values makes their error look about 2 / n smaller than it is. A row's shares sum to one.
  const values = data.count * (distinct.x.rows / drawn.x.rows) * (response.coupled ? survey.y.mean.length - 1 : 1);
  const honest = error * Math.exp((2 * plan.tuned) / values);

  const { family } = response.spec;
  const metric =
    family === 'gaussian' ? 'rmse' : family === 'binomial' || family === 'multinomial' ? 'logLoss' : 'meanDeviance';
  const outputs = survey.y.mean.length;
  const inMetric = (deviance: number) =>
    ({ rmse: Math.sqrt(deviance / outputs), logLoss: deviance / 2, meanDeviance: deviance })[metric];
  const constant = (nullDeviance / survey.y.weight) * (data.count / (data.count - 1)) ** 2;
  const linear = await linearError(study, sliceRows(distinct, 0, Math.min(distinct.x.rows, 4 * BASELINE_ROWS)));
  if (!Number.isFinite(honest + constant)) return undefined;
  return {
    metric,
    model: inMetric(honest),
    constant: inMetric(constant),
    ...(Number.isFinite(linear) && { linear: inMetric(linear) }),
  };
}

async function linearError(study: Study, rows: Rows): Promise<number> {
  if (study.chart.columns > MOST_BASELINE_COLUMNS || (rows.groups && new Set(rows.groups).size < 2)) return Number.NaN;
  const structure = termStructure(study, { basis: 'linear' });
  const folds = foldsOf(rows, undefined, Infinity);
  const judge = new Judge(study, folds, new Budget(study.job, Infinity));
  // A trace of penalty keeps collinear columns harmless. Labels that separate need a whole row's worth.
  const start = ((study.response.predictiveQuantile ? 1e-2 : 1) * unitCurvature(study) * weightOf(rows)) / rows.x.rows;
  const { error } = await judge.score({ structureFor: () => structure, penalty: 'ridge', lambdas: [start], start });
  // The rows judged may be easier or harder than all, by about as much as they are for the constant.
  const judged = joinRows(folds.map(({ test }) => test));
  const eta = { ...judged.y, data: judged.y.data.map((_, at) => study.intercepts[at % judged.y.columns]) };
  const constant = totalDeviance(study.response, addOffset(eta, judged.offset), judged) / weightOf(judged);
  return (error * study.nullDeviance) / study.survey.y.weight / constant;
}

/** How much the linear predictors move when each column is taken from another row, as shares of the total. */
export async function importance(
  study: Study,
  surface: Surface,
  { features, columns }: Encoding,
): Promise<Summary['importance']> {
  const { job } = study;
  const rowFlops = surface.size * entryFlops(columns.length) * features.length;
  const { x } = await study.sample.take(clamp(2e9 / rowFlops, 16, 600));
  const moves = await scoped(job, async () => {
    const predict = surface.predictor(job.engine);
    const { data: base } = predict(x);
    const [low, high] = [base.reduce((a, b) => Math.min(a, b)), base.reduce((a, b) => Math.max(a, b))];
    const totals: number[] = [];
    for (const feature of features.keys()) {
      const data = x.data.slice();
      for (const [j, column] of columns.entries()) {
        for (let i = 0; column.feature === feature && i < x.rows; i++)
          data[i * x.columns + j] = x.data[((i + 1) % x.rows) * x.columns + j];
      }
      // Where columns depend on each other, a swap makes impossible rows, whose wild predictions must not count.
      const change = predict({ ...x, data }).data.map((value, at) => clamp(value, low, high) - base[at]);
      totals.push(dot(change, change));
      await job.pause();
    }
    return totals;
  });
  const total = sum(moves) || 1;
  return features.map((name, j) => ({ name, share: moves[j] / total })).sort((a, b) => b.share - a.share);
}
