import { featureCount } from '../design/basis.ts';
import { upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { RbfitError } from '../support/errors.ts';
import type { Matrix } from '../support/matrix.ts';
import { descend, type Landscape, type Outcome, type Point } from './descent.ts';
import { centerLabels, JointSystem, suitsJoint } from './joint.ts';
import type { Problem, Solution, Solver } from './problem.ts';
import { type Curvature, reviewer } from './review.ts';
import { SWEEP } from './sweep.ts';
import { checkMemory, isIterative, Systems } from './systems.ts';
import { Whitening } from './whitening.ts';

/** A least-squares solution with a smaller estimated error than this needs no second pass. */
const ACCURATE = 1e-8;
const TOLERANCE = { rough: 1e-5, iterative: 1e-8 };

/** Fits by passes over the rows, in memory that grows with the features alone. It works in whitened coefficients. */
export class PrimalSolver implements Solver {
  readonly systems: Systems;
  readonly #job: Job;
  readonly #problem: Problem;
  readonly #whitening: Whitening | undefined;
  readonly #count: number;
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
    return new PrimalSolver(job, problem, whitening);
  }

  private constructor(job: Job, problem: Problem, whitening: Whitening | undefined) {
    const { structure, intercepts } = problem;
    this.#job = job;
    this.#problem = problem;
    this.#whitening = whitening;
    this.#count = featureCount(structure);
    this.#latest = new Float64Array(intercepts.length * this.#count);
    if (this.#hasIntercept) for (const [k, value] of intercepts.entries()) this.#latest[k * this.#count] = value;
    if (problem.start) this.#latest.set(problem.start);
    this.systems = new Systems(job, problem, whitening);
    this.systems.moveTo(this.#shaped(this.#latest), this.#latest);
  }

  get #hasIntercept(): boolean {
    const { free, polynomial } = this.#problem.structure;
    return free > 0 && polynomial.terms[0].length === 0;
  }

  /** The model's own coefficients for each row of whitened ones. */
  restore(whitened: Float64Array): Matrix {
    return this.#whitening?.restored(this.#shaped(whitened)) ?? this.#shaped(whitened);
  }

  async fit(lambda: number): Promise<Solution> {
    const { systems } = this;
    const { response, structure, rough, intercepts } = this.#problem;
    if (!response.linear || systems.iterative) {
      const start = await this.#validStart(lambda);
      this.#magnitude ||= start.objective;
      if (response.coupled && !rough && !systems.iterative && suitsJoint(intercepts.length, this.#count))
        return this.#fitJointly(lambda, start);
      return this.#solution(systems, await this.#iterate(systems, lambda, start));
    }
    const [factor] = (await systems.factor(lambda)) ?? [];
    const coefficients = systems.target();
    // The sum of squares that comes with the solution has lost the digits by which the fit is good.
    const precise = factor && (rough || (factor.error < ACCURATE && factor.after > 1e-5 * factor.before));
    if (precise && (rough || structure.radial)) {
      return this.#solution(systems, { point: { coefficients, deviance: Math.max(0, factor.after) }, converged: true });
    }
    const start = await this.#evaluate(coefficients, lambda);
    const { point } = factor ? await this.#iterate(systems, lambda, start) : { point: start };
    return this.#solution(systems, { point, converged: true });
  }

  /** Steps on each label's own curvature until they have cost what the exact one does, and then takes that. */
  async #fitJointly(lambda: number, start: Point): Promise<Solution> {
    const labels = this.#problem.intercepts.length;
    const cheapSteps = Math.floor((labels ** 2 * this.#count) / 120);
    const { point } = await descend({ ...this.#landscape(this.systems, lambda), mostSteps: cheapSteps }, start);
    const joint = await JointSystem.create(this.#job, this.#problem, this.#whitening, lambda);
    // Steps of another kind may have left the span in which the solution of least norm lies.
    const from = joint.method === 'svd' ? start : point;
    return this.#solution(joint, await this.#iterate(joint, lambda, from));
  }

  #landscape(curvature: Curvature, lambda: number): Landscape & ReturnType<typeof reviewer> {
    const { response, rough, intercepts } = this.#problem;
    const { iterative, exact } = curvature;
    const moveTo = ({ coefficients }: Point) => curvature.moveTo(this.restore(coefficients), coefficients);
    return {
      ...reviewer(this.#job, this.#problem, curvature, lambda, moveTo),
      evaluate: (coefficients) => this.#evaluate(coefficients, lambda),
      penaltyOf: (coefficients) => this.#penalty(coefficients, lambda),
      precondition: (descent) =>
        exact ? curvature.solve(descent) : centerLabels(curvature.solve(descent), intercepts.length),
      conjugate: response.linear && iterative,
      tolerance: rough ? TOLERANCE.rough : iterative ? TOLERANCE.iterative : 0,
      mostSteps: !exact || iterative ? 300 : response.linear ? 10 : 100,
      magnitude: response.linear ? 0 : this.#magnitude,
    };
  }

  async #iterate(curvature: Curvature, lambda: number, start: Point): Promise<Outcome> {
    const landscape = this.#landscape(curvature, lambda);
    const outcome = await descend(landscape, start);
    await landscape.finish(outcome.point);
    this.#latest = outcome.point.coefficients;
    return outcome;
  }

  /** The last fit or the constant, or else the classical first step from predictors near the targets. */
  async #validStart(lambda: number): Promise<Point> {
    const { response, intercepts } = this.#problem;
    const here = await this.#evaluate(this.#latest, lambda);
    if (Number.isFinite(here.objective) && (this.#hasIntercept || here.descent.some(Boolean))) return here;
    const means = new Float64Array(intercepts.length);
    response.means({ data: intercepts, rows: 1, columns: means.length }, means);
    this.systems.moveTo(this.restore(this.#latest), this.#latest, means);
    await this.systems.factor(lambda);
    const first = await this.#evaluate(this.systems.target(), lambda);
    if (Number.isFinite(first.objective)) return first;
    // Offsets can push rows out of range, and a large enough intercept brings them back.
    for (let size = 1 / 64; this.#hasIntercept && size < 1e12; size *= 2) {
      for (const shift of [size, -size]) {
        const moved = this.#latest.map((value, at) =>
          at % this.#count ? value : value + shift * (Math.abs(value) || 1),
        );
        const point = await this.#evaluate(moved, lambda);
        if (Number.isFinite(point.objective)) return point;
      }
    }
    const { family, link } = response.spec;
    const message = `No coefficients were found that keep every ${family} mean in range under the ${link} link. Use another link, or keep the intercept.`;
    throw new RbfitError('invalid-data', message);
  }

  async #evaluate(coefficients: Float64Array, lambda: number): Promise<Point> {
    const job = this.#job;
    const { data, structure, response } = this.#problem;
    const candidate = { structure, response: response.spec, coefficients: this.restore(coefficients) };
    let { deviance, descent } = await data.run(SWEEP, candidate, job);
    if (this.#whitening) {
      descent = await scoped(job, async () => {
        const block = upload(job.engine, this.#shaped(descent));
        await this.#whitening?.whiten(job, block);
        return job.engine.read(block);
      });
    }
    descent = descent.map((slope, at) => slope - (at % this.#count < structure.free ? 0 : lambda * coefficients[at]));
    return { coefficients, deviance, objective: deviance + this.#penalty(coefficients, lambda), descent };
  }

  #penalty(coefficients: Float64Array, lambda: number): number {
    const { free } = this.#problem.structure;
    return (
      lambda * coefficients.reduce((total, value, at) => (at % this.#count < free ? total : total + value ** 2), 0)
    );
  }

  #shaped(data: Float64Array): Matrix {
    return { data, rows: data.length / this.#count, columns: this.#count };
  }

  #solution(
    curvature: Curvature,
    { point, ...ending }: Omit<Outcome, 'point'> & { point: Pick<Point, 'coefficients' | 'deviance'> },
  ): Solution {
    const { method, iterative, exact } = curvature;
    const coefficients = this.restore(point.coefficients);
    const rank = Math.min(curvature.rank, this.#count - (this.#whitening?.constraints ?? 0), this.#problem.data.count);
    const covarianceRoots = async () =>
      (await curvature.roots()).map((root) => ({ ...root, data: this.restore(root.data).data }));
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
