import { KERNELS, type KernelName } from '../formulas/kernels.ts';
import { OPERATION } from './binary.generated.ts';
import type { CpuEngine } from './cpu.ts';
import { formulaIndex } from './cpu-basis.ts';
import { type Block, part } from './engine.ts';
import { SPLINE_TASKS } from './layout.ts';

/** Rows are worked on in whole registers, which may reach this far past their end. */
const SLACK = 10;
/** With more, a blocked factorization is the quicker. These also keep a few rows within a thread's scratch memory. */
const MOST = { points: 600, outputs: 64 };

export interface SplineShape {
  kernel: KernelName;
  alpha: number;
  width: number;
  dimensions: number;
  terms: number;
  outputs: number;
}

/** One spline in a batch. Each row has an entry for each point, and the first points are the anchors. */
export interface SplineRecord {
  points: Block;
  /** For each anchor, the polynomial that is 1 there and 0 at the others. */
  cardinals: Block;
  nuggets: Block;
  /** Solving leaves in them what the kernel and the nuggets do not explain. */
  values: Block;
  weights: Block;
}

export const suitsBatch = ({ terms, outputs }: SplineShape, count: number) =>
  count > terms && count <= MOST.points && outputs <= MOST.outputs;

/**
 * Small Euclidean splines that are solved together, since one alone is too small to share among threads. It holds
 * engine memory until the caller releases it.
 */
export class SplineBatch {
  readonly #engine: CpuEngine;
  readonly #shape: SplineShape;
  readonly #counts: number;
  readonly #most: number;
  readonly #size: number;
  readonly #recordRows: number;
  readonly #records: Block;

  /** A spline whose count of points is 0 is passed over. */
  constructor(engine: CpuEngine, shape: SplineShape, counts: number[]) {
    this.#engine = engine;
    this.#shape = shape;
    this.#size = counts.length;
    this.#most = Math.max(...counts);
    this.#recordRows = shape.dimensions + shape.terms + 1 + 2 * shape.outputs;
    // An odd number of cache lines a row spreads a column over all the cache's sets.
    const columns = 8 * (Math.ceil((this.#most + shape.outputs + SLACK) / 8) | 1);
    this.#records = engine.allocate(counts.length * this.#recordRows, columns);
    this.#counts = engine.reserve(counts.length);
    engine.heap.set(counts, this.#counts);
  }

  record(index: number): SplineRecord {
    const { dimensions, terms, outputs } = this.#shape;
    let row = index * this.#recordRows;
    const next = (rows: number) => {
      row += rows;
      return part(this.#records, row - rows, rows);
    };
    return {
      points: next(dimensions),
      cardinals: next(terms),
      nuggets: next(1),
      values: next(outputs),
      weights: next(outputs),
    };
  }

  skip(index: number): void {
    this.#engine.heap[this.#counts + index] = 0;
  }

  /** False for a spline that was passed over, or that rounding made indefinite. */
  isSolved(index: number): boolean {
    return this.#engine.heap[this.#counts + index] > 0;
  }

  solve(): void {
    const { kernel, alpha, width, dimensions, terms, outputs } = this.#shape;
    const { address, stride } = this.#records;
    const matrixEntries = (this.#most + terms) * stride;
    const work = this.#engine.reserve(2 * SPLINE_TASKS * matrixEntries);
    this.#engine.run(OPERATION.solveSplines, SPLINE_TASKS, this.#size * this.#most ** 3, [
      ...[8 * stride, dimensions, terms, outputs, formulaIndex(kernel, 'value')],
      ...[alpha * alpha, 1 / width ** 2, KERNELS[kernel].sign ?? 1],
      ...[8 * this.#counts, this.#size, 8 * address, 8 * this.#recordRows * stride, 8 * work, 8 * matrixEntries],
    ]);
  }
}
