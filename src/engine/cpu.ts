import { platform } from '#platform';
import { OPERATION } from './binary.generated.ts';
import { CpuBasis } from './cpu-basis.ts';
import { multiplyOnCpu } from './cpu-product.ts';
import type { Block, Engine, Granularity, LoadedBasis, ProductOptions, RadialBasis, Scaling } from './engine.ts';
import {
  LARGEST_TRIANGLE,
  MOST_PAGES,
  MOST_THREADS,
  MOVE_COST,
  PAGE_BYTES,
  ROTATE_COLUMNS,
  SOLVE_ROWS,
  VECTOR_ROWS,
} from './layout.ts';
import { Runtime } from './runtime.ts';

/** Below this many floating-point operations, sharing one out costs more than it saves. */
const WORTH_SHARING = 100_000;
/** Starting a thread takes as long as about this many operations. */
const WORTH_A_THREAD = 3e8;
/** From this length on, a typed array's own copy beats a loop. */
const LONG_ROW = 48;

const GRANULARITY: Granularity = {
  cholesky: 64,
  triangle: LARGEST_TRIANGLE,
  blockEntries: 2 ** 18,
  stepFlops: 1.5e9,
  denseLimit: 1400,
  coarseGain: 3.3,
  memory: MOST_PAGES * PAGE_BYTES,
};

/** The engine on Wasm SIMD and threads. It also offers the vector operations that the factorizations need. */
export class CpuEngine implements Engine {
  readonly granularity = GRANULARITY;
  readonly runtime = Runtime.acquire();
  readonly #held: number[] = [];
  readonly #threads: number;
  #work = 0;
  #aside: (() => void) | undefined;

  /** With no count of threads, it uses every core. */
  constructor(threads = 64) {
    this.#threads = Math.min(threads, MOST_THREADS);
  }

  /** All of the engine's memory, indexed by `Block.address`. Ask again after an allocation. */
  get heap(): Float64Array {
    return this.runtime.heap.numbers;
  }

  /** Like `allocate`, but with whatever was in the memory before. Gives the address. */
  reserve(count: number): number {
    const address = this.runtime.heap.take(8 * count);
    this.#held.push(address);
    return address / 8;
  }

  allocate(rows: number, columns: number): Block {
    // Rows a multiple of 2 kB apart would compete for the same few cache sets.
    const stride = columns % 256 === 0 && rows > 1 ? columns + 8 : columns;
    const block = { address: this.reserve(rows * stride), rows, columns, stride };
    this.clear(block);
    return block;
  }

  loadBasis(basis: RadialBasis, axes?: readonly Scaling[], coarse = false): LoadedBasis {
    return new CpuBasis(this, basis, axes, coarse);
  }

  mark(): number {
    return this.#held.length;
  }

  release(mark: number): void {
    while (this.#held.length > mark) this.runtime.heap.free(this.#held.pop() as number);
  }

  close(): void {
    this.release(0);
    this.runtime.letGo();
  }

  /** Runs a Wasm operation, on several threads if its `flops` pay for them. */
  run(operation: number, tasks: number, flops: number, args: readonly number[]): void {
    const shared = tasks > 1 && flops > WORTH_SHARING && this.#threads !== 1;
    if (shared && this.#work < WORTH_A_THREAD) {
      this.#work += flops;
      if (this.#work >= WORTH_A_THREAD) this.runtime.startHelpers(Math.min(this.#threads, platform.cores()) - 1);
    }
    this.runtime.run(operation, tasks, args, shared ? this.#threads - 1 : 0, shared ? this.#takeAside() : undefined);
  }

  overlap(calls: () => void, aside: () => void): void {
    this.#aside = aside;
    try {
      calls();
      this.#takeAside()?.();
    } finally {
      this.#aside = undefined;
    }
  }

  #takeAside(): (() => void) | undefined {
    const aside = this.#aside;
    this.#aside = undefined;
    return aside;
  }

  write({ address, rows, columns, stride }: Block, values: Float64Array): void {
    copyRows(values, 0, columns, this.heap, address, stride, rows, columns);
  }

  read(
    { address, rows, columns, stride }: Block,
    values: Float64Array = new Float64Array(rows * columns),
  ): Float64Array {
    copyRows(this.heap, address, stride, values, 0, columns, rows, columns);
    return values;
  }

  clear(block: Block): void {
    this.#entrywise(OPERATION.clear, block, 0, 0);
  }

  copy(from: Block, to: Block, transpose = false): void {
    this.#entrywise(transpose ? OPERATION.copyTransposed : OPERATION.copy, to, from.address, from.stride);
  }

  multiply(a: Block, b: Block, c: Block, options: ProductOptions = {}): void {
    multiplyOnCpu(this, a, b, c, options);
  }

  multiplyEntries(target: Block, factors: Block): void {
    this.#entrywise(OPERATION.multiplyEntries, target, factors.address, factors.stride);
  }

  scaleRows(block: Block, factors: Float64Array): void {
    const mark = this.mark();
    const address = this.reserve(factors.length);
    this.heap.set(factors, address);
    this.#entrywise(OPERATION.scaleRows, block, address, 1);
    this.release(mark);
  }

  rowSquares({ address, rows, columns, stride }: Block): Float64Array {
    const mark = this.mark();
    const sums = this.allocate(1, rows);
    const args = [8 * address, 8 * stride, rows, columns, 8 * address, 8 * stride, 8 * sums.address, 8, 1];
    this.run(OPERATION.dotRows, Math.ceil(rows / VECTOR_ROWS), MOVE_COST * rows * columns, args);
    const values = this.read(sums);
    this.release(mark);
    return values;
  }

  cholesky({ address, rows, stride }: Block): boolean {
    return this.runtime.exports.cholesky(8 * address, 8 * stride, rows) === 1;
  }

  solveTriangular(lower: Block, { address, rows, columns, stride }: Block, transpose: boolean): void {
    if (rows === 1) {
      this.runtime.exports.substituteOne(8 * lower.address, 8 * lower.stride, columns, 8 * address, +transpose);
      return;
    }
    const last = columns - 1;
    const [triangle, firstUnknown, step] = transpose
      ? [[8 * (lower.address + last * (lower.stride + 1)), -8, -8 * lower.stride], address + last, -8]
      : [[8 * lower.address, 8 * lower.stride, 8], address, 8];
    const args = [...triangle, columns, 8 * firstUnknown, 8 * stride, step, rows];
    this.run(OPERATION.substitute, Math.ceil(rows / SOLVE_ROWS), rows * columns * (columns + 2 * MOVE_COST), args);
  }

  dot(a: number, b: number, count: number): number {
    return this.runtime.exports.dot(8 * a, 8 * b, count);
  }

  /** y += factor · x */
  axpy(factor: number, x: number, y: number, count: number): void {
    this.runtime.exports.axpy(factor, 8 * x, 8 * y, count);
  }

  scale(factor: number, x: number, count: number): void {
    this.runtime.exports.scale(factor, 8 * x, count);
  }

  /**
   * Applies the `count` rotations at the address `rotations`: each is i, j, c, s for rows (cᵢ + sⱼ, cⱼ − sᵢ).
   * The block's width is a multiple of `ROTATE_COLUMNS`.
   */
  rotate({ address, columns, stride }: Block, rotations: number, count: number): void {
    const args = [8 * address, 8 * stride, 8 * rotations, count];
    this.run(OPERATION.rotate, columns / ROTATE_COLUMNS, 6 * count * columns, args);
  }

  /**
   * A −= vwᵀ + wvᵀ, then p = Au, for a symmetric A held in the 2 × 2 blocks on and below its diagonal.
   * An odd order is rounded up, so v, w and u then need a last entry of 0.
   */
  updateAndMultiply({ address, rows, stride }: Block, v: number, w: number, u: number, p: number): void {
    this.runtime.exports.updateAndMultiply(8 * address, 8 * stride, rows, 8 * v, 8 * w, 8 * u, 8 * p);
  }

  /** Stores Σ weight / gap and Σ weight / gap² at `out`, where gap = (pole − origin) − offset. */
  poleSums(poles: number, weights: number, count: number, origin: number, offset: number, out: number): void {
    this.runtime.exports.poleSums(8 * poles, 8 * weights, count, origin, offset, 8 * out);
  }

  #entrywise(operation: number, { address, rows, columns, stride }: Block, source: number, sourceStride: number) {
    const args = [8 * address, 8 * stride, rows, columns, 8 * source, 8 * sourceStride];
    this.run(operation, Math.ceil(rows / VECTOR_ROWS), MOVE_COST * rows * columns, args);
  }
}

function copyRows(
  from: Float64Array,
  fromStart: number,
  fromStride: number,
  to: Float64Array,
  toStart: number,
  toStride: number,
  rows: number,
  columns: number,
): void {
  const dense = fromStride === toStride && toStride === columns;
  const length = dense ? rows * columns : columns;
  for (let i = 0; i < (dense ? 1 : rows); i++) {
    const source = fromStart + i * fromStride;
    const target = toStart + i * toStride;
    if (length >= LONG_ROW) to.set(from.subarray(source, source + length), target);
    else for (let j = 0; j < length; j++) to[target + j] = from[source + j];
  }
}
