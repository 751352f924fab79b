import { featureCount } from '../design/basis.ts';
import { download, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { RbfitError } from '../support/errors.ts';
import type { Matrix } from '../support/matrix.ts';
import { sum } from '../support/vector.ts';
import { descend, type Landscape, type Point } from './descent.ts';
import { leftOut } from './left-out.ts';
import type { Problem, Solution, Solver } from './problem.ts';
import { reviewer } from './review.ts';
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
    const whitening = this.#whitening;
    if (!whitening) return this.#shaped(whitened);
    const { engine } = this.#job;
    const mark = engine.mark();
    const block = upload(engine, this.#shaped(whitened));
    whitening.restore(block);
    const coefficients = download(engine, block);
    engine.release(mark);
    return coefficients;
  }

  async fit(lambda: number): Promise<Solution> {
    const { systems } = this;
    const { response, structure, rough } = this.#problem;
    if (!response.linear || systems.iterative) return this.#iterate(lambda, await this.#validStart(lambda));
    const [factor] = (await systems.factor(lambda)) ?? [];
    const coefficients = systems.solution;
    // The sum of squares that comes with the solution has lost the digits by which the fit is good.
    const precise = factor && (rough || (factor.error < ACCURATE && factor.after > 1e-5 * factor.before));
    if (precise && (rough || structure.radial)) return this.#solution(coefficients, Math.max(0, factor.after), true);
    const point = await this.#evaluate(coefficients, lambda);
    if (!factor) return this.#solution(coefficients, point.deviance, true);
    return { ...(await this.#iterate(lambda, point)), converged: true };
  }

  async #iterate(lambda: number, start: Point): Promise<Solution> {
    const { systems } = this;
    const { response, rough } = this.#problem;
    const moveTo = ({ coefficients }: Point) => systems.moveTo(this.restore(coefficients), coefficients);
    const { review, finish } = reviewer(this.#job, this.#problem, systems, lambda, moveTo);
    const landscape: Landscape = {
      evaluate: (coefficients) => this.#evaluate(coefficients, lambda),
      penaltyOf: (coefficients) => this.#penalty(coefficients, lambda),
      precondition: (descent) => (response.coupled ? this.#centered(systems.solve(descent)) : systems.solve(descent)),
      review,
      conjugate: response.linear && systems.iterative,
      tolerance: rough ? TOLERANCE.rough : systems.iterative ? TOLERANCE.iterative : 0,
      mostSteps: response.coupled || systems.iterative ? 300 : response.linear ? 10 : 100,
    };
    const { point, converged } = await descend(landscape, start);
    await finish(point);
    this.#latest = point.coefficients;
    return this.#solution(point.coefficients, point.deviance, converged);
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
    const first = await this.#evaluate(this.systems.solution, lambda);
    if (Number.isFinite(first.objective)) return first;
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

  /** The softmax ignores a shift of all outputs, and the symmetric solution has none. */
  #centered(vectors: Float64Array): Float64Array {
    const means = new Float64Array(this.#count);
    for (let at = 0; at < vectors.length; at++) means[at % this.#count] += (vectors[at] * this.#count) / vectors.length;
    return vectors.map((value, at) => value - means[at % this.#count]);
  }

  #shaped(data: Float64Array): Matrix {
    return { data, rows: data.length / this.#count, columns: this.#count };
  }

  #solution(whitened: Float64Array, deviance: number, converged: boolean): Solution {
    const { factors, method, iterative } = this.systems;
    const { coupled } = this.#problem.response;
    const coefficients = this.restore(whitened);
    const rank = Math.min(factors[0].rank, this.#count - (this.#whitening?.constraints ?? 0), this.#problem.data.count);
    return {
      coefficients,
      deviance,
      converged,
      method,
      rank: iterative ? undefined : rank,
      async effectiveDof() {
        const each: number[] = [];
        for (const factor of factors) each.push(await factor.effectiveDof());
        return sum(each) * (coupled ? 1 - 1 / factors.length : 1);
      },
      leftOut: (rows) =>
        leftOut(this.#job, { ...this.#problem, coefficients, factors, whitening: this.#whitening }, rows),
      covarianceRoots: async () => {
        const roots: Matrix[] = [];
        for (const factor of factors) roots.push(this.restore((await factor.root()).data));
        return roots;
      },
    };
  }
}
