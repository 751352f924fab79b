import { type Matrix, zeros } from '../support/matrix.ts';
import { type Distribution, FAMILIES, type PredictiveQuantile, type ResponseSpec } from './families.ts';
import { LINKS, type Link } from './links.ts';
import { softmaxRows } from './softmax.ts';

/** What depends on whether a row's outputs are independent. `eta` and `y` are rows × outputs. */
export interface RowFormulas {
  /** `out` may be `eta.data`. */
  means(eta: Matrix, out: Float64Array): void;
  /** Turns ∂η/∂x, rows × outputs × columns, into ∂μ/∂x in place. */
  meanGradient(eta: Matrix, gradient: Float64Array, columns: number): void;
  /** Each row's unweighted deviance. Infinity where η is out of range, and never NaN. */
  deviances(eta: Matrix, y: Matrix, out: Float64Array): void;
  /**
   * For each entry, −½ ∂deviance/∂η and the expected information. Both are finite, and the second is positive.
   * `deviances` can come with them at less cost.
   */
  linearize(eta: Matrix, y: Matrix, score: Float64Array, curvature: Float64Array, deviances?: Float64Array): void;
  /** Pearson's χ². */
  pearson(eta: Matrix, y: Matrix, weights: Float64Array | undefined): number;
  /** Weights divide the variance. NaN for a tweedie power above 2, other than 3. */
  logLikelihood(eta: Matrix, y: Matrix, weights: Float64Array | undefined, dispersion: number): number;
}

/** A family and a link, applied to blocks of rows. */
export interface Response extends RowFormulas {
  readonly spec: ResponseSpec;
  /** One least-squares solve is the whole fit. */
  readonly linear: boolean;
  /** The outputs of a row are shares of one whole. */
  readonly coupled: boolean;
  /** Why this value cannot be a target. */
  rejects(y: number): string | undefined;
  variance(mean: number): number;
  /** A valid η for each entry, between its target and the mean. */
  start(y: Matrix, meanOfY: Float64Array): Matrix;
  /** The constant η that gives these means, or a valid one close by where none does. */
  predictorOfMean(meanOfY: Float64Array): Float64Array;
  /** Absent where the outcome is a label. */
  readonly predictiveQuantile?: PredictiveQuantile;
}

const LARGEST = 1e300;
/** How far inside its range a mean is moved when it lies on the edge. */
const MARGIN = 1e-10;

export function createResponse(spec: ResponseSpec): Response {
  const { coupled, distribution: createDistribution } = FAMILIES[spec.family];
  const link = LINKS[spec.link];
  const distribution = createDistribution(link, spec);
  const formulas = coupled ? softmaxRows : independentRows(distribution, link);
  const low = Math.max(link.range[0], distribution.range[0]);
  const high = Math.min(link.range[1], distribution.range[1]);
  const predictor = coupled ? Math.log : link.predictor;

  const reachable = (mean: number) => {
    if (mean >= high) return high * (1 - MARGIN);
    if (mean <= low) return low + Math.max(MARGIN, (low - mean) / 1000) * Math.min(1, high - low);
    return Number.isFinite(predictor(mean)) ? mean : MARGIN;
  };

  const start = (y: Matrix, meanOfY: Float64Array) => {
    const eta = zeros(y.rows, y.columns);
    for (let k = 0; k < y.columns; k++) {
      const center = reachable(meanOfY[k]);
      // A link with a pole at zero cannot cross it, so every row starts on the side of the mean.
      const pole = !Number.isFinite(predictor(0)) && low < 0;
      const least = pole && center > 0 ? 0 : low;
      const most = pole && center < 0 ? 0 : high;
      for (let i = k; i < eta.data.length; i += y.columns) {
        eta.data[i] = predictor((Math.max(least, Math.min(most, y.data[i])) + center) / 2);
      }
    }
    return coupled ? centerRows(eta) : eta;
  };

  return {
    ...formulas,
    spec,
    linear: spec.family === 'gaussian' && spec.link === 'identity',
    coupled,
    rejects: distribution.rejects,
    variance: distribution.variance,
    predictiveQuantile: distribution.predictiveQuantile,
    start,
    predictorOfMean(meanOfY) {
      const data = meanOfY.map((mean) => predictor(reachable(mean)));
      return coupled ? centerRows({ data, rows: 1, columns: data.length }).data : data;
    },
    linearize(eta, y, score, curvature, deviances) {
      formulas.linearize(eta, y, score, curvature, deviances);
      keepFinite(score, curvature);
    },
  };
}

function keepFinite(score: Float64Array, curvature: Float64Array): void {
  const [least, most] = [1 / LARGEST, LARGEST];
  for (let i = 0; i < score.length; i++) {
    if (!(Math.abs(score[i]) <= most)) score[i] = Math.sign(score[i] || 0) * most;
    if (!(curvature[i] > least)) curvature[i] = least;
    else if (curvature[i] > most) curvature[i] = most;
  }
}

/** The softmax ignores a shift of a whole row; the symmetric one has rows that sum to zero. */
function centerRows(eta: Matrix): Matrix {
  const { data, columns } = eta;
  for (let first = 0; first < data.length; first += columns) {
    let sum = 0;
    for (let k = 0; k < columns; k++) sum += data[first + k];
    for (let k = 0; k < columns; k++) data[first + k] -= sum / columns;
  }
  return eta;
}

function independentRows(distribution: Distribution, link: Link): RowFormulas {
  const deviance = (eta: number, y: number) => {
    const value = distribution.deviance(eta, y);
    return Number.isNaN(value) ? Infinity : Math.max(value, 0);
  };

  const deviances: RowFormulas['deviances'] = ({ data, rows, columns }, y, out) => {
    for (let row = 0; row < rows; row++) {
      let sum = 0;
      for (let i = row * columns; i < (row + 1) * columns; i++) sum += deviance(data[i], y.data[i]);
      out[row] = sum;
    }
  };

  const sumOverEntries = (
    { data, rows, columns }: Matrix,
    y: Matrix,
    weights: Float64Array | undefined,
    term: (eta: number, y: number, weight: number) => number,
  ) => {
    let sum = 0;
    for (let row = 0; row < rows; row++) {
      const weight = weights ? weights[row] : 1;
      if (weight === 0) continue;
      for (let i = row * columns; i < (row + 1) * columns; i++) sum += term(data[i], y.data[i], weight);
    }
    return sum;
  };

  return {
    means({ data, rows, columns }, out) {
      if (link === LINKS.identity) out.set(data.subarray(0, rows * columns));
      else for (let i = 0; i < rows * columns; i++) out[i] = link.mean(data[i]);
    },
    meanGradient(eta, gradient, columns) {
      for (let i = 0; i < eta.rows * eta.columns; i++) {
        const slope = link.slope(eta.data[i]);
        for (let j = i * columns; j < (i + 1) * columns; j++) gradient[j] *= slope;
      }
    },
    deviances,
    linearize(eta, y, score, curvature, out) {
      const { data, rows, columns } = eta;
      for (let i = 0; i < rows * columns; i++) distribution.linearize(data[i], y.data[i], score, curvature, i);
      if (out) deviances(eta, y, out);
    },
    pearson: (eta, y, weights) =>
      sumOverEntries(eta, y, weights, (predictor, target, weight) => {
        const mean = link.mean(predictor);
        const squared = (target - mean) ** 2;
        return squared === 0 ? 0 : (weight * squared) / distribution.variance(mean);
      }),
    logLikelihood: (eta, y, weights, dispersion) =>
      sumOverEntries(eta, y, weights, (predictor, target, weight) => {
        const misfit = deviance(predictor, target);
        const loss = misfit === 0 ? 0 : (weight * misfit) / (2 * dispersion);
        return distribution.saturated(target, weight, dispersion) - loss;
      }),
  };
}
