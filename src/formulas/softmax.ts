import { type Matrix, zeros } from '../support/matrix.ts';
import { dot, rescale, square } from '../support/vector.ts';
import { xLogX } from './families.ts';
import type { RowFormulas } from './response.ts';

/** The softmax of one row at a time. */
class Shares {
  readonly values: Float64Array;
  /** The likeliest output, and the sum of all other shares: 1 − its share, before rounding. */
  private top = 0;
  private rest = 0;
  private first = 0;
  private readonly eta: Float64Array;

  constructor({ data, columns }: Matrix) {
    this.eta = data;
    this.values = new Float64Array(columns);
  }

  /** Moves to a row, and gives the index of its first entry. */
  load(row: number): number {
    const { eta, values } = this;
    const first = row * values.length;
    let top = 0;
    for (let k = 1; k < values.length; k++) if (eta[first + k] > eta[first + top]) top = k;
    let others = 0;
    for (let k = 0; k < values.length; k++) {
      values[k] = k === top ? 1 : Math.exp(eta[first + k] - eta[first + top]);
      if (k !== top) others += values[k];
    }
    const topShare = 1 / (1 + others);
    for (let k = 0; k < values.length; k++) values[k] *= topShare;
    this.top = top;
    this.rest = others * topShare;
    this.first = first;
    return first;
  }

  complement(output: number): number {
    return output === this.top ? this.rest : 1 - this.values[output];
  }

  /** For each output, the sum of `terms` over all the others. The likeliest's own term may dwarf the rest. */
  sumOthers(terms: Float64Array): void {
    const own = terms[this.top];
    let rivals = 0;
    for (let k = 0; k < terms.length; k++) if (k !== this.top) rivals += terms[k];
    for (let k = 0; k < terms.length; k++) terms[k] = k === this.top ? rivals : rivals - terms[k] + own;
  }

  logarithm(output: number): number {
    return this.eta[this.first + output] - this.eta[this.first + this.top] + Math.log1p(-this.rest);
  }

  /** The row's deviance, given all rows' targets. */
  deviance(y: Float64Array): number {
    let sum = 0;
    for (let k = 0; k < this.values.length; k++) {
      const target = y[this.first + k];
      if (target !== 0) sum += xLogX(target) - target * this.logarithm(k);
    }
    return Number.isNaN(sum) ? Infinity : Math.max(2 * sum, 0);
  }
}

function sumOverEntries(
  eta: Matrix,
  y: Matrix,
  weights: Float64Array | undefined,
  term: (shares: Shares, output: number, y: number) => number,
): number {
  const shares = new Shares(eta);
  let sum = 0;
  for (let row = 0; row < eta.rows; row++) {
    const weight = weights ? weights[row] : 1;
    if (weight === 0) continue;
    const first = shares.load(row);
    for (let k = 0; k < eta.columns; k++) sum += weight * term(shares, k, y.data[first + k]);
  }
  return sum;
}

/** The multinomial family. Each row of `y` sums to 1. */
export const softmaxRows: RowFormulas = {
  means(eta, out) {
    const shares = new Shares(eta);
    for (let row = 0; row < eta.rows; row++) {
      const first = shares.load(row);
      for (let k = 0; k < eta.columns; k++) out[first + k] = shares.values[k];
    }
  },

  meanGradient(eta, gradient, columns) {
    const shares = new Shares(eta);
    const { values } = shares;
    for (let row = 0; row < eta.rows; row++) {
      const first = shares.load(row) * columns;
      for (let j = first; j < first + columns; j++) {
        let average = 0;
        for (let k = 0; k < values.length; k++) average += values[k] * gradient[j + k * columns];
        for (let k = 0; k < values.length; k++) {
          gradient[j + k * columns] = values[k] * (gradient[j + k * columns] - average);
        }
      }
    }
  },

  deviances(eta, y, out) {
    const shares = new Shares(eta);
    for (let row = 0; row < eta.rows; row++) {
      shares.load(row);
      out[row] = shares.deviance(y.data);
    }
  },

  linearize(eta, y, score, curvature, deviances) {
    const shares = new Shares(eta);
    for (let row = 0; row < eta.rows; row++) {
      const first = shares.load(row);
      if (deviances) deviances[row] = shares.deviance(y.data);
      for (let k = 0; k < eta.columns; k++) {
        const target = y.data[first + k];
        const complement = shares.complement(k);
        score[first + k] = target * complement - (1 - target) * shares.values[k];
        curvature[first + k] = shares.values[k] * complement;
      }
    }
  },

  pearson: (eta, y, weights) =>
    sumOverEntries(eta, y, weights, ({ values }, k, target) =>
      target === 0 ? values[k] : (target - values[k]) ** 2 / values[k],
    ),

  logLikelihood: (eta, y, weights) =>
    sumOverEntries(eta, y, weights, (shares, k, target) => (target === 0 ? 0 : target * shares.logarithm(k))),
};

/**
 * The variance of the logit of each share. For each row and output, `images` holds a vector, such that the products
 * of a row's vectors are the covariances of its linear predictors.
 */
export function logitVariances(eta: Matrix, images: Float64Array): Matrix {
  const { data, rows, columns } = eta;
  const length = images.length / data.length;
  const variances = zeros(rows, columns);
  const [others, contrast] = [new Float64Array(columns), new Float64Array(length)];
  for (let at = 0; at < data.length; at++) {
    const first = at - (at % columns);
    others.set(data.subarray(first, first + columns));
    others[at - first] = -Infinity;
    const rivals = new Shares({ data: others, rows: 1, columns });
    rivals.load(0);
    contrast.fill(0);
    for (let k = 0; k < columns; k++) {
      const slope = k === at - first ? 1 : -rivals.values[k];
      for (let j = 0, from = (first + k) * length; j < length; j++) contrast[j] += slope * images[from + j];
    }
    variances.data[at] = dot(contrast, contrast);
  }
  return variances;
}

/**
 * A label's predictor never moves alone: its rivals give way. Averaged over the pairs of labels that get confused, that
 * multiplies its information by labels / (labels − 1), whichever pairs those are (Foster's theorem).
 */
export function countRivals(curvature: Float64Array, labels: number): void {
  rescale(curvature, 0, labels / (labels - 1), curvature);
}

/** Turns the variances of independent linear predictors into those of the shares' logits, in place. */
export function toLogitVariances(eta: Matrix, variances: Float64Array): void {
  const shares = new Shares(eta);
  const { values } = shares;
  const terms = new Float64Array(eta.columns);
  for (let row = 0; row < eta.rows; row++) {
    const first = shares.load(row);
    for (let k = 0; k < terms.length; k++) terms[k] = square(values[k]) * variances[first + k];
    shares.sumOthers(terms);
    for (let k = 0; k < terms.length; k++) variances[first + k] += terms[k] / square(shares.complement(k)) || 0;
  }
}
