import { type Dataset, inMemory } from '../data/dataset.ts';
import { Sample } from '../data/sample.ts';
import { Features } from '../design/basis.ts';
import { flatChart } from '../design/chart.ts';
import { momentsOf, SCATTER, spreadOf } from '../design/moments.ts';
import { standardSpace } from '../design/scaling.ts';
import { upload } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { withJob } from '../engine/start.ts';
import { createResponse } from '../formulas/response.ts';
import { cholesky } from '../linalg/cholesky.ts';
import { slabRows } from '../linalg/product.ts';
import { inverseRoot } from '../linalg/triangular.ts';
import { solverFor } from '../solve/solver.ts';
import { RbfitError } from '../support/errors.ts';
import { type Matrix, rowRange } from '../support/matrix.ts';
import { range, sum } from '../support/vector.ts';
import {
  firstFailure,
  independentColumns,
  layoutChecks,
  modelChecks,
  type RbfArguments,
  type Records,
  readColumns,
  recordChecks,
} from './arguments.ts';
import { coefficientsOf, type NagModel, packModel, structureOf, unpackModel } from './model-array.ts';

export type { RbfArguments, Records };

export interface RbfResult {
  /** One weight for each center, then the intercept. It is empty unless `info` is 0, as are the other arrays. */
  w: Float64Array;
  yhat: Float64Array;
  model: Float64Array | null;
  info: number;
}

const INFO = { data: 5, model: 6, solve: 41, scalings: 42, memory: 99, internal: 100 };
/** A variable that the others explain but for this share of its variance makes the covariance singular. */
const SINGULAR = 1e-13;

const infoOf = (error: unknown) =>
  error instanceof RangeError || (error instanceof RbfitError && error.code === 'too-large')
    ? INFO.memory
    : error instanceof RbfitError
      ? INFO.solve
      : INFO.internal;

/** NAG DMC's `nagdmc_rbf`. It reports through `info`, and never throws. */
export async function nagdmcRbf(args: RbfArguments): Promise<RbfResult> {
  const failure = (info: number) => ({ w: new Float64Array(), yhat: new Float64Array(), model: null, info });
  try {
    const badLayout = firstFailure(layoutChecks(args ?? {}));
    if (badLayout) return failure(badLayout);
    const columns = independentColumns(args);
    const [x, y] = [readColumns(args, columns), readColumns(args, [args.yvar])];
    if (!x || !y) return failure(INFO.data);
    const badModel = firstFailure(modelChecks(args, columns.length));
    if (badModel) return failure(layoutChecks(args).length + badModel);
    return await withJob({}, async (job) => {
      const data = inMemory({ x, y });
      const scalings = await scalingsOf(job, args, data, x);
      if (!scalings) return failure(INFO.scalings);
      const model = await solve(job, args, data, columns, scalings);
      if (!Number.isFinite(sum(model.weights))) return failure(INFO.solve);
      return {
        w: model.weights,
        yhat: await predict(job, model, x),
        model: args.model === null ? null : packModel(model),
        info: 0,
      };
    });
  } catch (error) {
    return failure(infoOf(error));
  }
}

/** Predicts from a `model` array. `info` is 1 to 6 for the first bad parameter, in the order of the fields. */
export async function nagdmcPredictRbf(
  args: Records & { model: ArrayLike<number> | null },
): Promise<{ yhat: Float64Array; info: number }> {
  const failure = (info: number) => ({ yhat: new Float64Array(), info });
  try {
    const badRecords = firstFailure(recordChecks(args ?? {}, 1));
    if (badRecords) return failure(badRecords);
    const model = unpackModel(args.model);
    if (!model) return failure(INFO.model);
    if (model.columns.some((j) => j >= args.nvar)) return failure(2);
    const x = readColumns(args, model.columns);
    return x ? { yhat: await withJob({}, (job) => predict(job, model, x)), info: 0 } : failure(INFO.data);
  } catch (error) {
    return failure(infoOf(error));
  }
}

async function scalingsOf(
  job: Job,
  { mtype, m }: RbfArguments,
  data: Dataset,
  x: Matrix,
): Promise<Float64Array | undefined> {
  const p = x.columns;
  if (m) return Float64Array.from(range(mtype === 0 ? 1 : p), (j) => m[j]);
  const moments = momentsOf(x);
  const spreads = Float64Array.from(range(p), (j) => spreadOf(moments, j));
  if (!spreads.every((spread) => spread > 0 && Number.isFinite(spread))) return undefined;
  if (mtype === 1) return spreads;
  const chart = flatChart(p);
  const scatter = await data.run(SCATTER, { chart, space: standardSpace(chart, moments) }, job);
  const correlation = upload(job.engine, { data: scatter.map((total) => total / (x.rows - 1)), rows: p, columns: p });
  if (!(await cholesky(job, correlation))) return undefined;
  const upper = job.engine.read(await inverseRoot(job, correlation));
  if (!upper.every((entry) => entry ** 2 * SINGULAR < 1)) return undefined;
  return Float64Array.from(range(p).flatMap((i) => range(i + 1).map((j) => upper[j * p + i] / spreads[j])));
}

async function solve(
  job: Job,
  args: RbfArguments,
  data: Dataset,
  columns: number[],
  scalings: Float64Array,
): Promise<NagModel> {
  const { nrbf, cen, dtype, mtype, rbftype, alpha, tol = 0, lambda } = args;
  const p = columns.length;
  const centers = { data: Float64Array.from(range(nrbf * p), (at) => cen[at]), rows: nrbf, columns: p };
  const shape = {
    dtype,
    mtype,
    rbftype,
    alpha: Number.isFinite(alpha) ? (alpha as number) : 1,
    columns,
    centers,
    scalings,
  };
  const solver = await solverFor(job, {
    data,
    sample: (count) => new Sample(job, data, p, 0).take(count),
    structure: structureOf(shape),
    response: createResponse({ family: 'gaussian', link: 'identity' }),
    penalty: 'ridge',
    intercepts: new Float64Array(1),
    tol: Math.max(tol || 0, Number.EPSILON),
  });
  const [intercept, ...weights] = (await solver.fit(lambda)).coefficients.data;
  return { ...shape, weights: Float64Array.from([...weights, intercept]) };
}

async function predict(job: Job, model: NagModel, x: Matrix): Promise<Float64Array> {
  const predictor = new Features(job.engine, structureOf(model)).predictor(coefficientsOf(model));
  const yhat = new Float64Array(x.rows);
  const size = slabRows(job.engine, model.weights.length * (3 * x.columns + 100));
  for (let row = 0; row < x.rows; row += size) {
    yhat.set(predictor(rowRange(x, row, Math.min(row + size, x.rows))).data, row);
    await job.pause();
  }
  return yhat;
}
