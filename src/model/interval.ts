import { badOption, counted } from '../data/wording.ts';
import type { EncodeOptions } from '../design/encoding.ts';
import { studentQuantile } from '../formulas/distributions.ts';
import { FAMILIES } from '../formulas/families.ts';
import { LINKS, type Link } from '../formulas/links.ts';
import type { Response } from '../formulas/response.ts';
import type { Matrix } from '../support/matrix.ts';
import { clamp } from '../support/vector.ts';
import type { Uncertainty } from './uncertainty.ts';

export interface IntervalOptions extends EncodeOptions {
  /** The chance that the interval holds the truth. Defaults to 0.95. */
  level?: number;
  /** `'prediction'`, the default, is for a new observation. `'mean'` leaves the noise out. */
  kind?: 'prediction' | 'mean';
  /** The weights of the new rows, which divide their noise. Defaults to the training rows' mean weight. */
  weights?: number | ArrayLike<number>;
}

/** Each is rows × outputs. For labels, both kinds are the interval of the probability. */
export interface Interval {
  lower: Float64Array;
  upper: Float64Array;
  /** In the units of the prediction. It includes the noise unless `kind` is `'mean'`. */
  standardError: Float64Array;
}

/** The intervals around linear predictors with the given variances. */
export function intervalAround(
  eta: Matrix,
  variances: Matrix,
  response: Response,
  { outputs, freedom, weight }: Uncertainty,
  { level = 0.95, kind = 'prediction', weights = weight }: IntervalOptions,
): Interval {
  const { spec, predictiveQuantile, linear, coupled } = response;
  const { estimatesDispersion, distribution } = FAMILIES[spec.family];
  const link = LINKS[spec.link];
  const [least, most] = distribution(link, spec).range;
  const weightAt = rowWeights(weights, eta.rows);
  const [means, lower, upper, standardError] = [0, 1, 2, 3].map(() => new Float64Array(eta.data.length));
  response.means(eta, means);
  const tail = (1 - level) / 2;
  const quantile = -studentQuantile(tail, linear ? freedom : Infinity);

  for (let at = 0; at < means.length; at++) {
    const mean = clamp(means[at], least, most);
    const center = coupled ? link.predictor(clamp(mean, Number.MIN_VALUE, 1 - 2 ** -53)) : eta.data[at];
    const error = Math.sqrt(variances.data[at]);
    const meanError = error && Math.abs(link.slope(center)) * error;
    if (kind === 'mean' || !predictiveQuantile) {
      const [down, up] = [-1, 1].map((side) => meanAt(link, center, side * quantile * error));
      lower[at] = clamp(Math.min(down, up), least, mean);
      upper[at] = clamp(Math.max(down, up), mean, most);
      standardError[at] = meanError;
      continue;
    }
    const dispersion = estimatesDispersion ? outputs[at % eta.columns].dispersion / weightAt(at / eta.columns) : 1;
    lower[at] = predictiveQuantile(tail, mean, meanError ** 2, dispersion, freedom);
    upper[at] = predictiveQuantile(1 - tail, mean, meanError ** 2, dispersion, freedom);
    // An outcome that is nearly always 0 still gets an interval that holds its mean.
    if (least === 0 && upper[at] === 0) upper[at] = estimatesDispersion ? mean : Math.ceil(mean);
    standardError[at] = Math.sqrt(dispersion * response.variance(mean) + meanError ** 2);
  }
  return { lower, upper, standardError };
}

/** The mean at η + step. A link that turns or breaks at η = 0 is followed only up to there. */
function meanAt(link: Link, eta: number, step: number): number {
  const slope = link.slope(0);
  const crosses = Math.sign(eta + step) === -Math.sign(eta);
  return link.mean(crosses && (slope === 0 || !Number.isFinite(slope)) ? 0 * eta : eta + step);
}

function rowWeights(weights: number | ArrayLike<number>, rows: number): (row: number) => number {
  if (typeof weights === 'number') return () => weights;
  if (weights.length === rows) return (row) => weights[Math.floor(row)];
  throw badOption(`weights has ${counted(weights.length, 'value')}, but x has ${counted(rows, 'row')}.`);
}
