import { Features } from '../design/basis.ts';
import { scoped } from '../engine/job.ts';
import { createResponse } from '../formulas/response.ts';
import { estimateTheta } from '../formulas/theta.ts';
import type { Problem, Solution } from '../solve/problem.ts';
import { solverFor } from '../solve/solver.ts';
import type { Matrix } from '../support/matrix.ts';
import { problemOf, type Study, withResponse } from '../tune/study.ts';
import { unitCurvature } from '../tune/tuner.ts';
import { type Plan, termStructure } from './plan.ts';

const THETA_ROWS = 100_000;
const MOST_THETA_ROUNDS = 30;

export interface Fitted {
  study: Study;
  problem: Problem;
  solution: Solution;
}

export async function solvePlan(study: Study, { problem, lambda, everyPoint }: Plan): Promise<Fitted> {
  return { study, problem, solution: await (await solverFor(study.job, problem, everyPoint)).fit(lambda) };
}

/** The θ under which a fit's means make the counts likeliest. */
async function likeliestTheta(
  { job, sample }: Study,
  { structure, response }: Problem,
  coefficients: Matrix,
): Promise<number> {
  const { x, y, weights, offset } = await sample.atMost(THETA_ROWS);
  const means = await scoped(job, async () => new Features(job.engine, structure).predictor(coefficients)(x, offset));
  response.means(means, means.data);
  return estimateTheta(y.data, means.data, weights && y.data.map((_, at) => weights[Math.floor(at / y.columns)]));
}

const underTheta = (study: Study, theta: number) =>
  withResponse(study, createResponse({ ...study.response.spec, theta }));

/** The study under the θ of a linear model, which is good enough to search with. */
export async function withPilotTheta(study: Study): Promise<Study> {
  const problem = { ...problemOf(study, termStructure(study, { basis: 'linear' }), 'ridge'), rough: true };
  const { coefficients } = await scoped(study.job, async () =>
    (await solverFor(study.job, problem)).fit(unitCurvature(study)),
  );
  return underTheta(study, await likeliestTheta(study, problem, coefficients));
}

/** Fits the coefficients and the negative binomial's θ in turn, until θ settles. */
export async function solveWithTheta(start: Study, plan: Plan): Promise<Fitted> {
  const { engine } = start.job;
  const mark = engine.mark();
  for (let study = start, round = 1; ; round++) {
    const { response, intercepts } = study;
    const fitted = await solvePlan(study, { ...plan, problem: { ...plan.problem, response, intercepts } });
    const theta = await likeliestTheta(study, fitted.problem, fitted.solution.coefficients);
    const change = Math.abs(Math.log(theta / (response.spec.theta as number)));
    if (change < (plan.lambda > 0 ? 1e-3 : 1e-7) || round === MOST_THETA_ROUNDS) return fitted;
    engine.release(mark);
    study = await underTheta(study, theta);
  }
}
