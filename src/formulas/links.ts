import { normalCdf, normalQuantile } from './distributions.ts';

/**
 * How the mean μ follows from the linear predictor η. The logarithms and rates keep their digits where μ itself
 * rounds to 0 or 1.
 */
export interface Link {
  /** The open interval of means that the link can reach. */
  readonly range: readonly [number, number];
  predictor(mean: number): number;
  mean(eta: number): number;
  /** dμ/dη. */
  slope(eta: number): number;
  /** ln μ, and NaN where η gives no positive mean. */
  logMean(eta: number): number;
  /** ln(1 − μ), and NaN where η gives no mean below 1. */
  logComplement(eta: number): number;
  /** (dμ/dη) / μ. */
  meanRate(eta: number): number;
  /** (dμ/dη) / (1 − μ). */
  complementRate(eta: number): number;
}

export const LINK_NAMES = ['identity', 'log', 'exp', 'logit', 'probit', 'cloglog', 'inverse', 'sqrt'] as const;
export type LinkName = (typeof LINK_NAMES)[number];

const LOG_ROOT_TWO_PI = 0.5 * Math.log(2 * Math.PI);
/** Below this the normal distribution function nears underflow, and its asymptotic series is exact to rounding. */
const NORMAL_TAIL = -35;

const logOfPositive = (x: number) => (x > 0 ? Math.log(x) : Number.NaN);
const logistic = (x: number) => 1 / (1 + Math.exp(-x));
const logLogistic = (x: number) => Math.min(x, 0) - Math.log1p(Math.exp(-Math.abs(x)));
const normalDensity = (x: number) => Math.exp(-0.5 * x * x - LOG_ROOT_TWO_PI);

/** ln(1 − eˣ). */
function logOneMinusExp(x: number): number {
  return x < -Math.LN2 ? Math.log1p(-Math.exp(x)) : logOfPositive(-Math.expm1(x));
}

/** The normal density over the normal distribution function. */
function normalRate(x: number): number {
  if (x > NORMAL_TAIL) return normalDensity(x) / normalCdf(x);
  let series = 1;
  for (let odd = 13; odd > 0; odd -= 2) series = 1 - (odd * series) / (x * x);
  return -x / series;
}

function logNormalCdf(x: number): number {
  if (x > 0) return Math.log1p(-normalCdf(-x));
  return x > NORMAL_TAIL ? Math.log(normalCdf(x)) : -0.5 * x * x - LOG_ROOT_TWO_PI - Math.log(normalRate(x));
}

/** Completes a link whose mean needs no special care in the tails. */
function plainLink(link: Pick<Link, 'range' | 'predictor' | 'mean' | 'slope'>): Link {
  const { mean, slope } = link;
  return {
    ...link,
    logMean: (eta) => (eta > 0 ? logOfPositive(mean(eta)) : Number.NaN),
    logComplement: (eta) => (mean(eta) < 1 ? Math.log1p(-mean(eta)) : Number.NaN),
    meanRate: (eta) => slope(eta) / mean(eta),
    complementRate: (eta) => slope(eta) / (1 - mean(eta)),
  };
}

export const LINKS: Record<LinkName, Link> = {
  identity: plainLink({
    range: [-Infinity, Infinity],
    predictor: (mean) => mean,
    mean: (eta) => eta,
    slope: () => 1,
  }),
  log: {
    range: [0, Infinity],
    predictor: Math.log,
    mean: Math.exp,
    slope: Math.exp,
    logMean: (eta) => eta,
    logComplement: logOneMinusExp,
    meanRate: () => 1,
    complementRate: (eta) => 1 / Math.expm1(-eta),
  },
  exp: plainLink({
    // Past these means η = e^μ leaves the floating-point range.
    range: [-700, 700],
    predictor: Math.exp,
    mean: Math.log,
    slope: (eta) => 1 / eta,
  }),
  logit: {
    range: [0, 1],
    predictor: (mean) => Math.log(mean / (1 - mean)),
    mean: logistic,
    slope: (eta) => logistic(eta) * logistic(-eta),
    logMean: logLogistic,
    logComplement: (eta) => logLogistic(-eta),
    meanRate: (eta) => logistic(-eta),
    complementRate: logistic,
  },
  probit: {
    range: [0, 1],
    predictor: normalQuantile,
    mean: normalCdf,
    slope: normalDensity,
    logMean: logNormalCdf,
    logComplement: (eta) => logNormalCdf(-eta),
    meanRate: normalRate,
    complementRate: (eta) => normalRate(-eta),
  },
  cloglog: {
    range: [0, 1],
    predictor: (mean) => Math.log(-Math.log1p(-mean)),
    mean: (eta) => -Math.expm1(-Math.exp(eta)),
    slope: (eta) => Math.exp(eta - Math.exp(eta)),
    // Below −40 the mean is e^η to rounding; above 40 it is 1.
    logMean: (eta) => (eta < -40 ? eta : logOneMinusExp(-Math.exp(eta))),
    logComplement: (eta) => -Math.exp(eta),
    meanRate: (eta) => {
      const hazard = Math.exp(Math.max(-40, Math.min(40, eta)));
      return hazard / Math.expm1(hazard);
    },
    complementRate: (eta) => Math.exp(Math.min(eta, 709)),
  },
  inverse: plainLink({
    range: [-Infinity, Infinity],
    predictor: (mean) => 1 / mean,
    mean: (eta) => 1 / eta,
    slope: (eta) => -1 / (eta * eta),
  }),
  sqrt: plainLink({
    range: [0, Infinity],
    predictor: Math.sqrt,
    mean: (eta) => eta * eta,
    slope: (eta) => 2 * eta,
  }),
};
