import { featureCount } from '../design/basis.ts';
import type { Job } from '../engine/job.ts';
import type { GramFactor } from './factor.ts';
import { CHEAP_FLOPS, EXACT_ROWS, type Problem } from './problem.ts';

/** The variance of a coarse product's rounding, as a share of a column's. */
const ROUNDING_VARIANCE = 2e-8;
/** About how many passes refine a least-squares solution that came from coarse products. */
const REFINEMENTS = 2.3;

/** Whether a problem's curvature may come from coarse products. Its solution is then refined by float64 passes. */
export function suitsCoarse({ engine }: Job, { data, structure, response, tol }: Problem): boolean {
  if (engine.granularity.coarseGain === undefined || !structure.radial || tol !== undefined) return false;
  // Least squares has only one curvature, which exact statistics need.
  return response.linear ? data.count > EXACT_ROWS : data.count * featureCount(structure) ** 2 > CHEAP_FLOPS;
}

/** Whether coarse products save least squares more than the passes that refine them cost. */
export function repaysRefinement({ engine }: Job, { structure, intercepts }: Problem): boolean {
  const passFlops = 30 + 3 * structure.chart.columns + 8 * intercepts.length;
  return featureCount(structure) * (1 - 1 / (engine.granularity.coarseGain ?? 1)) > REFINEMENTS * passFlops;
}

/** Whether the least eigenvalue stands clear of the noise that coarse products over this many rows leave. */
export const clearsNoise = ({ inverseNorm, rank }: Pick<GramFactor, 'inverseNorm' | 'rank'>, rows: number) =>
  2 * Math.sqrt(rank / rows) * ROUNDING_VARIANCE * inverseNorm < 1;
