import type { Job } from '../engine/job.ts';
import { DualSolver } from './dual.ts';
import { PrimalSolver } from './primal.ts';
import type { Problem, Solver } from './problem.ts';

/** Whether the dual form applies, given that the centers are the distinct points of the rows. */
export const suitsDual = ({ response, penalty, tol }: Pick<Problem, 'response' | 'penalty' | 'tol'>) =>
  response.linear && penalty === 'kernel' && tol === undefined;

/** `everyPoint` says that the centers are the distinct points of the rows, which are in memory, in the order met. */
export function solverFor(job: Job, problem: Problem, everyPoint = false): Promise<Solver> {
  const { structure, data } = problem;
  const { radial } = structure;
  return everyPoint && radial && data.rows && suitsDual(problem)
    ? DualSolver.create(job, { ...structure, radial }, data.rows)
    : PrimalSolver.create(job, problem);
}
