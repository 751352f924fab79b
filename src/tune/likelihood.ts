import { type Rows, selectRows } from '../data/dataset.ts';
import { momentsOf } from '../design/moments.ts';
import { type Block, diagonal, download, type LoadedBasis, upload } from '../engine/engine.ts';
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

/** Slopes in each place and in the logarithms of the two variances, and each row's error when it is left out. */
interface Detail {
  places: Matrix;
  noise: number;
  shared: number;
  residuals: Matrix;
}

/** One block's covariance matrix A, factored. */
interface Factored {
  rows: number[];
  places: Matrix;
  basis: LoadedBasis;
  lower: Block;
  /** A⁻¹y, one row an output. */
  duals: Block;
  /** What A's diagonal has from the noise and from repeats. */
  nuggets: Float64Array;
  own: number;
  /** In the lower triangle, how often each entry that a group shares stands in A. */
  related?: Float64Array;
  /** log det A, and yᵀA⁻¹y. */
  volume: number;
  misfit: number;
}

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

/**
 * The negative log marginal likelihood of a Gaussian process, with the signal's variance at its best value. Blocks are
 * taken as independent, so the cost is linear in the rows; being neighborhoods, they still show the data's finest
 * detail. `detail` costs twice as much again, and comes only with a finite value for which it is `wanted`.
 */
export function likelihoodOf(
  job: Job,
  evidence: Evidence,
  blocks: number[][],
  process: Covariance,
  wanted: (value: number) => boolean,
): Promise<{ value: number; detail?: Detail }> {
  const { y } = evidence;
  return scoped(job, async () => {
    const factors: Factored[] = [];
    for (const rows of blocks) {
      const factored = await factorBlock(job, evidence, rows, process);
      if (!factored) return { value: Infinity };
      factors.push(factored);
    }
    const used = sum(blocks.map((rows) => rows.length));
    const [repeats, scatter] = [evidence.repeats, evidence.scatter / process.noise].map((all) => (all * used) / y.rows);
    const volume = sum(factors.map((each) => each.volume)) + repeats * Math.log(process.noise);
    const signal = (sum(factors.map((each) => each.misfit)) + scatter) / (used + repeats);
    const value = (y.columns / 2) * (volume + (used + repeats) * Math.log(signal));
    if (!Number.isFinite(value)) return { value: Infinity };
    if (!wanted(value)) return { value };

    const detail = {
      places: zeros(y.rows, process.places.columns),
      noise: (y.columns / 2) * (repeats - scatter / signal),
      shared: 0,
      residuals: zeros(y.rows, y.columns),
    };
    for (const factored of factors.reverse()) {
      await scoped(job, () => addDetail(job, factored, process.shared, signal, detail));
    }
    return { value, detail };
  });
}

/** Nothing if the matrix is not definite. */
async function factorBlock(
  job: Job,
  evidence: Evidence,
  rows: number[],
  { kernel, places: all, noise, shared }: Covariance,
): Promise<Factored | undefined> {
  const { engine } = job;
  const count = rows.length;
  const { x: places, y, weights, groups } = selectRows({ ...evidence, x: all }, rows) as Required<Rows>;
  const widths = new Float64Array(count).fill(1);
  const basis = engine.loadBasis({ kernel, alpha: 1, manhattan: false, centers: places, widths });
  const lower = engine.allocate(count, count);
  basis.values(places, lower, true);
  const related = groups && new Float64Array(count ** 2);
  if (related) {
    const entries = engine.read(lower);
    for (let i = 0; i < count; i++) {
      for (let j = 0, at = i * count; j <= i; j++, at++) {
        if (groups[i] !== groups[j]) continue;
        entries[at] += shared;
        related[at] = i === j ? 1 : 2;
      }
    }
    engine.write(lower, entries);
  }
  const nuggets = weights.map((weight) => noise / weight);
  // Repeats may agree for reasons of their own, which must not pass for fine detail of the signal.
  const own = !groups && evidence.repeats > 0 ? shared : 0;
  addToDiagonal(
    engine,
    lower,
    nuggets.map((nugget) => nugget + own),
  );
  if (!(await cholesky(job, lower))) return undefined;

  const targets = transpose(y);
  const duals = upload(engine, targets);
  solveFactored(engine, lower, duals);
  const volume = 2 * sum(engine.read(diagonal(lower)).map(Math.log));
  return {
    rows,
    places,
    basis,
    lower,
    duals,
    nuggets,
    own,
    related,
    volume,
    misfit: dot(engine.read(duals), targets.data),
  };
}

/** Adds one block's share, and spoils its factor. */
async function addDetail(job: Job, factored: Factored, shared: number, signal: number, detail: Detail): Promise<void> {
  const { engine } = job;
  const { rows, places, basis, lower: matrix, duals, nuggets, own, related } = factored;
  const [count, outputs, dimensions] = [rows.length, duals.rows, places.columns];
  await invertFactored(job, matrix);
  const [solved, precisions] = [engine.read(duals), engine.read(diagonal(matrix))];
  for (let i = 0; i < count; i++) {
    for (let k = 0; k < outputs; k++)
      detail.residuals.data[rows[i] * outputs + k] = solved[k * count + i] / precisions[i];
  }

  // Times half the outputs, this is the value's derivative in each entry of A.
  engine.multiply(duals, duals, matrix, { transposeA: true, scale: -1 / signal, accumulate: true, lower: true });
  const entries = engine.read(diagonal(matrix));
  detail.noise += (outputs / 2) * dot(entries, nuggets);
  detail.shared += (outputs / 2) * (related ? shared * dot(engine.read(matrix), related) : own * sum(entries));

  const slopes = engine.allocate(count, count);
  basis.slopes(places, slopes, true);
  engine.multiplyEntries(matrix, slopes);
  mirrorLower(engine, matrix);
  const padded = upload(engine, sideBySide(places, { data: new Float64Array(count).fill(1), rows: count, columns: 1 }));
  const pulls = engine.allocate(count, padded.columns);
  engine.multiply(matrix, padded, pulls);
  const { data, columns } = download(engine, pulls);
  for (let i = 0; i < count; i++) {
    for (let a = 0; a < dimensions; a++) {
      const pull = places.data[i * dimensions + a] * data[i * columns + dimensions] - data[i * columns + a];
      detail.places.data[rows[i] * dimensions + a] = 2 * outputs * pull;
    }
  }
}
