import gammaln from '@stdlib/math-base-special-gammaln';
import { square } from '../support/vector.ts';
import { normalCdf, studentQuantile } from './distributions.ts';
import { LINK_NAMES, type Link, type LinkName } from './links.ts';
import { compoundLogPeak, compoundQuantile, countQuantile, gammaQuantileOfMoments } from './skewed.ts';

export const FAMILY_NAMES = [
  'gaussian',
  'binomial',
  'multinomial',
  'poisson',
  'gamma',
  'tweedie',
  'negative-binomial',
] as const;
export type FamilyName = (typeof FAMILY_NAMES)[number];

export interface ResponseSpec {
  family: FamilyName;
  link: LinkName;
  /** Tweedie's variance is μ^power: 0, or at least 1. Defaults to 1.5. */
  power?: number;
  /** The negative binomial's variance is μ + μ²/θ. Defaults to 1. */
  theta?: number;
}

/** A quantile of a new observation, whose mean is only known to within `meanVariance`. */
export type PredictiveQuantile = (
  probability: number,
  mean: number,
  meanVariance: number,
  dispersion: number,
  degreesOfFreedom: number,
) => number;

/** A family under one link, for one observation. */
export interface Distribution {
  /** The open interval of possible means. */
  readonly range: readonly [number, number];
  rejects(y: number): string | undefined;
  variance(mean: number): number;
  /** NaN where η is out of range. */
  deviance(eta: number, y: number): number;
  /** Stores (y − μ) μ′ / V and μ′² / V at `index`. */
  linearize(eta: number, y: number, score: Float64Array, curvature: Float64Array, index: number): void;
  /** The weighted log density of y when the mean is y too. Any other mean takes off weight · deviance / (2 · dispersion). */
  saturated(y: number, weight: number, dispersion: number): number;
  readonly predictiveQuantile?: PredictiveQuantile;
}

export interface Family {
  readonly defaultLink: LinkName;
  readonly links: readonly LinkName[];
  readonly estimatesDispersion: boolean;
  /** Whether a row's outputs are shares of one whole. */
  readonly coupled: boolean;
  distribution(link: Link, spec: ResponseSpec): Distribution;
}

/** weight · logarithm, where no weight times the logarithm of 0 is 0. NaN stays NaN. */
const weighLog = (weight: number, logarithm: number) => (weight === 0 && logarithm < 0 ? 0 : weight * logarithm);
export const xLogX = (x: number) => (x === 0 || x === 1 ? 0 : x * Math.log(x));
/** (e^(power · x) − 1) / power, and its limit. */
const boxCox = (power: number, x: number) => (power === 0 ? x : Math.expm1(power * x) / power);
const raise = (logarithm: number, power: number) => (power === 0 ? 1 : Math.exp(power * logarithm));

function normal(link: Link): Distribution {
  return {
    range: [-Infinity, Infinity],
    rejects: () => undefined,
    variance: () => 1,
    deviance: (eta, y) => square(y - link.mean(eta)),
    linearize(eta, y, score, curvature, index) {
      const slope = link.slope(eta);
      score[index] = (y - link.mean(eta)) * slope;
      curvature[index] = slope * slope;
    },
    saturated: (_, weight, dispersion) => -0.5 * Math.log((2 * Math.PI * dispersion) / weight),
    predictiveQuantile: (probability, mean, meanVariance, dispersion, degreesOfFreedom) =>
      mean + studentQuantile(probability, degreesOfFreedom) * Math.sqrt(dispersion + meanVariance),
  };
}

function proportion(link: Link, { family }: ResponseSpec): Distribution {
  return {
    range: [0, 1],
    rejects: (y) => (y < 0 || y > 1 ? `a ${family} proportion must lie between 0 and 1` : undefined),
    variance: (mean) => mean * (1 - mean),
    deviance: (eta, y) =>
      2 * (xLogX(y) + xLogX(1 - y) - weighLog(y, link.logMean(eta)) - weighLog(1 - y, link.logComplement(eta))),
    linearize(eta, y, score, curvature, index) {
      const up = link.meanRate(eta);
      const down = link.complementRate(eta);
      score[index] = y * up - (1 - y) * down;
      curvature[index] = up * down;
    },
    saturated: (y, weight) =>
      y === 0 || y === 1 ? 0 : weight * (xLogX(y) + xLogX(1 - y) - gammaln(1 + y) - gammaln(2 - y)),
  };
}

/** Folds the mean's uncertainty into a positive variable by matching two moments. */
function matchMoments(
  noise: (mean: number, meanVariance: number) => number,
  quantile: (probability: number, mean: number, variance: number, dispersion: number) => number,
): PredictiveQuantile {
  return (probability, mean, meanVariance, dispersion, degreesOfFreedom) => {
    // A mean far smaller than its own error would pile the mass on zero, and narrow the interval as doubt grows.
    const center = probability > 0.5 ? Math.max(mean, Math.sqrt(meanVariance)) : mean;
    if (center <= 0) return 0;
    const variance = dispersion * noise(center, meanVariance) + meanVariance;
    if (variance === 0) return center;
    if (!Number.isFinite(variance)) return probability > 0.5 ? variance : 0;
    // An estimated dispersion widens the tails as it does for the normal.
    const widened = normalCdf(studentQuantile(probability, degreesOfFreedom));
    return quantile(Math.max(1e-10, Math.min(1 - 1e-10, widened)), center, variance, dispersion);
  };
}

/** Counts have a known dispersion, so no degrees of freedom go into it. */
function countPrediction(theta: number): PredictiveQuantile {
  const quantile = matchMoments((mean, meanVariance) => mean + (mean * mean + meanVariance) / theta, countQuantile);
  return (probability, mean, meanVariance) => quantile(probability, mean, meanVariance, 1, Infinity);
}

/** The distributions with variance μ^power, for power ≥ 1: Poisson at 1, gamma at 2, inverse Gaussian at 3. */
function powerVariance(link: Link, power: number, subject: string): Distribution {
  return {
    range: [0, Infinity],
    rejects(y) {
      if (power < 2) return y < 0 ? `${subject} cannot be negative` : undefined;
      return y <= 0 ? `${subject} must be above 0` : undefined;
    },
    variance: (mean) => mean ** power,
    deviance(eta, y) {
      if (y === 0) return (2 * raise(link.logMean(eta), 2 - power)) / (2 - power);
      const logY = Math.log(y);
      const logRatio = link.logMean(eta) - logY;
      return (
        2 * (power === 1 ? y : raise(logY, 2 - power)) * (boxCox(2 - power, logRatio) - boxCox(1 - power, logRatio))
      );
    },
    linearize(eta, y, score, curvature, index) {
      const logMean = link.logMean(eta);
      const rate = link.meanRate(eta);
      const information = raise(logMean, 2 - power);
      score[index] = rate * ((y === 0 ? 0 : y * raise(logMean, 1 - power)) - information);
      curvature[index] = rate * rate * information;
    },
    saturated(y, weight, dispersion) {
      const precision = weight / dispersion;
      if (y === 0) return 0;
      if (power === 1) return precision * (xLogX(y) - y - gammaln(y + 1));
      if (power < 2) return compoundLogPeak(y, 1 / precision, power);
      if (power === 2) return xLogX(precision) - precision - gammaln(precision) - Math.log(y);
      return power === 3 ? -0.5 * Math.log((2 * Math.PI * y ** 3) / precision) : Number.NaN;
    },
    predictiveQuantile: matchMoments(
      (mean, meanVariance) => mean ** power * (1 + meanVariance / mean / mean) ** ((power * (power - 1)) / 2),
      (probability, mean, variance, dispersion) => {
        if (power >= 2 || dispersion === 0) return gammaQuantileOfMoments(probability, mean, variance);
        if (power > 1) return compoundQuantile(probability, mean, variance, power);
        return dispersion * countQuantile(probability, mean / dispersion, variance / dispersion ** 2);
      },
    ),
  };
}

function negativeBinomial(link: Link, { theta = 1 }: ResponseSpec): Distribution {
  const logGammaOfTheta = gammaln(theta);
  return {
    range: [0, Infinity],
    rejects: (y) => (y < 0 ? 'a negative-binomial count cannot be negative' : undefined),
    variance: (mean) => mean + (mean * mean) / theta,
    deviance(eta, y) {
      const logMean = link.logMean(eta);
      const mean = Math.exp(logMean);
      const logRatio = mean > y ? Math.log1p((mean - y) / (y + theta)) : -Math.log1p((y - mean) / (mean + theta));
      return 2 * (xLogX(y) - weighLog(y, logMean) + (y + theta) * logRatio);
    },
    linearize(eta, y, score, curvature, index) {
      const mean = link.mean(eta);
      const rate = link.meanRate(eta);
      const information = 1 / (1 / mean + 1 / theta);
      score[index] = rate * (y / (1 + mean / theta) - information);
      curvature[index] = rate * rate * information;
    },
    saturated(y, weight, dispersion) {
      if (y === 0) return 0;
      const ways = gammaln(y + theta) - logGammaOfTheta - gammaln(y + 1);
      return (weight / dispersion) * (ways - y * Math.log1p(theta / y) - theta * Math.log1p(y / theta));
    },
    predictiveQuantile: countPrediction(theta),
  };
}

const POSITIVE = { defaultLink: 'log', links: ['log', 'identity', 'sqrt', 'inverse', 'exp'], coupled: false } as const;

export const FAMILIES: Record<FamilyName, Family> = {
  gaussian: {
    defaultLink: 'identity',
    links: LINK_NAMES,
    estimatesDispersion: true,
    coupled: false,
    distribution: normal,
  },
  binomial: {
    defaultLink: 'logit',
    links: ['logit', 'probit', 'cloglog', 'log', 'identity'],
    estimatesDispersion: false,
    coupled: false,
    distribution: proportion,
  },
  multinomial: {
    defaultLink: 'logit',
    links: ['logit'],
    estimatesDispersion: false,
    coupled: true,
    distribution: proportion,
  },
  poisson: {
    ...POSITIVE,
    estimatesDispersion: false,
    distribution: (link) => ({
      ...powerVariance(link, 1, 'a poisson count'),
      predictiveQuantile: countPrediction(Infinity),
    }),
  },
  gamma: {
    ...POSITIVE,
    estimatesDispersion: true,
    distribution: (link) => powerVariance(link, 2, 'a gamma value'),
  },
  tweedie: {
    ...POSITIVE,
    estimatesDispersion: true,
    distribution: (link, { power = 1.5 }) =>
      power === 0 ? normal(link) : powerVariance(link, power, `a tweedie value with power ${power}`),
  },
  'negative-binomial': {
    ...POSITIVE,
    estimatesDispersion: false,
    distribution: negativeBinomial,
  },
};
