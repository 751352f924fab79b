import type { Rows } from '../data/dataset.ts';
import type { Job } from '../engine/job.ts';
import type { Matrix } from '../support/matrix.ts';
import { plusScaled } from '../support/vector.ts';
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
  factorCoarsely?(lambda: number): Promise<unknown>;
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
export const CLOSE = 1e-4;
/** Steps that shrink more slowly than this call for fresh curvature. */
const SLOW = 0.15;
/** Steps on a sample's curvature that shrink more slowly than this are all but wasted. */
const CRAWLING = 0.4;

/** The rows on whose curvature a fit starts, or nothing if it takes all. */
export const earlyRows = (systems: Curvature) => (systems.breadth <= FEW_FEATURES ? undefined : systems.sampledRows);

/**
 * Decides when the fitting loop takes the curvature, which costs rows × features², and on which rows. A large fit
 * gets close on a sample's curvature, takes that of all rows once, and finishes on cheap passes.
 */
export function reviewer(
  job: Job,
  { data, response, penalty, rough }: Problem,
  systems: Curvature,
  lambda: number,
  moveTo: (point: Point) => void,
): { review: Landscape['review']; finish(point: Point): Promise<void> } {
  const cheap = systems.breadth <= FEW_FEATURES;
  let taken = { step: -1, promise: Infinity, whole: false };
  let [step, crawled] = [-1, 0];
  // About twice as many passes as the curvature of all rows costs.
  const patience = 2 + systems.breadth / (penalty === 'kernel' ? 25 : 100);
  /** Gives where a Newton step leads. */
  const takeWhole = async (point: Point, coarse: boolean) => {
    moveTo(point);
    if (coarse && !cheap && (await systems.factorCoarsely?.(lambda))) {
      // The gradient that came with coarse products is coarse too.
      return plusScaled(point.coefficients, 1, systems.solve(point.descent));
    }
    await systems.factor(lambda);
    return systems.target(point);
  };
  return {
    async review(point, { promise, contraction }) {
      step++;
      if (!rough) job.advance(Math.log(promise) / Math.log(systems.iterative ? 1e-9 : 1e-18) || 0);
      if (response.linear && (step > 0 || !systems.iterative)) return undefined;
      // A sample misses the few rows that carry the curvature, if events are rare or classes all but separate.
      if (systems.exact && contraction > CRAWLING && contraction < Infinity) crawled++;
      const outgrown = (promise < CLOSE || crawled > patience) && !systems.iterative;
      const sampledRows = outgrown ? undefined : earlyRows(systems);
      // Curvature that can never be exact gains less from being fresh, so it is taken at growing intervals.
      const approximate = !systems.exact || sampledRows !== undefined;
      // The first step on fresh curvature gains more than the old one promised, which is no sign of slowness.
      const untried = step === taken.step + 1 && taken.promise < CLOSE;
      const stale = approximate
        ? step > 2 * taken.step + Number(!systems.exact) && taken.promise > CLOSE
        : cheap || systems.method !== 'cholesky' || (contraction > SLOW && promise > 1e-12 && !untried);
      const due = step === 0 || stale || (!taken.whole && !sampledRows) || (promise < CLOSE && taken.promise > 0.01);
      if (!due) return undefined;
      // If curvature from close by was not good enough, its coarseness may be why.
      const coarse = taken.promise > CLOSE && promise > 1e-16;
      taken = { step, promise, whole: !sampledRows };
      if (!sampledRows) {
        const target = await takeWhole(point, coarse);
        return approximate ? undefined : target;
      }
      moveTo(point);
      await systems.factorSample?.(lambda, sampledRows);
      return undefined;
    },
    async finish(point) {
      if (response.linear || systems.iterative) return;
      const exact = !rough && systems.exact && (lambda === 0 || data.count <= EXACT_ROWS);
      if (!taken.whole || taken.promise > (exact ? 1e-16 : 0.01)) await takeWhole(point, !exact);
    },
  };
}
