import type { Rows } from '../data/dataset.ts';
import { type Block, download, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { createResponse } from '../formulas/response.ts';
import { cholesky } from '../linalg/cholesky.ts';
import { addToDiagonal, productOf } from '../linalg/product.ts';
import { inverseRoot, solveFactored } from '../linalg/triangular.ts';
import { type Matrix, pickColumns, transpose, zeros } from '../support/matrix.ts';
import { dot, plusScaled, range, sum } from '../support/vector.ts';
import { clearsNoise, suitsCoarse } from './coarse.ts';
import { overflow } from './curvature.ts';
import type { Point } from './descent.ts';
import { inverseNorm } from './factor.ts';
import { type Combined, labelPairs, PAIRS } from './label-pairs.ts';
import { jointLeftOut } from './left-out-joint.ts';
import type { LeftOut, Method, Problem } from './problem.ts';
import type { Curvature } from './review.ts';
import { Systems } from './systems.ts';
import type { Whitening } from './whitening.ts';

/** Above these, a multinomial fit makes do with each label's own curvature. */
const MOST = { unknowns: 1536, labels: 48 };

export const suitsJoint = (labels: number, features: number) =>
  labels <= MOST.labels && labels * features <= MOST.unknowns;

/** The softmax ignores a shift of all labels, and the symmetric solution has none. Takes it out of `vectors`. */
export function centerLabels(vectors: Float64Array, labels: number): Float64Array {
  const count = vectors.length / labels;
  for (let j = 0; j < count; j++) {
    let mean = 0;
    for (let at = j; at < vectors.length; at += count) mean += vectors[at] / labels;
    for (let at = j; at < vectors.length; at += count) vectors[at] -= mean;
  }
  return vectors;
}

/**
 * The multinomial's exact curvature, which couples all labels. It is taken in combinations of the features that least
 * squares finds orthonormal, so that a Cholesky factor serves however ill-conditioned or redundant the features are.
 */
export class JointSystem implements Curvature {
  readonly exact = true;
  readonly iterative = false;
  readonly method: Method;
  readonly #job: Job;
  readonly #problem: Problem;
  readonly #labels: number;
  /** Each row is one combination, of the whitened features and of the model's own. */
  readonly #basis: Matrix;
  readonly #combinations: Matrix;
  readonly #lower: Block;
  #coefficients!: Matrix;
  #lambda = 0;
  #coarse: boolean;

  static async create(job: Job, problem: Problem, whitening: Whitening | undefined, lambda: number) {
    const labels = problem.intercepts.length;
    const response = createResponse({ family: 'gaussian', link: 'identity' });
    const [basis, method] = await scoped(job, async () => {
      const plain = new Systems(job, { ...problem, response }, whitening);
      const origin = zeros(labels, plain.breadth);
      plain.moveTo(origin, origin.data);
      await plain.factor(lambda * labels);
      return [await plain.factors[0].root(), plain.method] as const;
    });
    return new JointSystem(job, problem, basis, whitening?.restored(basis) ?? basis, method);
  }

  private constructor(job: Job, problem: Problem, basis: Matrix, combinations: Matrix, method: Method) {
    this.method = method;
    this.#job = job;
    this.#problem = problem;
    this.#labels = problem.intercepts.length;
    this.#coarse = suitsCoarse(job, problem);
    this.#basis = basis;
    this.#combinations = combinations;
    this.#lower = job.engine.allocate(this.#labels * basis.rows, this.#labels * basis.rows);
  }

  get rank(): number {
    return this.#basis.rows;
  }

  get breadth(): number {
    return this.#lower.rows;
  }

  get #combined(): Combined {
    const { structure, response } = this.#problem;
    return { structure, response: response.spec, coefficients: this.#coefficients, combinations: this.#combinations };
  }

  moveTo(coefficients: Matrix): void {
    this.#coefficients = coefficients;
  }

  async factor(lambda: number): Promise<void> {
    const job = this.#job;
    const { matrix, typical } = await this.#assemble(lambda, false);
    for (let shift = 0; shift < 1; shift = Math.max(100 * shift, 4 * Number.EPSILON)) {
      job.engine.write(this.#lower, matrix);
      addToDiagonal(job.engine, this.#lower, shift * typical);
      if (await cholesky(job, this.#lower)) return;
    }
    throw overflow();
  }

  async factorCoarsely(lambda: number): Promise<boolean> {
    const job = this.#job;
    if (!this.#coarse || lambda === 0) return false;
    const { matrix } = await this.#assemble(lambda, true);
    const scales = Float64Array.from(range(this.breadth), (j) => Math.sqrt(matrix[j * (this.breadth + 1)]));
    job.engine.write(this.#lower, matrix);
    this.#coarse =
      (await cholesky(job, this.#lower)) &&
      clearsNoise(
        { rank: this.rank, inverseNorm: inverseNorm(job.engine, this.#lower, scales) },
        this.#problem.data.count,
      );
    return this.#coarse;
  }

  /** The whole system, and the mean of its diagonal. */
  async #assemble(lambda: number, coarse: boolean): Promise<{ matrix: Float64Array; typical: number }> {
    const job = this.#job;
    const [labels, rank, order] = [this.#labels, this.rank, this.breadth];
    this.#lambda = lambda;
    const grams = await this.#problem.data.run(PAIRS, { ...this.#combined, coarse }, job);
    const penalized = pickColumns(this.#basis, this.#problem.structure.free, this.#basis.columns);
    const penalty = productOf(job.host, penalized, penalized, { transposeB: true, scale: lambda }).data;
    const matrix = new Float64Array(order * order);
    const add = (a: number, b: number, factor: number, block: Float64Array) => {
      for (let i = 0; i < rank; i++) {
        for (let j = 0, at = (a * rank + i) * order + b * rank; j < rank; j++)
          matrix[at++] += factor * block[i * rank + j];
      }
    };
    for (const k of range(labels)) add(k, k, 1, penalty);
    for (const [pair, [a, b]] of labelPairs(labels).entries()) {
      add(a, a, 1, grams[pair]);
      add(b, b, 1, grams[pair]);
      add(a, b, -1, grams[pair]);
    }
    // A shift of all labels has no curvature of its own. Any will do, since no step goes that way.
    const typical = sum(range(order).map((j) => matrix[j * (order + 1)])) / order || 1;
    for (let i = 0; i < order; i++) {
      for (let j = i; j >= 0; j -= rank) matrix[i * order + j] += typical / labels;
    }
    return { matrix, typical };
  }

  target({ coefficients, descent }: Point): Float64Array {
    return plusScaled(coefficients, 1, this.solve(descent));
  }

  solve(vectors: Float64Array): Float64Array {
    const { engine, host } = this.#job;
    const rows = { data: vectors, rows: this.#labels, columns: this.#basis.columns };
    const combined = productOf(host, rows, this.#basis, { transposeB: true });
    const mark = engine.mark();
    const block = upload(engine, { data: centerLabels(combined.data, this.#labels), rows: 1, columns: this.breadth });
    solveFactored(engine, this.#lower, block);
    const step = centerLabels(engine.read(block), this.#labels);
    engine.release(mark);
    return productOf(host, { ...combined, data: step }, this.#basis).data;
  }

  /** Rows in turn, each with one piece a label, that are a root of the whitened coefficients' covariance. */
  async #root(): Promise<Matrix> {
    const job = this.#job;
    const { data } = await scoped(job, async () =>
      transpose(download(job.engine, await inverseRoot(job, this.#lower))),
    );
    for (let at = 0; at < data.length; at += this.breadth)
      centerLabels(data.subarray(at, at + this.breadth), this.#labels);
    return productOf(job.host, { data, rows: this.breadth * this.#labels, columns: this.rank }, this.#basis);
  }

  async roots(): Promise<Matrix[]> {
    const { data, columns } = await this.#root();
    return [{ data, rows: this.breadth, columns: this.#labels * columns }];
  }

  async effectiveDof(): Promise<number> {
    const unpenalized = (this.#labels - 1) * this.rank;
    if (this.#lambda === 0) return unpenalized;
    const { data } = pickColumns(await this.#root(), this.#problem.structure.free, this.#basis.columns);
    return unpenalized - this.#lambda * dot(data, data);
  }

  leftOut(coefficients: Matrix, rows: Rows): Promise<LeftOut> {
    return jointLeftOut(this.#job, coefficients, this.#combined, this.#lower, rows);
  }
}
