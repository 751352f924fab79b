import { momentsOf } from '../design/moments.ts';
import { CovarianceBatch } from '../engine/cpu-covariances.ts';
import { type Job, scoped } from '../engine/job.ts';
import type { KernelName } from '../formulas/kernels.ts';
import { type Matrix, pickRows } from '../support/matrix.ts';
import { range, sum } from '../support/vector.ts';

/** Centered targets at distinct points, as a Gaussian process sees them. */
export interface Evidence {
  y: Matrix;
  /** The same, one row an output. */
  targets: Matrix;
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
  /** Each row's place in widths, one row an axis. */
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
  /** One row an output. */
  residuals: Matrix;
}

/**
 * Splits rows into blocks of near neighbors, of equal size, by halving along the widest axis. A `slanted` cut leans
 * toward the next widest, so that a threshold seldom hides between two blocks.
 */
export function neighborhoods(places: Matrix, largest: number, slanted = false): number[][] {
  const split = (rows: number[], blocks: number): number[][] => {
    if (blocks === 1) return [rows];
    const { squares } = momentsOf(pickRows(places, rows));
    const [widest, next = widest] = range(places.columns).sort((a, b) => squares[b] - squares[a]);
    const along = (row: number) =>
      places.data[row * places.columns + widest] + (slanted ? places.data[row * places.columns + next] : 0);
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
  { kernel, places, noise, shared: common }: Covariance,
  wanted: (value: number) => boolean,
  onBlock?: (rows: number[], tensions: Float64Array) => void,
): Promise<{ value: number; detail?: Detail }> {
  const { y, targets, groups, weights } = evidence;
  // Repeats may agree for reasons of their own, which must not pass for fine detail: each point is then a group.
  const shared = groups || evidence.repeats > 0 ? common : 0;
  const nuggets = weights.map((weight) => noise / weight);
  const related = groups ?? weights.map((_, row) => row);
  const matrices = { kernel, places, targets, nuggets, groups: related, shared, blocks };
  return scoped({ engine: job.host }, async () => {
    const batch = new CovarianceBatch(job, matrices);
    const { volume, misfit } = await batch.factor();
    const used = sum(blocks.map((rows) => rows.length));
    const [repeats, scatter] = [evidence.repeats, evidence.scatter / noise].map((all) => (all * used) / y.rows);
    const signal = (misfit + scatter) / (used + repeats);
    const half = y.columns / 2;
    const value = half * (volume + repeats * Math.log(noise) + (used + repeats) * Math.log(signal));
    if (!Number.isFinite(value)) return { value: Infinity };
    if (!wanted(value)) return { value };

    const { residuals, inPlaces, inNuggets, inShared } = await batch.slopes(signal);
    for (let block = 0; onBlock && block < blocks.length; block++) {
      onBlock(blocks[block], batch.tensions(block));
      await job.pause();
    }
    const variances = { noise: inNuggets + half * (repeats - scatter / signal), shared: inShared };
    return { value, detail: { places: inPlaces, ...variances, residuals } };
  });
}
