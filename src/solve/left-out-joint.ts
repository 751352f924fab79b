import type { Rows } from '../data/dataset.ts';
import { asBlocks } from '../data/slabs.ts';
import { Features } from '../design/basis.ts';
import { type Block, part, rowBuffer, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { createResponse } from '../formulas/response.ts';
import { mirrorLower } from '../linalg/product.ts';
import { invertFactored } from '../linalg/triangular.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { dot } from '../support/vector.ts';
import { type Combined, eachCombinedSlab } from './label-pairs.ts';
import { LEAST_REMAINDER } from './left-out.ts';
import type { LeftOut } from './problem.ts';
import { linearize } from './sweep.ts';

/** One Newton step without each row. `lower` factors the curvature that couples all labels, as it is at `combined`. */
export function jointLeftOut(
  job: Job,
  coefficients: Matrix,
  combined: Combined,
  lower: Block,
  rows: Rows,
): Promise<LeftOut> {
  const { engine } = job;
  const labels = combined.coefficients.rows;
  const rank = combined.combinations.rows;
  return scoped(job, async () => {
    const inverse = engine.allocate(lower.rows, lower.rows);
    engine.copy(lower, inverse);
    await invertFactored(job, inverse);
    mirrorLower(engine, inverse);
    const ones = upload(engine, { data: new Float64Array(rank).fill(1), rows: 1, columns: rank });
    const buffers = [rank, labels * labels].map((columns) => rowBuffer(engine, columns));
    const result = { ...zeros(rows.x.rows, labels), variances: new Float64Array(rows.x.rows * labels) };
    const deletion = new Deletion(labels);
    const response = createResponse(combined.response);
    const predict = new Features(engine, combined.structure).predictor(coefficients);
    await eachCombinedSlab(job, asBlocks(rows), combined, async ({ rows: slab, start, values, shares }) => {
      const eta = predict(slab.x, slab.offset);
      const { score } = linearize(response, eta, slab);
      const [image, covariances] = buffers.map((buffer) => buffer(values.rows));
      for (let a = 0; a < labels; a++) {
        for (let b = 0; b <= a; b++) {
          engine.multiply(values, part(inverse, a * rank, rank, b * rank, rank), image);
          engine.multiplyEntries(image, values);
          engine.multiply(image, ones, part(covariances, 0, values.rows, a * labels + b, 1), { transposeB: true });
        }
        await job.pause();
      }
      const all = engine.read(covariances);
      for (let i = 0, at = 0; i < values.rows; i++, at += labels) {
        deletion.load(all.subarray(at * labels), shares.subarray(at, at + labels));
        result.variances.set(deletion.logitVariances(), start * labels + at);
        const step = deletion.step(score.subarray(at), slab.weights?.[i] ?? 1);
        for (let k = 0; k < labels; k++) result.data[start * labels + at + k] = eta.data[at + k] - step[k];
      }
    });
    return result;
  });
}

/** One row at a time: the covariance V of its linear predictors, and its probabilities p. */
class Deletion {
  readonly #labels: number;
  readonly #covariance: Float64Array;
  /** Vp. */
  readonly #image: Float64Array;
  readonly #system: Float64Array;
  readonly #out: Float64Array;
  #shares!: Float64Array;

  constructor(labels: number) {
    this.#labels = labels;
    [this.#covariance, this.#system] = [0, 1].map(() => new Float64Array(labels * labels));
    [this.#image, this.#out] = [0, 1].map(() => new Float64Array(labels));
  }

  /** Reads the lower triangle. It may be off by the variance of a shift of all labels, which changes nothing. */
  load(lower: Float64Array, shares: Float64Array): void {
    const labels = this.#labels;
    this.#shares = shares;
    this.#image.fill(0);
    for (let a = 0, at = 0; a < labels; a++) {
      for (let b = 0; b < labels; b++, at++) {
        this.#covariance[at] = lower[a >= b ? at : b * labels + a];
        this.#image[a] += this.#covariance[at] * shares[b];
      }
    }
  }

  /** The logit of pₖ has the slopes (eₖ − p) / (1 − pₖ). Where pₖ rounds to 1, that of the runner-up mirrors it. */
  logitVariances(): Float64Array {
    const [labels, shares, image, out] = [this.#labels, this.#shares, this.#image, this.#out];
    const overall = dot(shares, image);
    let runnerUp = -1;
    for (let k = 0; k < labels; k++) if (shares[k] < 0.5 && !(shares[k] <= shares[runnerUp])) runnerUp = k;
    for (let at = 0; at < labels; at++) {
      const k = shares[at] > 1 - 1e-4 ? runnerUp : at;
      out[at] = Math.max(0, this.#covariance[k * (labels + 1)] - 2 * image[k] + overall) / (1 - shares[k]) ** 2;
    }
    return out;
  }

  /**
   * Solves (I − VW) step = V · score, where W = weight · (diag(p) − ppᵀ). Up to a shift of all labels, that matrix is
   * a definite one times diag(p), so it needs no pivoting.
   */
  step(score: Float64Array, weight: number): Float64Array {
    const [labels, shares, system, step] = [this.#labels, this.#shares, this.#system, this.#out.fill(0)];
    const image = this.#image;
    const overall = dot(shares, image);
    for (let a = 0, at = 0; a < labels; a++) {
      for (let b = 0; b < labels; b++, at++) {
        system[at] = Number(a === b) - weight * (this.#covariance[at] - image[a] - image[b] + overall) * shares[b];
        step[a] += (this.#covariance[at] - image[b]) * score[b];
      }
    }
    for (let k = 0; k < labels; k++) {
      const pivot = system[k * (labels + 1)];
      if (!(pivot > LEAST_REMAINDER)) return step.fill(Number.NaN);
      for (let a = k + 1; a < labels; a++) {
        const factor = system[a * labels + k] / pivot;
        for (let b = k + 1; b < labels; b++) system[a * labels + b] -= factor * system[k * labels + b];
        step[a] -= factor * step[k];
      }
    }
    for (let k = labels - 1; k >= 0; k--) {
      for (let b = k + 1; b < labels; b++) step[k] -= system[k * labels + b] * step[b];
      step[k] /= system[k * (labels + 1)];
    }
    return step;
  }
}
