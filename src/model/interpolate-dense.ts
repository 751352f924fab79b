import { selectRows } from '../data/dataset.ts';
import { polynomialOf } from '../design/polynomial.ts';
import { scoped } from '../engine/job.ts';
import { leftOutErrors, solveInterpolant } from '../solve/interpolant.ts';
import { splineStructure } from '../solve/spline.ts';
import { type Matrix, pickRows, transpose } from '../support/matrix.ts';
import { drawIndices, randomStream } from '../support/random.ts';
import { range, sum } from '../support/vector.ts';
import type { Study } from '../tune/study.ts';
import type { SplinePlan } from './interpolate-plan.ts';
import { globalSurface, type Surface } from './surface.ts';

/** Leaving out every point costs as much as the solution, so a large plain interpolation leaves out a sample. */
const LEFT_OUT = { all: 2000, sample: 1000 };

export interface Solved {
  surface: Surface;
  /** The value less the surface at each site. */
  residuals: Matrix;
  /** The same with the site left out, for all sites or a sample. */
  leftOut: Matrix;
  effectiveDof?: number;
}

export function solveDense({ job, columns, survey, seed }: Study, { spline, sites }: SplinePlan): Promise<Solved> {
  const count = sites.x.rows;
  const polynomial = polynomialOf(columns, survey.x, spline.degree, true);
  const sampled = count > LEFT_OUT.all && spline.smoothing === 0;
  // The last points of a factor are cheap to leave out, and shuffling makes them a fair sample.
  const order = sampled ? drawIndices(count, count, randomStream(seed, 'left out')) : range(count);
  const positions = new Int32Array(count);
  for (const [position, site] of order.entries()) positions[site] = position;
  const shuffled = selectRows(sites, order);
  const structure = splineStructure(spline, polynomial, shuffled.x);
  return scoped(job, async () => {
    const interpolant = await solveInterpolant(job, structure, shuffled, spline);
    job.stage('assessing', 1);
    const leftOut = await leftOutErrors(interpolant, structure, sampled ? count - LEFT_OUT.sample : 0);
    const shrinkage =
      spline.smoothing && (await interpolant.precisions()).map((entry, i) => entry / (shuffled.weights?.[i] ?? 1));
    const features = [...range(structure.free), ...positions.map((position) => structure.free + position)];
    const coefficients = transpose(pickRows(transpose(interpolant.coefficients), features));
    return {
      surface: globalSurface(splineStructure(spline, polynomial, pickRows(shuffled.x, positions)), coefficients),
      residuals: pickRows(interpolant.residuals, positions),
      leftOut,
      effectiveDof: count - (shrinkage ? spline.smoothing * sum(shrinkage) : 0),
    };
  });
}
