import type { Dataset } from '../data/dataset.ts';
import { featureCount } from '../design/basis.ts';
import { upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import type { Matrix } from '../support/matrix.ts';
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

  constructor(job: Job, problem: Problem, whitening: Whitening | undefined) {
    this.problem = problem;
    this.features = featureCount(problem.structure);
    this.#job = job;
    this.#whitening = whitening;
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
    const candidate = { structure, response: response.spec, coefficients: this.restore(coefficients), coarse };
    let { deviance, descent } = await data.run(SWEEP, candidate, job);
    if (this.#whitening) {
      descent = await scoped(job, async () => {
        const block = upload(job.engine, this.#shaped(descent));
        await this.#whitening?.whiten(job, block);
        return job.engine.read(block);
      });
    }
    descent = descent.map((slope, at) => slope - (this.#isFree(at) ? 0 : lambda * coefficients[at]));
    return { coefficients, deviance, objective: deviance + this.penalty(coefficients, lambda), descent, coarse };
  }

  penalty(coefficients: Float64Array, lambda: number): number {
    return lambda * coefficients.reduce((total, value, at) => (this.#isFree(at) ? total : total + value ** 2), 0);
  }

  #isFree(at: number): boolean {
    return at % this.features < this.problem.structure.free;
  }

  #shaped(data: Float64Array): Matrix {
    return { data, rows: data.length / this.features, columns: this.features };
  }
}
