import { normalQuantile } from '../formulas/distributions.ts';
import { clamp, sum } from '../support/vector.ts';

/** The coverage at which intervals are checked against the leave-one-out errors. */
const LEVEL = 0.95;
const SQUARED_QUANTILE = normalQuantile((1 + LEVEL) / 2) ** 2;
/** The coverage may miss that level by this many of its standard errors. */
const TOLERATED = 1.5;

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

/** The line floor + scale · shape that follows the variances and has their mean. Neither number is negative. */
export function followVariances(shapes: number[], variances: number[]): { floor: number; scale: number } {
  const [meanShape, meanVariance] = [shapes, variances].map((values) => sum(values) / values.length || 0);
  const covariance = sum(shapes.map((shape, i) => (shape - meanShape) * (variances[i] - meanVariance)));
  const slope = covariance / sum(shapes.map((shape) => (shape - meanShape) ** 2));
  const scale = clamp(slope, 0, (0.9 * meanVariance) / meanShape) || 0;
  return { floor: meanVariance - scale * meanShape, scale };
}
