import { type Rows, selectRows, sliceRows } from '../data/dataset.ts';
import { polynomialOf } from '../design/polynomial.ts';
import { scoped } from '../engine/job.ts';
import { type Interpolant, isDefiniteSystem, leftOutErrors, solveInterpolant } from '../solve/interpolant.ts';
import type { RadialStructure } from '../solve/kernel-matrix.ts';
import { splineStructure } from '../solve/spline.ts';
import { type Matrix, pickRows, transpose } from '../support/matrix.ts';
import { drawIndices, randomStream } from '../support/random.ts';
import { positionsIn, range } from '../support/vector.ts';
import type { Study } from '../tune/study.ts';
import type { SplinePlan } from './interpolate-plan.ts';
import { globalSurface, type Surface } from './surface.ts';
import type { Uncertainty } from './uncertainty.ts';
import { interpolantUncertainty } from './uncertainty-estimate.ts';

/** Leaving out every point costs as much as the solution, so a large plain interpolation leaves out a sample. */
const LEFT_OUT = { all: 2000, sample: 1000 };
const STAND_IN_SPACINGS = 3;

export interface Solved {
  surface: Surface;
  /** The value less the surface at each site. */
  residuals: Matrix;
  /** The same with the site left out, for all sites or a sample. */
  leftOut: Matrix;
  effectiveDof?: number;
  uncertainty?: Uncertainty;
}

export function solveDense(study: Study, plan: SplinePlan): Promise<Solved> {
  const { job, columns, survey, seed } = study;
  const { spline, sites } = plan;
  const count = sites.x.rows;
  const polynomial = polynomialOf(columns, survey.x, spline.degree, true);
  const sampled = count > LEFT_OUT.all && spline.smoothing === 0;
  // The last points of a factor are cheap to leave out, and shuffling makes them a fair sample.
  const order = sampled ? drawIndices(count, count, randomStream(seed, 'left out')) : range(count);
  const positions = positionsIn(order);
  const shuffled = selectRows(sites, order);
  const tested = sliceRows(shuffled, sampled ? count - LEFT_OUT.sample : 0, count);
  const structure = splineStructure(spline, polynomial, pickRows(shuffled.x, positions));
  return scoped(job, async () => {
    const interpolant = await solveInterpolant(job, splineStructure(spline, polynomial, shuffled.x), shuffled, spline);
    job.stage('assessing', 1);
    const features = [...range(structure.free), ...positions.map((position) => structure.free + position)];
    return {
      surface: globalSurface(structure, transpose(pickRows(transpose(interpolant.coefficients), features))),
      residuals: pickRows(interpolant.residuals, positions),
      leftOut: await leftOutErrors(interpolant, tested),
      effectiveDof: await interpolant.effectiveDof(),
      uncertainty: isDefiniteSystem(spline)
        ? await interpolantUncertainty(job, structure, interpolant, tested, spline.smoothing)
        : await standInUncertainty(study, plan, structure, interpolant, shuffled, tested),
    };
  });
}

/** An indefinite kernel is no covariance, so its errors are measured against the variances of a Matérn process. */
async function standInUncertainty(
  { job }: Study,
  { spline, tree }: SplinePlan,
  { polynomial, radial }: RadialStructure,
  interpolant: Interpolant,
  sites: Rows,
  tested: Rows,
) {
  const width = (STAND_IN_SPACINGS * tree.diameter(0)) / sites.x.rows ** (1 / tree.points.columns) || 1;
  const standIn = { ...spline, kernel: 'matern32', manhattan: false, width } as const;
  const process = await solveInterpolant(job, splineStructure(standIn, polynomial, sites.x), sites, standIn);
  const leftOut = async (rows: Rows) => ({
    ...(await interpolant.leftOut(rows)),
    variances: (await process.leftOut(rows)).variances,
  });
  const structure = splineStructure(standIn, polynomial, radial.centers);
  const uncertainty = await interpolantUncertainty(job, structure, { ...process, leftOut }, tested, spline.smoothing);
  return uncertainty?.kriging && { ...uncertainty, kriging: { ...uncertainty.kriging, standInWidth: width } };
}
