import { type Block, type Engine, part, upload } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { productOf } from '../linalg/product.ts';
import { absorbRows } from '../linalg/qr.ts';
import { svd } from '../linalg/svd.ts';
import { substitute } from '../linalg/triangular.ts';
import { type Matrix, pickColumns, rowRange, sideBySide, stackRows, zeros } from '../support/matrix.ts';
import { dot, plusScaled, sum } from '../support/vector.ts';
import { type Factor, inverseNorm, type Ridge, triangularFactor } from './factor.ts';

export interface Truncation {
  /** The caller's cut, as a share of the largest singular value. */
  tol?: number;
  /** The share of a column's length that is rounding noise. */
  noise: number;
  /** How many leading features are polynomial terms, and the same share for those. */
  terms: number;
  termNoise: number;
  /** The share of the penalized features' joint length that is noise, which may be all of one feature's. */
  sharedNoise: number;
}

/** Whether the leading `count` features of the factor L stay independent when each is blurred by the share `noise`. */
function isFullRank(engine: Engine, lower: Block, count: number, noise: number): boolean {
  const corner = part(lower, 0, count, 0, count);
  const data = engine.read(corner);
  const lengths = Float64Array.from({ length: count }, (_, j) => {
    const row = data.subarray(j * count, j * count + j + 1);
    return Math.sqrt(dot(row, row));
  });
  return count * inverseNorm(engine, corner, lengths) * noise ** 2 < 0.01;
}

/** The same for the polynomial terms alone, where they are noisier than the rest. */
export const termsAreDistinct = (engine: Engine, lower: Block, { noise, terms, termNoise }: Truncation) =>
  termNoise <= noise || isFullRank(engine, lower, terms, termNoise);

const scaledRows = (matrix: Matrix, factorOf: (row: number) => number): Matrix => ({
  ...matrix,
  data: matrix.data.map((value, at) => value * factorOf(Math.floor(at / matrix.columns))),
});

/**
 * Factors a system from its triangle, which was linearized about the coefficients `about`. The singular value
 * decomposition is taken only if the rank may be short.
 */
export async function factorTriangle(
  job: Job,
  triangle: Matrix,
  lower: Block,
  ridge: Ridge,
  about: Float64Array,
  truncation: Truncation,
): Promise<Factor & { truncated: boolean }> {
  const { engine, host } = job;
  const count = lower.rows;
  const start = { data: about, rows: triangle.rows - count, columns: count };
  const residuals = pickColumns(rowRange(triangle, count, triangle.rows), 0, count);
  const features = pickColumns(rowRange(triangle, 0, count), 0, count);
  if (truncation.tol === undefined && !(ridge.lambda === 0 && truncation.sharedNoise > 0)) {
    const penalized = { ...triangle, data: triangle.data.slice() };
    if (ridge.lambda > 0) await absorbRows(job, penalized, penaltyRows(start, ridge));
    const head = pickColumns(rowRange(penalized, 0, count), 0, count);
    engine.write(lower, head.data);
    if (isFullRank(engine, lower, count, truncation.noise) && termsAreDistinct(engine, lower, truncation)) {
      const mark = engine.mark();
      const step = upload(engine, pickColumns(rowRange(penalized, count, triangle.rows), 0, count));
      substitute(engine, lower, step, true);
      const solution = plusScaled(about, 1, engine.read(step));
      engine.release(mark);
      return { ...triangularFactor(job, lower, ridge, solution), truncated: false };
    }
  }
  const targets = { ...residuals, data: plusScaled(residuals.data, 1, productOf(host, start, features).data) };
  return { ...(await leastNorm(job, features, targets, lower, ridge, truncation)), truncated: true };
}

/** The rows √λ [I, −coefficients], which add the penalty to the system for a step. */
function penaltyRows(start: Matrix, { lambda, free }: Ridge): Matrix {
  const count = start.columns;
  const rows = zeros(count - free, count + start.rows);
  for (let j = free; j < count; j++) {
    const row = rows.data.subarray((j - free) * rows.columns);
    row[j] = Math.sqrt(lambda);
    for (let k = 0; k < start.rows; k++) row[count + k] = -Math.sqrt(lambda) * start.data[k * count + j];
  }
  return rows;
}

/** The singular triplets of `features`, one feature a row, whose values are above `cut`. */
async function leading(job: Job, features: Matrix, cut: (largest: number) => number) {
  if (features.rows === 0) return { values: new Float64Array(), combinations: zeros(0, 0), images: features };
  const { values, left, right } = await svd(job, features);
  const rank = values.filter((value) => value > 0 && value >= cut(values[0])).length;
  return { values: values.subarray(0, rank), combinations: rowRange(left, 0, rank), images: rowRange(right, 0, rank) };
}

/** The solution of least norm, the free terms not counted: they are fitted first, and projected out of the rest. */
async function leastNorm(
  job: Job,
  features: Matrix,
  targets: Matrix,
  storage: Block,
  { lambda, free }: Ridge,
  { tol, noise, terms, termNoise, sharedNoise }: Truncation,
): Promise<Factor> {
  const { engine, host } = job;
  const count = features.rows;
  const lengthOf = (start: number, end: number) => {
    const { data } = rowRange(features, start, end);
    return Math.sqrt(dot(data, data));
  };
  const first = await leading(job, rowRange(features, 0, free), (largest) =>
    Math.max(noise * largest, termNoise * lengthOf(0, free)),
  );
  const rest = rowRange(features, free, count);
  const overlap = productOf(host, rest, first.images, { transposeB: true });
  const outside = { ...rest, data: plusScaled(rest.data, -1, productOf(host, overlap, first.images).data) };
  const floor = Math.max(Math.max(noise, sharedNoise) * lengthOf(free, count), termNoise * lengthOf(free, terms));
  // With no free terms nothing was projected, and the caller's cut alone holds.
  const second = await leading(job, outside, (largest) =>
    tol === undefined ? floor : Math.max(tol * largest, free > 0 ? floor : 0),
  );

  const freeRoot = scaledRows(first.combinations, (k) => 1 / first.values[k]);
  const damped = second.values.map((value) => Math.hypot(value, Math.sqrt(lambda)));
  const restRoot = scaledRows(second.combinations, (k) => 1 / damped[k]);
  const compensation = productOf(host, productOf(host, restRoot, overlap), freeRoot, { scale: -1 });
  const root = stackRows(sideBySide(freeRoot, zeros(freeRoot.rows, count - free)), sideBySide(compensation, restRoot));
  const shrunk = scaledRows(second.images, (k) => second.values[k] / damped[k]);
  const loadings = productOf(host, targets, stackRows(first.images, shrunk), { transposeB: true });

  const rootBlock = { ...storage, rows: root.rows };
  engine.write(rootBlock, root.data);
  const withImages = <Result>(rows: Block, use: (images: Block) => Result) => {
    const mark = engine.mark();
    const images = engine.allocate(rows.rows, root.rows);
    engine.multiply(rows, rootBlock, images, { transposeB: true });
    const result = use(images);
    engine.release(mark);
    return result;
  };
  return {
    rank: root.rows,
    solution: productOf(host, loadings, root).data,
    solve: (rows) => withImages(rows, (images) => engine.multiply(images, rootBlock, rows)),
    variances: async (rows) => withImages(rows, (images) => engine.rowSquares(images)),
    root: async () => root,
    effectiveDof: async () => freeRoot.rows + sum(second.values.map((value, k) => (value / damped[k]) ** 2)),
  };
}
