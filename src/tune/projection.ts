import { motionOf } from '../centers/motion.ts';
import { inMemory, type Rows } from '../data/dataset.ts';
import { scoped } from '../engine/job.ts';
import type { Slope } from '../linalg/minimize.ts';
import type { RadialStructure } from '../solve/kernel-matrix.ts';
import { PrimalSolver } from '../solve/primal.ts';
import type { Problem } from '../solve/problem.ts';
import { type Matrix, pickColumns } from '../support/matrix.ts';
import { dot } from '../support/vector.ts';
import { centerSlopes } from './center-slopes.ts';
import { devianceOn } from './judge.ts';
import { problemOf, type Study } from './study.ts';

/** Coefficients whose deviance has grown by this factor are no better a start than a constant. */
const WILD = 3;

export interface Projection {
  size: number;
  /** The logarithm of the objective, whose coefficients have been solved for, and its gradient. */
  evaluate(point: Float64Array): Promise<Slope>;
  /** The model at the point that was evaluated last. */
  latest(): { structure: RadialStructure; coefficients: Matrix };
}

/** Variable projection: the ridge objective on `rows` as a function of the centers and widths alone. */
export function projectionOf(
  study: Study,
  start: RadialStructure,
  rows: Rows,
  lambda: number,
  precision: Pick<Problem, 'tol' | 'rough'>,
): Projection {
  const { job, response, chart } = study;
  const motion = motionOf(chart, start.radial);
  let latest: ReturnType<Projection['latest']>;
  let deviance = 0;

  /** The last coefficients save most iterations, unless the centers' move has made them wild or out of range. */
  const warmStart = async (structure: RadialStructure) => {
    if (response.linear || !latest) return undefined;
    const { coefficients } = latest;
    return (await devianceOn(job, response, structure, coefficients, rows)) < WILD * deviance
      ? coefficients.data
      : undefined;
  };

  return {
    size: motion.size,
    latest: () => latest,
    async evaluate(point) {
      const structure = { ...start, radial: motion.radialAt(point) };
      const given = { ...precision, data: inMemory(rows), start: await warmStart(structure) };
      const problem = { ...problemOf(study, structure, 'ridge'), ...given };
      const { coefficients } = await scoped(job, async () => (await PrimalSolver.create(job, problem)).fit(lambda));
      const slopes = await centerSlopes(job, response, structure, coefficients, rows);
      const penalized = pickColumns(coefficients, start.free, coefficients.columns).data;
      const objective = slopes.deviance + lambda * dot(penalized, penalized);
      [latest, deviance] = [{ structure, coefficients }, slopes.deviance];
      const gradient = motion.gradientAt(point, slopes).map((slope) => slope / objective);
      return { value: Math.log(objective), gradient };
    },
  };
}
