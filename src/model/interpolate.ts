import type { Rows } from '../data/dataset.ts';
import type { MatrixInput } from '../data/matrix-input.ts';
import { isTable, type TableInput } from '../data/table-input.ts';
import { badData, counted, showList } from '../data/wording.ts';
import type { Training } from '../design/inputs.ts';
import { momentsOf } from '../design/moments.ts';
import { prepareTraining } from '../design/training.ts';
import type { Job } from '../engine/job.ts';
import { withJob } from '../engine/start.ts';
import type { ResponseSpec } from '../formulas/families.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { isDefiniteSystem } from '../solve/interpolant.ts';
import { solvePatchwork } from '../solve/patchwork.ts';
import { relativeMiss } from '../solve/spline.ts';
import { dot, largest, sum } from '../support/vector.ts';
import { constantColumns } from '../tune/space.ts';
import type { Study } from '../tune/study.ts';
import { checkOptions } from './check-options.ts';
import { finiteOnly, repeatable, splitArguments, studyOf } from './fit.ts';
import { type Solved, solveDense } from './interpolate-dense.ts';
import { INTERPOLATE_RULES, type InterpolateOptions } from './interpolate-options.ts';
import { planSpline, type SplinePlan } from './interpolate-plan.ts';
import { localSurface } from './local-surface.ts';
import { Model } from './model.ts';
import type { Summary } from './summary.ts';

const LEAST_SQUARES: ResponseSpec = { family: 'gaussian', link: 'identity' };
/** A surface that misses a point by more than this share of the values' range does not pass through it. */
const NOTABLE_MISS = 1e-6;
/** A width that was chosen on part of the points may be too wide for all of them, and is then narrowed. */
const NARROWING = { factor: 0.6, mostTimes: 6 };

/** A surface through the given points, or near them if there is `smoothing`. */
export function interpolate(
  table: TableInput,
  options: InterpolateOptions & Required<Pick<InterpolateOptions, 'target'>>,
): Promise<Model>;
export function interpolate(
  points: MatrixInput | TableInput,
  values: MatrixInput,
  options?: InterpolateOptions,
): Promise<Model>;
export async function interpolate(points: MatrixInput | TableInput, second?: unknown, third?: unknown): Promise<Model> {
  const [values, given] = splitArguments(points, second, third);
  const options = checkOptions(given, INTERPOLATE_RULES);
  if (values === undefined && options.target === undefined && !isTable(points)) {
    throw badData('The values are missing. Call interpolate(points, values), or interpolate(table, { target }).');
  }
  return withJob(options, async (job) => {
    job.stage('reading', 0.1);
    const training = await prepareTraining(points, values, { ...options, ...LEAST_SQUARES }, job);
    return interpolateTraining(job, training, options).finally(() => training.close());
  });
}

async function interpolateTraining(job: Job, training: Training, options: InterpolateOptions): Promise<Model> {
  const { encoding } = training;
  const study = await studyOf(job, training, options, LEAST_SQUARES);
  const rows = await study.sample.atMost(Infinity);
  let plan = await planSpline(study, rows, options, encoding);
  for (let narrowed = 0; ; narrowed++) {
    job.stage('solving', 0.95);
    const solved = await (plan.method === 'dense' ? solveDense : solveLocal)(study, plan);
    const { spline, freeWidth } = plan;
    const misses = spline.smoothing === 0 && relativeMiss(solved.residuals, study.survey.y) > NOTABLE_MISS;
    if (!misses || !freeWidth || narrowed === NARROWING.mostTimes) {
      const { surface, uncertainty } = solved;
      const summary = summarize(study, rows, plan, solved, misses, options);
      return new Model({ encoding, response: { ...LEAST_SQUARES }, surface, summary, uncertainty });
    }
    plan = { ...plan, spline: { ...spline, width: NARROWING.factor * spline.width } };
  }
}

async function solveLocal({ job }: Study, { spline, sites, tree }: SplinePlan): Promise<Solved> {
  const { patchwork, ...errors } = await solvePatchwork(job, spline, sites, tree);
  return { surface: localSurface(patchwork), ...errors };
}

function summarize(
  study: Study,
  rows: Rows,
  plan: SplinePlan,
  solved: Solved,
  misses: boolean,
  options: InterpolateOptions,
): Summary {
  const { sites, spline, method, scale, repeats, merged } = plan;
  const { kernel, width, degree, smoothing } = spline;
  const { residuals, effectiveDof } = solved;
  const outputs = residuals.columns;
  const withinSites =
    sites === rows ? 0 : Math.max(0, study.nullDeviance - sum(momentsOf(sites.y, sites.weights).squares));
  const deviance = residuals.data.reduce(
    (total, residual, at) => total + (sites.weights?.[Math.floor(at / outputs)] ?? 1) * residual ** 2,
    withinSites,
  );
  const leftOut = solved.leftOut.data.filter(Number.isFinite);
  const largestResidual = largest(residuals.data);
  const residualDof = rows.x.rows - (effectiveDof ?? Number.NaN);
  return {
    rows: rows.x.rows,
    ...LEAST_SQUARES,
    basis: 'rbf',
    kernel,
    width,
    centers: sites.x.rows,
    lambda: smoothing,
    penalty: 'kernel',
    method,
    interpolation: { smoothing, repeats, merged, largestResidual },
    deviance,
    nullDeviance: study.nullDeviance,
    ...finiteOnly({
      effectiveDof,
      dispersion: smoothing > 0 && residualDof > 1e-6 ? deviance / outputs / residualDof : undefined,
      looRmse: Math.sqrt(dot(leftOut, leftOut) / leftOut.length),
    }),
    errorMethod: solved.leftOut.rows === sites.x.rows && method === 'dense' ? 'exact' : 'sample',
    converged: !misses,
    warnings: [
      ...study.warnings,
      ...warningsOf(study, plan, options),
      ...(misses ? [missWarning(plan, largestResidual)] : []),
    ],
    // A smoothing of 0 would switch the merging off, so it is repeated only if it was given.
    options: repeatable({
      ...options,
      kernel,
      width,
      degree,
      scale,
      method,
      ...(options.smoothing !== undefined && { smoothing }),
    }),
    search: plan.trials.filter(({ error }) => Number.isFinite(error)),
  };
}

function warningsOf(
  study: Study,
  { repeats, merged, scale, spline }: SplinePlan,
  options: InterpolateOptions,
): string[] {
  const constant = constantColumns(study);
  return [
    constant.length > 0 && `Constant, and so of no use to the surface: ${showList(constant)}.`,
    repeats > 0 && `Averaged ${counted(repeats, 'repeated point')} with the earlier values at the same place.`,
    merged > 0 &&
      `Merged ${counted(merged, 'point')} with others that nearly coincide but have very different values, ` +
        'and averaged them. Give smoothing, even as 0, to keep them apart.',
    scale === 'standard' &&
      !options.scale &&
      "The columns' spreads differ widely, and standardizing them predicts better. Give scale 'none' to prevent that.",
    spline.manhattan &&
      !isDefiniteSystem(spline) &&
      `The ${spline.kernel} kernel is indefinite here, so the surface may swing between the points. ` +
        "Under the Manhattan distance, 'linear' and 'matern12' do not.",
  ].filter((warning) => warning !== false);
}

function missWarning({ spline, method }: SplinePlan, residual: number): string {
  const advice = KERNELS[spline.kernel].scaleFree
    ? `Give smoothing 'auto' or another kernel${method === 'dense' ? ", or method 'local' for very uneven spacing" : ''}.`
    : "The width is too large for them: give a smaller one, or smoothing 'auto'.";
  return `The surface does not pass through the points: the largest residual is ${residual.toPrecision(3)}. ${advice}`;
}
