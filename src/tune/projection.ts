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
import { problemOf, type Study } from './study.ts';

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
  return {
    size: motion.size,
    latest: () => latest,
    async evaluate(point) {
      const structure = { ...start, radial: motion.radialAt(point) };
      const problem = {
        ...problemOf(study, structure, 'ridge'),
        ...precision,
        data: inMemory(rows),
        start: response.linear ? undefined : latest?.coefficients.data,
      };
      const { coefficients } = await scoped(job, async () => (await PrimalSolver.create(job, problem)).fit(lambda));
      const slopes = await centerSlopes(job, response, structure, coefficients, rows);
      const penalized = pickColumns(coefficients, start.free, coefficients.columns).data;
      const objective = slopes.deviance + lambda * dot(penalized, penalized);
      latest = { structure, coefficients };
      return {
        value: Math.log(objective),
        gradient: motion.gradientAt(point, slopes).map((slope) => slope / objective),
      };
    },
  };
}
