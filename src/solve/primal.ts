import { featureCount } from '../design/basis.ts';
import type { Block } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { clamp } from '../support/vector.ts';
import { descend, type Landscape, newTrail, type Outcome, type Point, type Trail } from './descent.ts';
import { centerLabels, JointSystem, suitsJoint } from './joint.ts';
import { keptFeatures } from './kept-features.ts';
import { Objective } from './objective.ts';
import { EXACT_ROWS, type Problem, type Solution, type Solver } from './problem.ts';
import { type Curvature, reviewer } from './review.ts';
import { sampledStart, validStart } from './starts.ts';
import { checkMemory, isIterative, Systems } from './systems.ts';
import { Whitening } from './whitening.ts';

/** A least-squares solution with a smaller estimated error than this needs no further pass. */
const ACCURATE = 1e-8;
/** Other steps shrink less evenly, so they keep a margin, which is wider where passes are cheap or there is no penalty. */
const SETTLED = { large: 1e-9, exact: 1e-10 };
const TOLERANCE = { rough: 1e-5, iterative: 1e-8, beforeJoint: 1e-7 };
/** Steps on float32 basis values end here, where one or two float64 passes can finish. */
const SINGLES = { settled: 1e-4, tolerance: 1e-13 };

/** The landscape at one λ. */
type Course = Landscape & ReturnType<typeof reviewer> & { lambda: number };

/** Fits by passes over the rows, in memory that grows with the features alone. It works in whitened coefficients. */
export class PrimalSolver implements Solver {
  readonly objective: Objective;
  readonly systems: Systems;
  readonly #job: Job;
  readonly #problem: Problem;
  readonly #whitening: Whitening | undefined;
  #latest: Float64Array;
  /** The objective where the first fit started. */
  #magnitude = 0;

  static async create(job: Job, problem: Problem): Promise<PrimalSolver> {
    const { data, structure, penalty, response, intercepts } = problem;
    const { radial } = structure;
    const count = featureCount(structure);
    const squares = response.linear ? 2 - Number(isIterative(job, data.count, count)) : intercepts.length;
    checkMemory(job, count, squares + Number(penalty === 'kernel'), 'Give centers a smaller count.');
    const whitening = radial && penalty === 'kernel' ? await Whitening.of(job, { ...structure, radial }) : undefined;
    return new PrimalSolver(job, problem, whitening, await keptFeatures(job, problem, whitening));
  }

  private constructor(job: Job, problem: Problem, whitening: Whitening | undefined, kept: Block | undefined) {
    const { intercepts } = problem;
    this.#job = job;
    this.#problem = problem;
    this.#whitening = whitening;
    this.objective = new Objective(job, problem, whitening, kept);
    const { features, hasIntercept } = this.objective;
    this.#latest = new Float64Array(intercepts.length * features);
    if (hasIntercept) for (const [k, value] of intercepts.entries()) this.#latest[k * features] = value;
    if (problem.start) this.#latest.set(problem.start);
    this.systems = new Systems(job, problem, whitening, kept);
    this.systems.moveTo({ data: this.#latest, rows: intercepts.length, columns: features }, this.#latest);
  }

  async fit(lambda: number): Promise<Solution> {
    if (!this.#problem.response.linear || this.systems.iterative) return this.#fitBySteps(lambda);
    return (await this.#fitCoarsely(lambda)) ?? this.#fitDirectly(lambda);
  }

  async #fitDirectly(lambda: number): Promise<Solution> {
    const { systems } = this;
    const { structure, rough } = this.#problem;
    const [factor] = (await systems.factor(lambda)) ?? [];
    const coefficients = systems.target();
    // The sum of squares that comes with the solution has lost the digits by which the fit is good.
    const precise = factor && (rough || (factor.error < ACCURATE && factor.after > 1e-5 * factor.before));
    if (precise && (rough || structure.radial)) {
      return this.#solution(systems, { point: { coefficients, deviance: Math.max(0, factor.after) }, converged: true });
    }
    const start = await this.objective.at(coefficients, lambda);
    const { point } = factor ? await this.#iterate(this.#course(systems, lambda), start) : { point: start };
    return this.#solution(systems, { point, converged: true });
  }

  /** Least squares from coarse products, refined by conjugate gradients. Nothing if they do not serve. */
  async #fitCoarsely(lambda: number): Promise<Solution | undefined> {
    const { systems } = this;
    const [factor] = (await systems.factorCoarsely(lambda)) ?? [];
    if (!factor) return undefined;
    const start = await this.objective.at(systems.target(), lambda, { coarse: systems.singlesServe });
    // The solve was the first step. Its gain beyond what is left lay in easy directions, which tell nothing.
    const trail = newTrail(clamp(factor.before / start.deviance - 1, Number.MIN_VALUE, 1));
    const course = { ...this.#course(systems, lambda), conjugate: true, settled: ACCURATE };
    const outcome = await this.#iterate(course, start, trail);
    return outcome.converged ? this.#solution(systems, outcome) : undefined;
  }

  async #fitBySteps(lambda: number): Promise<Solution> {
    const { objective, systems } = this;
    const { response, rough, intercepts } = this.#problem;
    const beginning = { objective, systems, lambda, latest: this.#latest };
    const begun = this.#course(systems, lambda);
    const sampled = this.#magnitude ? undefined : await sampledStart(beginning, begun);
    const start = sampled?.point ?? (await validStart(beginning));
    this.#magnitude ||= sampled?.magnitude ?? start.objective;
    // Curvature from a poor fit to the sample would mislead, unless it is the same everywhere.
    const { review, finish } = sampled || response.linear ? begun : this.#course(systems, lambda);
    const course = { ...this.#course(systems, lambda), review, finish };
    if (response.coupled && !rough && !systems.iterative && suitsJoint(intercepts.length, objective.features))
      return this.#fitJointly(course, start);
    return this.#solution(systems, await this.#iterate(course, start));
  }

  /** Steps on each label's own curvature until they have cost what the exact one does, and then takes that. */
  async #fitJointly(own: Course, start: Point): Promise<Solution> {
    const { lambda } = own;
    const mostSteps = Math.floor((this.#problem.intercepts.length ** 2 * this.objective.features) / 120);
    const tolerance = own.settled === SETTLED.large ? TOLERANCE.beforeJoint : 0;
    const trail = newTrail();
    const point = await this.#approach({ ...own, mostSteps, tolerance }, start, trail);
    const joint = await JointSystem.create(this.#job, this.#problem, this.#whitening, lambda);
    const course = this.#course(joint, lambda);
    // Steps of another kind may have left the span in which the solution of least norm lies.
    if (joint.method === 'svd') return this.#solution(joint, await this.#iterate(course, start));
    return this.#solution(joint, await this.#iterate(course, point, newTrail(trail.promise)));
  }

  #course(curvature: Curvature, lambda: number): Course {
    const { objective } = this;
    const { data, response, rough, intercepts } = this.#problem;
    const { iterative, exact } = curvature;
    const moveTo = ({ coefficients }: Point) => curvature.moveTo(objective.restore(coefficients), coefficients);
    return {
      ...reviewer(this.#job, this.#problem, curvature, lambda, moveTo),
      lambda,
      evaluate: (coefficients) => objective.at(coefficients, lambda),
      penaltyOf: (coefficients) => objective.penalty(coefficients, lambda),
      precondition: (descent) =>
        exact ? curvature.solve(descent) : centerLabels(curvature.solve(descent), intercepts.length),
      rescaled: !exact,
      conjugate: response.linear && iterative,
      tolerance: rough ? TOLERANCE.rough : iterative ? TOLERANCE.iterative : 0,
      settled: data.count > EXACT_ROWS && lambda > 0 ? SETTLED.large : SETTLED.exact,
      mostSteps: !exact || iterative ? 300 : response.linear ? 10 : 100,
      magnitude: response.linear ? 0 : this.#magnitude,
    };
  }

  /** Descends in the precision of `start`, and gives the end in float64. */
  async #approach(course: Course, start: Point, trail: Trail): Promise<Point> {
    const singles: Landscape = {
      ...course,
      evaluate: (coefficients) => this.objective.at(coefficients, course.lambda, { coarse: true }),
      tolerance: Math.max(course.tolerance, SINGLES.tolerance),
      settled: SINGLES.settled,
    };
    const { point } = await descend(start.coarse ? singles : course, start, trail);
    const end = await course.evaluate(point.coefficients);
    if (Number.isFinite(end.objective)) return end;
    // At the edge of the mean's range, rounding can decide whether a point is inside.
    return validStart({
      objective: this.objective,
      systems: this.systems,
      lambda: course.lambda,
      latest: this.#latest,
    });
  }

  async #iterate(course: Course, start: Point, trail = newTrail()): Promise<Outcome> {
    const outcome = await descend(course, start.coarse ? await this.#approach(course, start, trail) : start, trail);
    await course.finish(outcome.point);
    this.#latest = outcome.point.coefficients;
    return outcome;
  }

  #solution(
    curvature: Curvature,
    { point, ...ending }: Omit<Outcome, 'point'> & { point: Pick<Point, 'coefficients' | 'deviance'> },
  ): Solution {
    const { objective } = this;
    const { method, iterative, exact } = curvature;
    const coefficients = objective.restore(point.coefficients);
    const unconstrained = objective.features - (this.#whitening?.constraints ?? 0);
    const rank = Math.min(curvature.rank, unconstrained, this.#problem.data.count);
    const covarianceRoots = async () =>
      (await curvature.roots()).map((root) => ({ ...root, data: objective.restore(root.data).data }));
    return {
      ...ending,
      coefficients,
      deviance: point.deviance,
      method,
      rank: iterative ? undefined : rank,
      effectiveDof: () => curvature.effectiveDof(),
      leftOut: (rows) => curvature.leftOut(coefficients, rows),
      covarianceRoots: exact && !iterative ? covarianceRoots : undefined,
    };
  }
}
