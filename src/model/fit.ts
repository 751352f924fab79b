import { isList, type MatrixInput } from '../data/matrix-input.ts';
import { isTable, type TableInput } from '../data/table-input.ts';
import { showList } from '../data/wording.ts';
import { featureCount } from '../design/basis.ts';
import type { Label, Training } from '../design/inputs.ts';
import { prepareTraining } from '../design/training.ts';
import type { Job } from '../engine/job.ts';
import { withJob } from '../engine/start.ts';
import type { ResponseSpec } from '../formulas/families.ts';
import { createResponse } from '../formulas/response.ts';
import { sum } from '../support/vector.ts';
import { constantColumns } from '../tune/space.ts';
import { openStudy, type Study } from '../tune/study.ts';
import { checkOptions } from './check-options.ts';
import { type Fitted, solvePlan, solveWithTheta, withPilotTheta } from './final-fit.ts';
import { expectedError, importance } from './insight.ts';
import { Model } from './model.ts';
import { FIT_RULES, type FitOptions, type GeometryOptions, JOB_RULES } from './options.ts';
import { type Plan, planFit } from './plan.ts';
import { resolveChart, resolveResponse } from './resolve.ts';
import { significance, statisticsOf } from './statistics.ts';
import type { Summary } from './summary.ts';
import { globalSurface } from './surface.ts';
import { optimismOf } from './uncertainty-calibration.ts';
import { estimateUncertainty } from './uncertainty-estimate.ts';

export type Targets = MatrixInput | readonly Label[];

/** Fits a model. What the options give is used exactly, and what they leave out is chosen from the data. */
export function fit(table: TableInput, options: FitOptions & Required<Pick<FitOptions, 'target'>>): Promise<Model>;
export function fit(x: MatrixInput | TableInput, y: Targets, options?: FitOptions): Promise<Model>;
export async function fit(x: MatrixInput | TableInput, second?: unknown, third?: unknown): Promise<Model> {
  const [y, given] = splitArguments(x, second, third);
  const options = checkOptions(given, FIT_RULES);
  return withJob(options, async (job) => {
    job.stage('reading', 0.1);
    return fitTraining(job, await prepareTraining(x, y, options, job), options);
  });
}

/** Tells `(table, options)` from `(x, y, options)`. */
export function splitArguments(x: unknown, second: unknown, third: unknown): [y: unknown, options: unknown] {
  const isTargets = isList(second) || (typeof second === 'object' && second !== null && 'data' in second);
  return third === undefined && !isTargets && (isTable(x) || typeof second === 'object')
    ? [undefined, second]
    : [second, third];
}

/** The fit from checked options and prepared rows, wherever those lie. It closes `training`. */
export async function fitTraining(job: Job, training: Training, options: FitOptions): Promise<Model> {
  try {
    const { encoding } = training;
    const spec = resolveResponse(options, encoding);
    let study = await studyOf(job, training, options, spec);
    const needsTheta = spec.family === 'negative-binomial' && spec.theta === undefined;
    if (needsTheta) study = await withPilotTheta(study);
    const plan = await planFit(study, options, encoding);
    job.stage('fitting', 0.88);
    const fitted = await (needsTheta ? solveWithTheta : solvePlan)(study, plan);
    job.stage('assessing', 1);
    return await assemble(fitted, plan, training, options);
  } finally {
    await training.close();
  }
}

export function studyOf(
  job: Job,
  { data, encoding, warnings }: Training,
  options: GeometryOptions,
  spec: ResponseSpec,
): Promise<Study> {
  const given = {
    job,
    data,
    seed: options.seed ?? 0,
    chart: resolveChart(options, encoding),
    columns: encoding.columns,
  };
  return openStudy({ ...given, response: createResponse(spec), warnings: [...warnings] }, encoding.targets);
}

async function assemble(fitted: Fitted, plan: Plan, { encoding }: Training, options: FitOptions): Promise<Model> {
  const { study, problem, solution } = fitted;
  const { structure, response, penalty } = problem;
  const { coefficients, deviance, converged, method, rank } = solution;
  const { lambda, chosen, trials } = plan;
  const surface = globalSurface(structure, coefficients);
  const statistics = await statisticsOf(study, problem, solution);
  const { effectiveDof, dispersions, residualDof, aic, leftOut } = statistics;
  const { basis = 'rbf' } = options;
  const roots = lambda === 0 ? await solution.covarianceRoots?.() : undefined;
  const uncertainty = await estimateUncertainty(study.job, {
    ...{ structure, response, penalty, lambda, solution, roots, leftOut, dispersions, residualDof },
    count: study.data.count,
    weight: study.survey.y.weight,
    optimism: optimismOf(plan, leftOut.error, study.data.count),
  });
  // A program that fixes every choice for a matrix is after speed, not advice.
  const explained = trials.length > 0 || plan.tuned > 0 || encoding.rules !== undefined;
  const summary: Summary = {
    rows: study.data.count,
    ...response.spec,
    basis: typeof basis === 'string' ? basis : 'functions',
    ...(structure.radial && {
      kernel: chosen.kernel,
      width: chosen.width as number,
      centers: structure.radial.centers.rows,
    }),
    lambda,
    penalty,
    method,
    deviance,
    nullDeviance: study.nullDeviance,
    ...finiteOnly({
      rank,
      effectiveDof,
      dispersion: sum(dispersions) / dispersions.length,
      // An estimated θ is one more parameter.
      aic: aic + (response.spec.theta === options.theta ? 0 : 2),
      looRmse: response.spec.family === 'gaussian' ? Math.sqrt(leftOut.error / coefficients.rows) : undefined,
    }),
    errorMethod: leftOut.rows.x.rows === study.data.count ? 'exact' : 'sample',
    ...(roots && significance(problem, coefficients, roots, statistics)),
    ...(explained && {
      expectedError: await expectedError(study, plan, solution, statistics),
      importance: await importance(study, surface, encoding),
    }),
    converged,
    warnings: [...study.warnings, ...warningsOf(fitted, lambda)],
    options: { ...repeatable(options), ...response.spec, ...chosen },
    search: trials.filter(({ error }) => Number.isFinite(error)),
  };
  return new Model({ encoding, response: response.spec, surface, summary, uncertainty });
}

export function finiteOnly<Figures extends Record<string, number | undefined>>(figures: Figures): Partial<Figures> {
  return Object.fromEntries(Object.entries(figures).filter(([, value]) => Number.isFinite(value))) as Partial<Figures>;
}

/** Copies of the options that bear on the result once the search is done. */
export function repeatable<Options extends object>(options: Options): Options {
  const kept = Object.entries(options).filter(
    ([name, value]) => value !== undefined && !(name in JOB_RULES) && name !== 'validation' && name !== 'centers',
  );
  const copy = (value: unknown) =>
    isList(value) ? Array.from(value) : typeof value === 'object' ? structuredClone(value) : value;
  return Object.fromEntries(kept.map(([name, value]) => [name, copy(value)])) as Options;
}

function warningsOf({ study, problem, solution }: Fitted, lambda: number): string[] {
  const { structure, response } = problem;
  const { rank, converged, unbounded, method } = solution;
  const warnings: string[] = [];
  const constant = constantColumns(study);
  if (constant.length > 0) warnings.push(`Constant, and so of no use to the fit: ${showList(constant)}.`);
  const count = featureCount(structure);
  if (unbounded) {
    const cause = response.predictiveQuantile
      ? 'Some rows are fitted best by a mean at the very edge of its range, as when a group has only zeros'
      : 'The classes separate perfectly, in some or all of the rows';
    const advice = lambda === 0 ? 'Give a positive lambda' : 'Check the targets, or lower degree';
    warnings.push(`${cause}, so coefficients grow without bound. ${advice}.`);
  } else if (!converged) warnings.push('The fit did not converge. A larger lambda or another link may help.');
  if (lambda === 0 && method === 'svd' && rank !== undefined && rank < count && problem.penalty === 'ridge') {
    warnings.push(`The rank is ${rank} of ${count}, so this is the solution of least norm.`);
  }
  return warnings;
}
