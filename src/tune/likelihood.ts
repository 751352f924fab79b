import { type Rows, selectRows } from '../data/dataset.ts';
import { momentsOf } from '../design/moments.ts';
import { diagonal, download, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import type { KernelName } from '../formulas/kernels.ts';
import { cholesky } from '../linalg/cholesky.ts';
import { addToDiagonal, mirrorLower } from '../linalg/product.ts';
import { invertFactored, solveFactored } from '../linalg/triangular.ts';
import { type Matrix, pickRows, sideBySide, transpose, zeros } from '../support/matrix.ts';
import { dot, range, sum } from '../support/vector.ts';

/** Centered targets at distinct points, as a Gaussian process sees them. */
export interface Evidence {
  y: Matrix;
  /** A row's noise variance is the noise over its weight. */
  weights: Float64Array;
  groups?: Float64Array;
  /** The rows that were merged away, and the weighted sum of squares among them. */
  repeats: number;
  scatter: number;
  /** The targets are labels, or numbers with few values. */
  discrete: boolean;
}

export interface Covariance {
  kernel: KernelName;
  /** Each row's place, in widths. */
  places: Matrix;
  /** Variances as shares of the signal's: of a row's own noise, and of what a group or repeats have in common. */
  noise: number;
  shared: number;
}

/** A value, and its slopes in each place and in the logarithms of the two variances. */
interface Term {
  value: number;
  places: Matrix;
  noise: number;
  shared: number;
}

/** The negative log-likelihood, and each row's error when it is left out of its block. */
export type Likelihood = Term & { residuals: Matrix };

/** Splits rows into blocks of near neighbors, of equal size, by halving along the widest direction. */
export function neighborhoods(places: Matrix, largest: number): number[][] {
  const split = (rows: number[], blocks: number): number[][] => {
    if (blocks === 1) return [rows];
    const { squares } = momentsOf(pickRows(places, rows));
    const axis = Math.max(0, squares.indexOf(Math.max(...squares)));
    const along = (row: number) => places.data[row * places.columns + axis];
    const sorted = rows.toSorted((a, b) => along(a) - along(b));
    const first = blocks >> 1;
    const cut = Math.round((rows.length * first) / blocks);
    return [...split(sorted.slice(0, cut), first), ...split(sorted.slice(cut), blocks - first)];
  };
  return split(range(places.rows), Math.ceil(places.rows / largest));
}

const emptyTerm = ({ rows, columns }: Matrix): Term => ({
  value: 0,
  places: zeros(rows, columns),
  noise: 0,
  shared: 0,
});

/**
 * The marginal likelihood of a Gaussian process, with the signal's variance at its best value. Blocks are taken as
 * independent, so the cost is linear in the rows; being neighborhoods, they still show the data's finest detail.
 */
export async function likelihoodOf(
  job: Job,
  evidence: Evidence,
  blocks: number[][],
  process: Covariance,
): Promise<Likelihood> {
  const { y, repeats, scatter } = evidence;
  const [volume, misfit] = [emptyTerm(process.places), emptyTerm(process.places)];
  const residuals = zeros(y.rows, y.columns);
  for (const rows of blocks) {
    const definite = await scoped(job, () => addBlock(job, evidence, rows, process, volume, misfit, residuals));
    if (!definite) return { ...volume, value: Infinity, residuals };
  }
  const used = sum(blocks.map((rows) => rows.length));
  const share = used / y.rows;
  volume.value += share * repeats * Math.log(process.noise);
  volume.noise += share * repeats;
  misfit.value += (share * scatter) / process.noise;
  misfit.noise -= (share * scatter) / process.noise;

  const count = used + share * repeats;
  const blend = (ofVolume: number, ofMisfit: number) =>
    (y.columns / 2) * (ofVolume + (count * ofMisfit) / misfit.value);
  return {
    value: (y.columns / 2) * (volume.value + count * Math.log(misfit.value / count)),
    places: { ...volume.places, data: volume.places.data.map((slope, at) => blend(slope, misfit.places.data[at])) },
    noise: blend(volume.noise, misfit.noise),
    shared: blend(volume.shared, misfit.shared),
    residuals,
  };
}

/** Adds one block's log det A to `volume` and its yᵀA⁻¹y to `misfit`. */
async function addBlock(
  job: Job,
  evidence: Evidence,
  rows: number[],
  { kernel, places: all, noise, shared }: Covariance,
  volume: Term,
  misfit: Term,
  residuals: Matrix,
): Promise<boolean> {
  const { engine } = job;
  const count = rows.length;
  const { x: places, y, weights, groups } = selectRows({ ...evidence, x: all }, rows) as Required<Rows>;
  const basis = engine.loadBasis({
    kernel,
    alpha: 1,
    manhattan: false,
    centers: places,
    widths: new Float64Array(count).fill(1),
  });
  const [matrix, slopes] = [engine.allocate(count, count), engine.allocate(count, count)];
  basis.values(places, matrix);
  const related =
    groups &&
    Float64Array.from({ length: count ** 2 }, (_, at) => Number(groups[at % count] === groups[Math.floor(at / count)]));
  if (related)
    engine.write(
      matrix,
      engine.read(matrix).map((entry, at) => entry + shared * related[at]),
    );
  const nuggets = weights.map((weight) => noise / weight);
  // Repeats may agree for reasons of their own, which must not pass for fine detail of the signal.
  const own = !groups && evidence.repeats > 0 ? shared : 0;
  addToDiagonal(
    engine,
    matrix,
    nuggets.map((nugget) => nugget + own),
  );
  if (!(await cholesky(job, matrix))) return false;

  const targets = transpose(y);
  const duals = upload(engine, targets);
  solveFactored(engine, matrix, duals);
  volume.value += 2 * sum(engine.read(diagonal(matrix)).map(Math.log));
  const solved = engine.read(duals);
  misfit.value += dot(solved, targets.data);

  basis.slopes(places, slopes);
  const padded = upload(engine, sideBySide(places, { data: new Float64Array(count).fill(1), rows: count, columns: 1 }));
  const pulls = engine.allocate(count, padded.columns);
  // `matrix` holds the term's derivative in each entry of A.
  const addSlopes = (term: Term) => {
    const entries = engine.read(diagonal(matrix));
    term.noise += dot(entries, nuggets);
    term.shared += own * sum(entries);
    if (related) term.shared += shared * dot(engine.read(matrix), related);
    engine.multiplyEntries(matrix, slopes);
    engine.multiply(matrix, padded, pulls);
    const { data, columns } = download(engine, pulls);
    const dimensions = places.columns;
    for (const [i, row] of rows.entries()) {
      for (let a = 0; a < dimensions; a++) {
        const pull = places.data[i * dimensions + a] * data[i * columns + dimensions] - data[i * columns + a];
        term.places.data[row * dimensions + a] = 4 * pull;
      }
    }
  };
  await invertFactored(job, matrix);
  mirrorLower(engine, matrix);
  const precisions = engine.read(diagonal(matrix));
  for (const [i, row] of rows.entries()) {
    for (let k = 0; k < y.columns; k++) residuals.data[row * y.columns + k] = solved[k * count + i] / precisions[i];
  }
  addSlopes(volume);
  engine.multiply(duals, duals, matrix, { transposeA: true, scale: -1 });
  addSlopes(misfit);
  return true;
}
