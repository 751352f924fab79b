import betainc from '@stdlib/math-base-special-betainc';
import erfc from '@stdlib/math-base-special-erfc';
import gammainc from '@stdlib/math-base-special-gammainc';
import quantileOfNormal from '@stdlib/stats-base-dists-normal-quantile';

/** Above this shape a gamma variable's cube root is normal to 1e-7, and the exact series is slow. */
const NEARLY_NORMAL_SHAPE = 1e5;
/** Above this many degrees of freedom Student's distribution is normal to 1e-10. */
const NEARLY_NORMAL_FREEDOM = 1e12;

export function normalCdf(x: number): number {
  return 0.5 * erfc(-x * Math.SQRT1_2);
}

export function normalQuantile(probability: number): number {
  return quantileOfNormal(probability, 0, 1);
}

/** The chance of a t statistic at least this far from 0. Infinite degrees of freedom give the normal test. */
export function twoSidedP(statistic: number, degreesOfFreedom: number): number {
  if (degreesOfFreedom > NEARLY_NORMAL_FREEDOM) return 2 * normalCdf(-Math.abs(statistic));
  if (!(degreesOfFreedom > 0)) return Number.NaN;
  return betaCdfAtOdds(degreesOfFreedom / (statistic * statistic), degreesOfFreedom / 2, 0.5);
}

/** The latest lower and upper quantile, since intervals ask for the same two on every row. */
const latestStudent = [0, 1].map(() => ({ probability: Number.NaN, degreesOfFreedom: Number.NaN, value: Number.NaN }));

export function studentQuantile(probability: number, degreesOfFreedom: number): number {
  const normal = normalQuantile(probability);
  if (degreesOfFreedom > NEARLY_NORMAL_FREEDOM || normal === 0 || !Number.isFinite(normal)) return normal;
  if (!(degreesOfFreedom > 0)) return Number.NaN;
  const latest = latestStudent[normal < 0 ? 0 : 1];
  if (probability !== latest.probability || degreesOfFreedom !== latest.degreesOfFreedom) {
    const tails = 2 * Math.min(probability, 1 - probability);
    const distance = positiveRoot((t) => tails - twoSidedP(t, degreesOfFreedom), Math.abs(normal));
    Object.assign(latest, { probability, degreesOfFreedom, value: Math.sign(normal) * distance });
  }
  return latest.value;
}

/** The beta distribution function at odds / (1 + odds), taken from the end that rounding spares. */
export function betaCdfAtOdds(odds: number, a: number, b: number): number {
  return odds <= 1 ? betainc(odds / (1 + odds), a, b) : betainc(1 / (1 + odds), b, a, true, true);
}

/** The gamma distribution function, with scale 1. */
export function gammaCdf(x: number, shape: number): number {
  if (x <= 0) return 0;
  if (shape <= NEARLY_NORMAL_SHAPE) return gammainc(x, shape);
  return normalCdf((Math.cbrt(x / shape) - 1 + 1 / (9 * shape)) * 3 * Math.sqrt(shape));
}

/** The gamma quantile, with scale 1. */
export function gammaQuantile(probability: number, shape: number): number {
  const cubeRoot = 1 - 1 / (9 * shape) + normalQuantile(probability) / (3 * Math.sqrt(shape));
  const guess = shape * cubeRoot ** 3;
  if (shape > NEARLY_NORMAL_SHAPE) return guess;
  return positiveRoot((x) => gammaCdf(x, shape) - probability, guess > 0 ? guess : shape);
}

/**
 * Where a rising function of a positive number crosses zero; 0 or Infinity if it never does.
 * Brackets the root on a logarithmic scale, then closes in by false position with the Illinois rule.
 */
export function positiveRoot(rising: (x: number) => number, guess: number): number {
  let near = Math.log(guess);
  let atNear = rising(guess);
  let far = near;
  let atFar = atNear;
  for (let step = atNear < 0 ? 0.05 : -0.05; Math.sign(atNear) === Math.sign(atFar) && atNear !== 0; step *= 2) {
    if (Math.abs(near) > 700) return step > 0 ? Number.POSITIVE_INFINITY : 0;
    [far, atFar] = [near, atNear];
    near = Math.max(-701, Math.min(701, near + step));
    atNear = rising(Math.exp(near));
  }
  for (let round = 0; round < 200 && atNear !== 0 && Math.abs(near - far) > 1e-13; round++) {
    const next = near - (near - far) * (atNear / (atNear - atFar));
    const atNext = rising(Math.exp(next));
    if (Math.sign(atNext) === Math.sign(atNear)) atFar /= 2;
    else [far, atFar] = [near, atNear];
    [near, atNear] = [next, atNext];
  }
  return Math.exp(near);
}
