import { StepHistory } from '../linalg/quasi-newton.ts';
import { clamp, dot, largest, plusScaled } from '../support/vector.ts';

export interface Point {
  coefficients: Float64Array;
  deviance: number;
  /** The deviance plus the penalty. */
  objective: number;
  /** −½ the objective's gradient. */
  descent: Float64Array;
  /** It was evaluated on float32 basis values. */
  coarse?: boolean;
}

/** What the fitting loop asks of a model. */
export interface Landscape {
  evaluate(coefficients: Float64Array): Promise<Point>;
  penaltyOf(coefficients: Float64Array): number;
  /** The product with the inverse of the curvature as last taken. */
  precondition(descent: Float64Array): Float64Array;
  /** That curvature leaves out part of the true one, so its steps can be far too long. */
  rescaled: boolean;
  /**
   * May take the curvature anew. `promise` is the share of the objective that the last step expected to gain, and
   * `contraction` its ratio to the step's before. Gives the reweighted least-squares solution if it has the exact one.
   */
  review(point: Point, progress: { promise: number; contraction: number }): Promise<Float64Array | undefined>;
  /** The objective is quadratic, and the curvature only approximate. */
  conjugate: boolean;
  /** Stop when a step would gain less than this share of the objective. With 0, stop when the coefficients settle. */
  tolerance: number;
  /** The coefficients have settled when the steps to come would move them by less than this share of the largest. */
  settled: number;
  mostSteps: number;
  /** The size of the objective for a poor fit. With 0, it is known to have a minimum. */
  magnitude: number;
}

/** What a descent has learned, which one on a like objective can go on from. */
export interface Trail {
  history: StepHistory;
  /** The share of the objective that the last step expected to gain. */
  promise: number;
  /** Its ratio to the step's before, once that is known. */
  contraction?: number;
}

export const newTrail = (promise = Infinity): Trail => ({ history: new StepHistory(40), promise });

export interface Outcome {
  point: Point;
  converged: boolean;
  unbounded?: boolean;
}

/** Changes of the objective below this share are rounding. */
const ROUNDING = 1e-13;
const MOST_HALVINGS = 40;
/** A fit that can get no further has converged if a step would gain less than this share of the objective. */
const NEGLIGIBLE = 1e-7;
/** The objective is never negative, so a step that expects to gain more than this share of it is too long. */
const MOST_PROMISE = 0.7;
/** After a step that expects to gain this share, earlier ones no longer show the curvature. */
const FAR = 0.03;
/** The steps to wait before taking slow progress for a fact. */
const PATIENCE = 10;
/** Long steps that gain less than this share of the objective's magnitude lead to no minimum. */
const SPENT = 1e-13;

/**
 * The one fitting loop. With fresh curvature a step is reweighted least squares. With stale or sampled curvature it is
 * a quasi-Newton step, and on a quadratic, where the line search is exact, that is preconditioned conjugate gradients.
 */
export async function descend(landscape: Landscape, start: Point, trail = newTrail()): Promise<Outcome> {
  const { history } = trail;
  let point = start;
  let previous: Float64Array | undefined;
  let [crawling, length] = [false, 1];
  let least = { share: Infinity, step: 0 };
  for (let step = 0; step < landscape.mostSteps; step++) {
    let { promise, contraction = Infinity } = trail;
    const target = await landscape.review(point, { promise, contraction });
    // Under most links the expected information is not the true curvature, and its steps may close in slowly.
    // What the recent steps have shown corrects that, unless they were cut short, as at the edge of the mean's range.
    crawling &&= length >= 0.5;
    crawling ||= length >= 0.5 && step > PATIENCE && promise < 1e-4 && contraction > 0.01;
    if (target && !crawling) history.clear();
    const direction =
      target && !crawling
        ? plusScaled(target, -1, point.coefficients)
        : history.direction(point.descent, landscape.precondition, landscape.rescaled);
    const gain = dot(direction, point.descent);
    const share = gain / Math.max(point.objective, ROUNDING ** 2 * start.objective) || 0;
    // A first step also spans the gap between the two objectives, so it does not show how fast steps shrink.
    contraction = (step === 0 && trail.contraction) || share / promise;
    Object.assign(trail, { promise: share, contraction });

    // Where steps shrink fast, the next one would be that much shorter again.
    const following = largest(direction) * clamp(5 * Math.sqrt(contraction) || 1, 0.001, 1);
    const settled = following <= landscape.settled * largest(point.coefficients);
    if (settled || (landscape.conjugate && share <= landscape.tolerance)) {
      return { point: onQuadratic(landscape, point, direction, 1, point.objective - gain), converged: true };
    }
    if (previous && gain < SPENT * landscape.magnitude && marchesOn(previous, direction, point.coefficients)) {
      return { point, converged: false, unbounded: true };
    }
    previous = direction;
    if (share < least.share) least = { share, step };
    // Rounding in an ill-conditioned basis keeps the steps from shrinking further.
    const stalled = share < NEGLIGIBLE && step > least.step + PATIENCE;
    const atFloor = stalled || (share < ROUNDING ** 1.3 && contraction > 0.9);
    if (share <= landscape.tolerance || atFloor) return { point, converged: true };

    const longest = landscape.rescaled ? Math.min(1, MOST_PROMISE / share) : 1;
    const next = await lineSearch(landscape, point, direction, gain, longest);
    if (landscape.rescaled && share > FAR) history.clear();
    length = next?.length ?? 0;
    if (!next && crawling && target) continue;
    if (!next) return { point, converged: share < NEGLIGIBLE || gain < SPENT * landscape.magnitude };
    history.add(plusScaled(next.coefficients, -1, point.coefficients), plusScaled(point.descent, -1, next.descent));
    point = next;
  }
  return { point, converged: false };
}

/** Whether a step is long, and goes on as far as the one before and the same way. Near a minimum, steps shrink. */
function marchesOn(previous: Float64Array, step: Float64Array, coefficients: Float64Array): boolean {
  const [before, now] = [dot(previous, previous), dot(step, step)];
  const aligned = dot(previous, step) > 0.9 * Math.sqrt(before * now);
  return aligned && now > 0.5 * before && largest(step) > 1e-3 * largest(coefficients);
}

/** The point `length` along a direction, whose objective is known without a pass. Its gradient is not updated. */
function onQuadratic(
  landscape: Landscape,
  from: Point,
  direction: Float64Array,
  length: number,
  objective: number,
): Point {
  const coefficients = plusScaled(from.coefficients, length, direction);
  const deviance = Math.max(0, objective - landscape.penaltyOf(coefficients));
  return { ...from, coefficients, objective: Math.max(0, objective), deviance };
}

async function lineSearch(landscape: Landscape, from: Point, direction: Float64Array, gain: number, longest: number) {
  for (let length = longest, halvings = 0; halvings < MOST_HALVINGS; length /= 2, halvings++) {
    const trial = await landscape.evaluate(plusScaled(from.coefficients, length, direction));
    const bend = gain - dot(direction, trial.descent);
    if (landscape.conjugate && bend > 0) {
      // The gradient of a quadratic is linear, so the lowest point on the line costs no further pass.
      const best = gain / bend;
      const lowest = onQuadratic(landscape, from, direction, best, trial.objective - (1 - best) ** 2 * bend);
      const descent = plusScaled(from.descent, best, plusScaled(trial.descent, -1, from.descent));
      return { ...lowest, descent, length: best };
    }
    if (trial.objective <= from.objective * (1 + ROUNDING) - 1e-4 * length * gain) return { ...trial, length };
    if (length * gain < 1e3 * ROUNDING * Math.max(from.objective, 1e-3 * landscape.magnitude)) {
      // The objective is too coarse to judge so small a step, but the gradient is not.
      return Math.abs(gain - bend) < gain && Number.isFinite(trial.objective) ? { ...trial, length } : undefined;
    }
  }
  return undefined;
}
