import { clamp, dot, largest, plusScaled } from '../support/vector.ts';
import { StepHistory } from './quasi-newton.ts';

/** A function's value and gradient. The value is infinite where the function is undefined. */
export interface Slope {
  value: number;
  gradient: Float64Array;
}

export interface MinimizeOptions {
  evaluations: number;
  /** Stop after two steps in a row that gain less than this. */
  tolerance: number;
  /** No parameter moves further than this in one step. */
  longestStep: number;
  /** Called after each step that gained. Return true to stop. */
  afterStep?: (point: Float64Array) => boolean | Promise<boolean>;
}

/** L-BFGS with backtracking. Gives the best point that it met. */
export async function minimize(
  evaluate: (point: Float64Array) => Promise<Slope>,
  start: Float64Array,
  { evaluations, tolerance, longestStep, afterStep }: MinimizeOptions,
): Promise<{ point: Float64Array; value: number }> {
  const history = new StepHistory(20);
  let point = start;
  let here = await evaluate(point);
  let left = evaluations - 1;
  for (let stalls = 0; left > 0 && stalls < 2 && Number.isFinite(here.value); ) {
    const direction = history.direction(here.gradient.map((slope) => -slope));
    const rate = dot(direction, here.gradient);
    if (!(rate < 0)) break;
    let length = Math.min(1, (history.empty ? longestStep / 2 : longestStep) / largest(direction));
    while (left-- > 0) {
      const next = plusScaled(point, length, direction);
      const there = await evaluate(next);
      const rise = there.value - here.value;
      if (rise <= 1e-4 * length * rate) {
        history.add(plusScaled(next, -1, point), plusScaled(there.gradient, -1, here.gradient));
        stalls = -rise < tolerance ? stalls + 1 : 0;
        [point, here] = [next, there];
        if (await afterStep?.(point)) left = 0;
        break;
      }
      if (-length * rate < tolerance / 10) left = 0;
      length *= clamp((-length * rate) / (2 * (rise - length * rate)) || 0, 0.15, 0.5);
    }
  }
  return { point, value: here.value };
}
