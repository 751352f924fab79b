import type { Dataset } from '../data/dataset.ts';
import type { Encoding } from './encoding.ts';

/** One numeric column that a model sees. A category becomes several. */
export interface InputColumn {
  /** Such as `x1`, `age` or `sex=F`. */
  name: string;
  /** The index of the caller's column that it comes from. */
  feature: number;
  /** `value` is the caller's number or time, unchanged. `indicator` is 0 or 1. `derived` is any other summary. */
  kind: 'value' | 'indicator' | 'derived';
  /** The level of its category that linear and polynomial bases leave out. */
  reference?: boolean;
}

/** The caller's column of which a coordinate marks one level, if it does. */
export function categoryOf(columns: readonly InputColumn[], coordinate: number): number | undefined {
  return columns[coordinate]?.kind === 'indicator' ? columns[coordinate].feature : undefined;
}

/** The options that say what each column of the input is for. */
export interface Roles {
  target?: string | readonly string[];
  features?: readonly string[];
  categorical?: readonly string[];
  weights?: string | ArrayLike<number>;
  offset?: string | ArrayLike<number>;
  exposure?: string | ArrayLike<number>;
  groups?: string | ArrayLike<number | string>;
  family?: string;
  positive?: Label;
}

export type Label = string | number | boolean;

/** The caller's data, checked and turned into numbers. */
export interface Training {
  /** Without the rows that have no target or a weight of 0. Two labels give one 0/1 output; more give one each. */
  data: Dataset;
  encoding: Encoding;
  /** What was left out or filled in, each with its count. */
  warnings: string[];
  /** Frees any scratch storage. */
  close(): Promise<void>;
}
