import type { Rows } from '../data/dataset.ts';
import type { Job } from '../engine/job.ts';
import type { Matrix } from '../support/matrix.ts';
import type { Landscape, Point } from './descent.ts';
import { EXACT_ROWS, type LeftOut, type Method, type Problem } from './problem.ts';

/** The objective's curvature about some coefficients, as the fitting loop and a fit's statistics use it. */
export interface Curvature {
  readonly method: Method;
  readonly iterative: boolean;
  /** Whether that of all rows gives a Newton step. */
  readonly exact: boolean;
  /** The order of the systems, with which their cost grows. */
  readonly breadth: number;
  readonly rank: number;
  /** The rows that sampled curvature would use, or nothing if that would save little. */
  readonly sampledRows?: number;
  /** Sets the coefficients, as they are and whitened. */
  moveTo(coefficients: Matrix, whitened: Float64Array): void;
  factor(lambda: number): Promise<unknown>;
  factorSample?(lambda: number, count: number): Promise<void>;
  /** Where a Newton step leads from the point at which it was factored. */
  target(point: Point): Float64Array;
  /** The product with its inverse. */
  solve(vectors: Float64Array): Float64Array;
  effectiveDof(): Promise<number>;
  leftOut(coefficients: Matrix, rows: Rows): Promise<LeftOut>;
  /** As `Solution.covarianceRoots`, for the whitened coefficients. */
  roots(): Promise<Matrix[]>;
}

/** With at most this many features, the curvature costs hardly more than the gradient. */
const FEW_FEATURES = 48;
/** A step that expects to gain less than this share of the objective is close to the solution. */
const CLOSE = 1e-4;
/** Steps that shrink more slowly than this call for fresh curvature. */
const SLOW = 0.15;

/**
 * Decides when the fitting loop takes the curvature, which costs rows × features², and on which rows. A large fit
 * gets close on a sample's curvature, takes that of all rows once, and finishes on cheap passes.
 */
export function reviewer(
  job: Job,
  { data, response, rough }: Problem,
  systems: Curvature,
  lambda: number,
  moveTo: (point: Point) => void,
): { review: Landscape['review']; finish(point: Point): Promise<void> } {
  const cheap = systems.breadth <= FEW_FEATURES;
  let taken = { step: -1, promise: Infinity, whole: false };
  const takeWhole = (point: Point) => {
    moveTo(point);
    return systems.factor(lambda);
  };
  return {
    async review(point, { step, promise, contraction }) {
      if (!rough) job.advance(Math.log(promise) / Math.log(systems.iterative ? 1e-9 : 1e-18) || 0);
      if (response.linear && (step > 0 || !systems.iterative)) return undefined;
      const sampledRows = cheap || (promise < CLOSE && !systems.iterative) ? undefined : systems.sampledRows;
      // Curvature that can never be exact gains less from being fresh, so it is taken at growing intervals.
      const approximate = !systems.exact || sampledRows !== undefined;
      // The first step on fresh curvature gains more than the old one promised, which is no sign of slowness.
      const untried = step === taken.step + 1 && taken.promise < CLOSE;
      const stale = approximate
        ? step > 2 * taken.step && taken.promise > CLOSE
        : cheap || systems.method !== 'cholesky' || (contraction > SLOW && promise > 1e-12 && !untried);
      const due = step === 0 || stale || (!taken.whole && !sampledRows) || (promise < CLOSE && taken.promise > 0.01);
      if (!due) return undefined;
      taken = { step, promise, whole: !sampledRows };
      if (sampledRows) {
        moveTo(point);
        await systems.factorSample?.(lambda, sampledRows);
      } else await takeWhole(point);
      return approximate ? undefined : systems.target(point);
    },
    async finish(point) {
      if (response.linear || systems.iterative) return;
      const exact = !rough && (lambda === 0 || data.count <= EXACT_ROWS);
      if (!taken.whole || taken.promise > (exact ? 1e-16 : 0.01)) await takeWhole(point);
    },
  };
}
