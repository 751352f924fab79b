import { type Dataset, inMemory } from '../data/dataset.ts';
import { featureCount } from '../design/basis.ts';
import { upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { RbfitError } from '../support/errors.ts';
import type { Matrix } from '../support/matrix.ts';
import { clamp } from '../support/vector.ts';
import { descend, type Landscape, newTrail, type Outcome, type Point } from './descent.ts';
import { centerLabels, JointSystem, suitsJoint } from './joint.ts';
import { EXACT_ROWS, type Problem, type Solution, type Solver } from './problem.ts';
import { CLOSE, type Curvature, earlyRows, reviewer } from './review.ts';
import { SWEEP } from './sweep.ts';
import { checkMemory, isIterative, Systems } from './systems.ts';
import { Whitening } from './whitening.ts';

/** A least-squares solution with a smaller estimated error than this needs no second pass. */
const ACCURATE = 1e-8;
const TOLERANCE = { rough: 1e-5, iterative: 1e-8 };
/** Where passes are cheap, the coefficients settle to this share instead. */
const SETTLED = 1e-10;

/** Steps on float32 basis values end here, where one or two float64 passes can finish. */
const SINGLES = { settled: 1e-4, tolerance: 1e-13 };

type Reviewed = Landscape & ReturnType<typeof reviewer>;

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
      let landscape = this.#landscape(systems, lambda);
      const sampled = await this.#sampledStart(landscape, lambda);
      // Curvature from a poor fit to the sample would mislead, unless it is the same everywhere.
      if (!sampled && !response.linear) landscape = this.#landscape(systems, lambda);
      const start = sampled ?? (await this.#validStart(lambda));
      this.#magnitude ||= start.objective;
      if (response.coupled && !rough && !systems.iterative && suitsJoint(intercepts.length, this.#count))
        return this.#fitJointly(lambda, start);
      return this.#solution(systems, await this.#iterate(landscape, start, lambda));
    }
    const [coarse] = (await systems.factorCoarsely(lambda)) ?? [];
    if (coarse) {
      const landscape = { ...this.#landscape(systems, lambda), conjugate: true };
      const start = await this.#evaluate(systems.target(), lambda, systems.singlesServe);
      // The solve was the first step. Its gain beyond what is left lay in easy directions, which tell nothing.
      const trail = newTrail(clamp(coarse.before / start.deviance - 1, Number.MIN_VALUE, 1));
      const outcome = await this.#iterate(landscape, start, lambda, trail);
      if (outcome.converged) return this.#solution(systems, outcome);
    }
    const [factor] = (await systems.factor(lambda)) ?? [];
    const coefficients = systems.target();
    // The sum of squares that comes with the solution has lost the digits by which the fit is good.
    const precise = factor && (rough || (factor.error < ACCURATE && factor.after > 1e-5 * factor.before));
    if (precise && (rough || structure.radial)) {
      return this.#solution(systems, { point: { coefficients, deviance: Math.max(0, factor.after) }, converged: true });
    }
    const start = await this.#evaluate(coefficients, lambda);
    const { point } = factor ? await this.#iterate(this.#landscape(systems, lambda), start, lambda) : { point: start };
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
    return this.#solution(joint, await this.#iterate(this.#landscape(joint, lambda), from, lambda));
  }

  #landscape(curvature: Curvature, lambda: number): Reviewed {
    const { data, response, rough, intercepts } = this.#problem;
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
      settled: data.count > EXACT_ROWS && lambda > 0 ? ACCURATE : SETTLED,
      mostSteps: !exact || iterative ? 300 : response.linear ? 10 : 100,
      magnitude: () => (response.linear ? 0 : this.#magnitude),
    };
  }

  async #iterate(landscape: Reviewed, start: Point, lambda: number, trail = newTrail()): Promise<Outcome> {
    const evaluate = (coefficients: Float64Array) => this.#evaluate(coefficients, lambda, true);
    const tolerance = Math.max(landscape.tolerance, SINGLES.tolerance);
    const near =
      start.coarse && (await descend({ ...landscape, evaluate, tolerance, settled: SINGLES.settled }, start, trail));
    const outcome = await descend(landscape, near ? await landscape.evaluate(near.point.coefficients) : start, trail);
    await landscape.finish(outcome.point);
    this.#latest = outcome.point.coefficients;
    return outcome;
  }

  /** The fit to the rows of the sampled curvature, which saves a first fit its early passes. Nothing if it is poor. */
  async #sampledStart(landscape: Landscape, lambda: number): Promise<Point | undefined> {
    const { data, sample, start } = this.#problem;
    const count = earlyRows(this.systems);
    if (!count || start || lambda === 0 || this.#magnitude > 0 || !this.#hasIntercept) return undefined;
    const rows = await sample(count);
    const weights = (rows.weights ?? new Float64Array(count).fill(1)).map((weight) => (weight * data.count) / count);
    const few = inMemory({ ...rows, weights });
    const evaluate = (coefficients: Float64Array) => this.#evaluate(coefficients, lambda, false, few);
    const constant = await evaluate(this.#latest);
    if (!Number.isFinite(constant.objective)) return undefined;
    // The sample's own minimum is off by about a row's share for each feature, so to come closer to it gains nothing.
    const tolerance = Math.max(CLOSE, this.#count / count / 4);
    const { point } = await descend({ ...landscape, evaluate, tolerance, mostSteps: 8 }, constant);
    const whole = await this.#evaluate(
      point.coefficients,
      lambda,
      this.systems.singlesServe && !!data.rows && this.systems.exact,
    );
    if (!(whole.objective < constant.objective)) return undefined;
    this.#magnitude = constant.objective;
    return whole;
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

  async #evaluate(
    coefficients: Float64Array,
    lambda: number,
    coarse = false,
    data: Dataset = this.#problem.data,
  ): Promise<Point> {
    const job = this.#job;
    const { structure, response } = this.#problem;
    const candidate = { structure, response: response.spec, coefficients: this.restore(coefficients), coarse };
    let { deviance, descent } = await data.run(SWEEP, candidate, job);
    if (this.#whitening) {
      descent = await scoped(job, async () => {
        const block = upload(job.engine, this.#shaped(descent));
        await this.#whitening?.whiten(job, block);
        return job.engine.read(block);
      });
    }
    descent = descent.map((slope, at) => slope - (at % this.#count < structure.free ? 0 : lambda * coefficients[at]));
    return { coefficients, deviance, objective: deviance + this.#penalty(coefficients, lambda), descent, coarse };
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
