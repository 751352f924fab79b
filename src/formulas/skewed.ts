import gammaln from '@stdlib/math-base-special-gammaln';
import { betaCdfAtOdds, gammaCdf, gammaQuantile, normalQuantile, positiveRoot } from './distributions.ts';

/** With more gamma terms than this on average, a shifted gamma with the same three moments stands in for their sum. */
const MANY_TERMS = 40;
/** Above this mean the steps between counts no longer matter. */
const CONTINUOUS_COUNT = 1e10;

export function gammaQuantileOfMoments(probability: number, mean: number, variance: number): number {
  return (variance / mean) * gammaQuantile(probability, mean * (mean / variance));
}

/** The quantile of the negative binomial with these moments, or of the Poisson where there is no extra variance. */
export function countQuantile(probability: number, mean: number, variance: number): number {
  if (mean > CONTINUOUS_COUNT) return Math.round(gammaQuantileOfMoments(probability, mean, variance));
  const extra = variance / mean - 1;
  const reaches = (count: number) =>
    (extra > 1e-8 ? betaCdfAtOdds(1 / extra, mean / extra, count + 1) : 1 - gammaCdf(mean, count + 1)) >= probability;

  const z = normalQuantile(probability);
  const skewTerm = ((1 + 2 * Math.max(extra, 0)) * (z * z - 1)) / 6;
  const guess = Math.max(0, Math.round(mean + z * Math.sqrt(variance) + Math.min(skewTerm, 10 * mean)));

  let below = guess - 1;
  let above = guess;
  for (let step = 1; above < 2 ** 52 && !reaches(above); step *= 2) [below, above] = [above, above + step];
  for (let step = 1; below >= 0 && reaches(below); step *= 2) [below, above] = [Math.max(-1, below - step), below];
  while (above - below > 1) {
    const middle = below + Math.floor((above - below) / 2);
    if (reaches(middle)) above = middle;
    else below = middle;
  }
  return above;
}

/** The quantile of the Tweedie distribution with these moments and 1 < power < 2: a Poisson sum of gamma terms. */
export function compoundQuantile(probability: number, mean: number, variance: number, power: number): number {
  const rate = (mean * (mean / variance)) / (2 - power);
  if (rate > MANY_TERMS) {
    const scale = (power * variance) / (2 * mean);
    const shape = variance / (scale * scale);
    return Math.max(0, mean + scale * (gammaQuantile(probability, shape) - shape));
  }
  const atZero = Math.exp(-rate);
  if (probability <= atZero) return 0;
  const shape = (2 - power) / (power - 1);
  const excess = (x: number) => {
    let sum = atZero;
    for (let terms = 1, chance = atZero * rate; terms < rate || chance > 1e-12; chance *= rate / ++terms) {
      const below = gammaCdf(x, terms * shape);
      if (below < 1e-12) break;
      sum += chance * below;
    }
    return sum - probability;
  };
  return (mean / (rate * shape)) * positiveRoot(excess, Math.max(rate, 1) * shape);
}

/** The log density at y > 0, for 1 < power < 2, of the Tweedie distribution whose mean is y (Dunn and Smyth's series). */
export function compoundLogPeak(y: number, dispersion: number, power: number): number {
  const rate = y ** (2 - power) / (dispersion * (2 - power));
  const shape = (2 - power) / (power - 1);
  // The series cancels here, and the saddlepoint form is as close as it would come.
  if (rate * Math.min(shape, 1) > 1e6) return -0.5 * (Math.log(2 * Math.PI * dispersion) + power * Math.log(y));
  const slope = Math.log(rate) + shape * Math.log(rate * shape);
  const logTerm = (terms: number) => terms * slope - gammaln(terms + 1) - gammaln(terms * shape);
  const mode = Math.max(1, Math.round(rate));
  const top = Math.max(logTerm(mode), logTerm(mode + 1));
  // The terms trace a bell, and two samples a standard deviation give its area to rounding.
  const stride = Math.max(1, Math.floor(Math.sqrt(rate * (power - 1)) / 2));
  let sum = 0;
  for (const step of [stride, -stride]) {
    for (let terms = step > 0 ? mode : mode + step; terms >= 1; terms += step) {
      const term = Math.exp(logTerm(terms) - top);
      sum += term;
      if (terms !== mode && !(term > 1e-17)) break;
    }
  }
  return top + Math.log((stride * sum) / y) - rate * (1 + shape);
}
