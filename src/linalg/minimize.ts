import { clamp, dot, largest, plusScaled } from '../support/vector.ts';
import { StepHistory } from './quasi-newton.ts';

/** A function's value and gradient. The value is infinite where the function is undefined. */
export interface Slope {
  value: number;
  gradient?: Float64Array;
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

/** L-BFGS with backtracking. Gives the best point that it met. `evaluate` may leave out a gradient that is not `wanted`. */
export async function minimize(
  evaluate: (point: Float64Array, wanted: (value: number) => boolean) => Promise<Slope>,
  start: Float64Array,
  { evaluations, tolerance, longestStep, afterStep }: MinimizeOptions,
): Promise<{ point: Float64Array; value: number }> {
  const history = new StepHistory(20);
  let [point, left, stalls] = [start, evaluations - 1, 0];
  let here = await evaluate(point, () => left > 0);
  while (left > 0 && stalls < 2 && here.gradient && Number.isFinite(here.value)) {
    const { value, gradient } = here;
    const direction = history.direction(gradient.map((slope) => -slope));
    const rate = dot(direction, gradient);
    if (!(rate < 0)) break;
    let length = Math.min(1, (history.empty ? longestStep / 2 : longestStep) / largest(direction));
    const gains = (reached: number) => reached - value <= 1e-4 * length * rate;
    const stallsAt = (reached: number) => (value - reached < tolerance ? stalls + 1 : 0);
    while (left-- > 0) {
      const next = plusScaled(point, length, direction);
      const there = await evaluate(next, (reached) => left > 0 && gains(reached) && stallsAt(reached) < 2);
      if (gains(there.value)) {
        if (there.gradient) history.add(plusScaled(next, -1, point), plusScaled(there.gradient, -1, gradient));
        [point, here, stalls] = [next, there, stallsAt(there.value)];
        if (await afterStep?.(point)) left = 0;
        break;
      }
      if (-length * rate < tolerance / 10) left = 0;
      length *= clamp((-length * rate) / (2 * (there.value - value - length * rate)) || 0, 0.15, 0.5);
    }
  }
  return { point, value: here.value };
}
