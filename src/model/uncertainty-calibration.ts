import type { Rows } from '../data/dataset.ts';
import type { Space } from '../design/space.ts';
import { normalQuantile } from '../formulas/distributions.ts';
import type { LeftOut } from '../solve/problem.ts';
import { clamp, range, sum } from '../support/vector.ts';
import type { Plan } from './plan.ts';

/** The coverage at which intervals are checked against the leave-one-out errors. */
const LEVEL = 0.95;
const SQUARED_QUANTILE = normalQuantile((1 + LEVEL) / 2) ** 2;
/** The coverage may miss that level by this many of its standard errors. */
const TOLERATED = 1.5;
/** A number tuned on n rows hides about 2 / n of their error. Choosing which numbers to keep hides some more. */
const OPTIMISM = 3;
const MOST_OPTIMISM = 2;

/**
 * The factor by which tuning has made the leave-one-out errors look too small. Held-out rows show it where the search
 * had some. A learned space is counted from its numbers, so that `summary.options` gives the same intervals.
 */
export function optimismOf({ chosen: { scale }, heldOutError = 0 }: Plan, leftOutError: number, rows: number): number {
  const measured = heldOutError / leftOutError;
  const learned = typeof scale === 'object' && 'axes' in scale ? numbersIn(scale) : 0;
  return Math.max(Math.min(Math.exp((OPTIMISM * learned) / rows), MOST_OPTIMISM), measured < Infinity ? measured : 1);
}

/** A scale for each axis, the shape of each warp, and a mixing apart from its rotation and scales. */
function numbersIn({ axes, mixing }: Space): number {
  const own = sum(axes.map(({ warp }) => (warp ? warp.polynomial.length - 1 + Number(warp.bend !== undefined) : 1)));
  return own + (mixing ? (axes.length * (axes.length - 1)) / 2 : 0);
}

/** One output's squared leave-one-out errors, each over its variance: the noise's plus the predictor's. */
export function standardizedSquares(
  { y, weights }: Rows,
  eta: LeftOut,
  output: number,
  noise: number,
  varianceAt: (row: number) => number,
): Float64Array {
  const squares = new Float64Array(eta.rows);
  let count = 0;
  for (let i = 0, at = output; i < eta.rows; i++, at += eta.columns) {
    const square = (y.data[at] - eta.data[at]) ** 2 / (noise / (weights ? weights[i] : 1) + varianceAt(i));
    if (square < Infinity && eta.variances[at] < Infinity) squares[count++] = square;
  }
  return squares.subarray(0, count);
}

/**
 * The variance nearest to `estimate` under which normal intervals cover about the right share of the errors, whose
 * squares are given and get sorted. Where the noise is low, errors are far from normal, and their mean square misleads.
 */
export function calibrated(estimate: number, squares: Float64Array): number {
  const count = squares.length;
  const margin = TOLERATED * Math.sqrt(count * LEVEL * (1 - LEVEL));
  squares.sort();
  const least = squares[Math.floor(count * LEVEL - margin) - 1] ?? 0;
  // Errors that are nearly all zero say nothing of the rest.
  const most = squares[Math.ceil(count * LEVEL + margin)] || Infinity;
  return clamp(estimate, least / SQUARED_QUANTILE, most / SQUARED_QUANTILE);
}

/** The line floor + scale · shape that follows one output's variances and has their mean. Neither number is negative. */
export function followVariances(allShapes: Float64Array, eta: LeftOut, output: number) {
  const varianceAt = (row: number) => eta.variances[row * eta.columns + output];
  const known = range(eta.rows).filter((row) => Number.isFinite(allShapes[row] + varianceAt(row)));
  const [shapes, variances] = [known.map((row) => allShapes[row]), known.map(varianceAt)];
  const [meanShape, meanVariance] = [shapes, variances].map((values) => sum(values) / values.length || 0);
  const covariance = sum(shapes.map((shape, i) => (shape - meanShape) * (variances[i] - meanVariance)));
  const slope = covariance / sum(shapes.map((shape) => (shape - meanShape) ** 2));
  const scale = clamp(slope, 0, (0.9 * meanVariance) / meanShape) || 0;
  return { floor: meanVariance - scale * meanShape, scale };
}
