import { positiveRoot } from './distributions.ts';

const LEAST_THETA = 1e-6;
/** The cap on θ over the largest mean: the variance is then the Poisson's to six digits. */
const POISSON_RATIO = 1e6;

/** ψ(x) − ln x, which keeps its digits for large x. */
function digammaLessLog(x: number): number {
  let sum = 0;
  let shifted = x;
  for (; shifted < 10; shifted++) sum -= 1 / shifted;
  const square = 1 / (shifted * shifted);
  const series = square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square * (1 / 240 - square / 132))));
  return sum - 0.5 / shifted - series + (shifted === x ? 0 : Math.log(shifted / x));
}

/**
 * The negative binomial's θ of greatest likelihood for given means. Counts with no overdispersion get a θ so large
 * that they are Poisson. With several outputs, `weights` has one entry a row.
 */
export function estimateTheta(counts: Float64Array, means: Float64Array, weights: Float64Array | undefined): number {
  const outputs = weights ? counts.length / weights.length : 1;
  const weightAt = (i: number) => (weights ? weights[Math.floor(i / outputs)] : 1);

  let largest = 1;
  let excess = 0;
  let squares = 0;
  for (let i = 0; i < counts.length; i++) {
    const weight = weightAt(i);
    if (weight === 0) continue;
    largest = Math.max(largest, means[i]);
    excess += weight * ((counts[i] - means[i]) ** 2 - counts[i]);
    squares += weight * means[i] ** 2;
  }
  const cap = POISSON_RATIO * largest;

  const fall = (theta: number) => {
    // The root finder only needs a sign out here.
    if (theta < LEAST_THETA || theta > cap) return theta > cap ? 1 : -1;
    const atTheta = digammaLessLog(theta);
    let slope = 0;
    for (let i = 0; i < counts.length; i++) {
      const weight = weightAt(i);
      if (weight === 0) continue;
      const change = (counts[i] - means[i]) / (theta + means[i]);
      const logRatio = change > -0.5 ? Math.log1p(change) : Math.log((theta + counts[i]) / (theta + means[i]));
      slope += weight * (logRatio - change + (counts[i] === 0 ? 0 : digammaLessLog(theta + counts[i]) - atTheta));
    }
    return -slope * theta;
  };

  // The excess is the likelihood's slope in 1/θ at the Poisson limit.
  if (!(excess > 0)) return cap;
  return Math.max(
    LEAST_THETA,
    Math.min(cap, positiveRoot(fall, Math.max(LEAST_THETA, Math.min(cap, squares / excess)))),
  );
}
