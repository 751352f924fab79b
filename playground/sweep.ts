import type { Summary } from 'rbfit';

export interface Errors {
  width: number;
  /** On the rows that were fitted, and as expected on new ones. */
  training: number;
  heldOut: number;
}

/** The errors at a range of widths, with every other setting held. Sorted by width. */
export type Sweep = Errors[];

export type Verdict = 'narrow' | 'right' | 'wide';

/** The width slider reaches this many powers of ten either way from the chosen width. */
export const WIDTH_DECADES = 1.5;
const SWEEP_STEPS = 13;
/** An error is as good as the least if it exceeds it by under these shares of the least and of a constant's. */
const SLACK = { least: 0.05, constant: 0.01 };

export const widthsAround = (middle: number) =>
  Array.from({ length: SWEEP_STEPS }, (_, i) => middle * 10 ** (WIDTH_DECADES * ((2 * i) / (SWEEP_STEPS - 1) - 1)));

export function errorsOf({ width = 1, family, deviance, rows, expectedError }: Summary): Errors {
  const training = family === 'gaussian' ? Math.sqrt(deviance / rows) : deviance / rows / 2;
  return { width, training, heldOut: expectedError?.model ?? Number.NaN };
}

export function verdictOn(summary: Summary, sweep: Sweep): Verdict {
  const { width, heldOut } = errorsOf(summary);
  const best = sweep.reduce((least, next) => (next.heldOut < least.heldOut ? next : least));
  const slack = SLACK.least * best.heldOut + SLACK.constant * (summary.expectedError?.constant ?? 0);
  if (heldOut <= best.heldOut + slack) return 'right';
  return width < best.width ? 'narrow' : 'wide';
}
