import type { Job } from '../engine/job.ts';
import { type Matrix, pickRows, rowRange } from '../support/matrix.ts';

/** Training rows as finite numbers. They may share the caller's memory, so nothing writes to them or keeps them. */
export interface Rows {
  x: Matrix;
  y: Matrix;
  /** Positive. Absent when all are 1. */
  weights?: Float64Array;
  /** Added to the linear predictor: the offset plus the logarithm of the exposure. */
  offset?: Float64Array;
  /** Equal for related rows. */
  groups?: Float64Array;
}

/** Consecutive rows, the first of which has the index `start` in the whole dataset. */
export interface RowBlock extends Rows {
  start: number;
}

export type RowBlocks = Iterable<RowBlock> | AsyncIterable<RowBlock>;

/**
 * Turns blocks of rows into a small summary. Arguments and results are plain data and typed arrays, so a pass can run
 * on each partition wherever it lies, and the results be merged in the partitions' order.
 */
export interface Pass<Args, Result> {
  name: string;
  run(blocks: RowBlocks, args: Args, job: Job): Promise<Result>;
  merge(first: Result, second: Result, job: Job): Result | Promise<Result>;
}

/** The rows of a fit: in memory, in a file or on other machines. */
export interface Dataset {
  count: number;
  /** All rows, when they are in memory. */
  rows?: Rows;
  run<Args, Result>(pass: Pass<Args, Result>, args: Args, job: Job): Promise<Result>;
}

export function inMemory(rows: Rows): Dataset {
  return { count: rows.x.rows, rows, run: (pass, args, job) => pass.run([{ ...rows, start: 0 }], args, job) };
}

export function sliceRows({ x, y, weights, offset, groups }: Rows, start: number, end: number): Rows {
  return {
    x: rowRange(x, start, end),
    y: rowRange(y, start, end),
    weights: weights?.subarray(start, end),
    offset: offset?.subarray(start, end),
    groups: groups?.subarray(start, end),
  };
}

export function selectRows({ x, y, weights, offset, groups }: Rows, indices: ArrayLike<number>): Rows {
  const pick = (data?: Float64Array) => data && pickRows({ data, rows: x.rows, columns: 1 }, indices).data;
  return {
    x: pickRows(x, indices),
    y: pickRows(y, indices),
    weights: pick(weights),
    offset: pick(offset),
    groups: pick(groups),
  };
}
