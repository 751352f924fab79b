import type { Dataset } from '../data/dataset.ts';
import { featureCount } from '../design/basis.ts';
import { type Block, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import type { Matrix } from '../support/matrix.ts';
import { dot, plusScaled } from '../support/vector.ts';
import type { Point } from './descent.ts';
import type { Problem } from './problem.ts';
import { SWEEP } from './sweep.ts';
import type { Whitening } from './whitening.ts';

/** A cheaper stand-in for the objective: on other rows, or on float32 basis values. */
export interface Approximation {
  data?: Dataset;
  coarse?: boolean;
}

/** A problem's deviance plus penalty, as a function of whitened coefficients, one output after another. */
export class Objective {
  readonly problem: Problem;
  readonly features: number;
  readonly #job: Job;
  readonly #whitening: Whitening | undefined;
  readonly #kept: Block | undefined;

  constructor(job: Job, problem: Problem, whitening: Whitening | undefined, kept: Block | undefined) {
    this.problem = problem;
    this.features = featureCount(problem.structure);
    this.#job = job;
    this.#whitening = whitening;
    this.#kept = kept;
  }

  get hasIntercept(): boolean {
    const { free, polynomial } = this.problem.structure;
    return free > 0 && polynomial.terms[0].length === 0;
  }

  /** The model's own coefficients for each row of whitened ones. */
  restore(whitened: Float64Array): Matrix {
    return this.#whitening?.restored(this.#shaped(whitened)) ?? this.#shaped(whitened);
  }

  async at(coefficients: Float64Array, lambda: number, approximation: Approximation = {}): Promise<Point> {
    const job = this.#job;
    const { structure, response } = this.problem;
    const { data = this.problem.data, coarse } = approximation;
    const kept = approximation.data ? undefined : this.#kept;
    const inUse = kept ? this.#shaped(coefficients) : this.restore(coefficients);
    const candidate = { structure, response: response.spec, coefficients: inUse, coarse, kept };
    let { deviance, descent } = await data.run(SWEEP, candidate, job);
    if (this.#whitening && !kept) {
      descent = await scoped(job, async () => {
        const block = upload(job.engine, this.#shaped(descent));
        await this.#whitening?.whiten(job, block);
        return job.engine.read(block);
      });
    }
    descent = plusScaled(descent, -lambda, this.#penalized(coefficients));
    return { coefficients, deviance, objective: deviance + this.penalty(coefficients, lambda), descent, coarse };
  }

  penalty(coefficients: Float64Array, lambda: number): number {
    const penalized = this.#penalized(coefficients);
    return lambda * dot(penalized, penalized);
  }

  /** The coefficients, with zeros for the free terms. */
  #penalized(coefficients: Float64Array): Float64Array {
    const penalized = coefficients.slice();
    for (let at = 0; at < penalized.length; at += this.features)
      penalized.fill(0, at, at + this.problem.structure.free);
    return penalized;
  }

  #shaped(data: Float64Array): Matrix {
    return { data, rows: data.length / this.features, columns: this.features };
  }
}
