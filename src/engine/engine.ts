import type { KernelName } from '../formulas/kernels.ts';
import type { Matrix } from '../support/matrix.ts';

/** A handle to a row-major float64 matrix in an engine's memory. `address` and `stride` count elements. */
export interface Block {
  readonly address: number;
  readonly rows: number;
  readonly columns: number;
  readonly stride: number;
}

/** Radial functions φ(distance(x, centers[j]) / widths[j]). */
export interface RadialBasis {
  kernel: KernelName;
  alpha: number;
  manhattan: boolean;
  centers: Matrix;
  widths: Float64Array;
}

/** One of the centers' dimensions as (a point's coordinate − shift) · factor. */
export interface Scaling {
  coordinate: number;
  shift: number;
  factor: number;
}

/** A radial basis in an engine's memory. Points are rows. */
export interface LoadedBasis {
  /** out[i][j] = φ(z) for point i and center j. With `lower`, entries above the diagonal may be left as they are. */
  values(points: Matrix, out: Block, lower?: boolean): void;
  /** out[i][j] = dφ / d(z²), and 0 where the point is on the center. */
  slopes(points: Matrix, out: Block): void;
  /** out[i][k] = Σⱼ weights[k][j] φ(z), without storing the basis values. */
  combine(points: Matrix, weights: Block, out: Float64Array): void;
  /** For each point, the first center with the least z², and that z². */
  nearest(points: Matrix): { index: Int32Array; squared: Float64Array };
}

export interface ProductOptions {
  transposeA?: boolean;
  transposeB?: boolean;
  /** Multiplies the product. Defaults to 1. */
  scale?: number;
  /** Adds to `c` instead of replacing it. */
  accumulate?: boolean;
  /** Only the lower triangle of the square `c` is needed. What lies above it is left undefined. */
  lower?: boolean;
  /**
   * For the lower triangle of aᵀa only: where that is faster, `a` may first be rounded to about four digits of each
   * column's spread. The errors average out over many rows, so the result serves as a preconditioner.
   */
  coarse?: boolean;
}

/** How much work suits one call on this engine. */
export interface Granularity {
  /** The largest order for `cholesky`. */
  cholesky: number;
  /** The largest order for `solveTriangular`. */
  triangle: number;
  /** The entries in one block of a pass. */
  blockEntries: number;
  /** The floating-point operations between two visits to the event loop. */
  stepFlops: number;
  /** With more basis functions than this, iterating is cheaper than forming HᵀH over many rows. */
  denseLimit: number;
  /** How many times faster a coarse product is. Absent where it is the same as any other. */
  coarseGain?: number;
  /** The most bytes that the engine can hold. */
  memory: number;
}

/**
 * Block operations, wherever they run. Calls take effect in their order, and their results do not depend on the
 * number of threads. One engine serves one job; its blocks are freed in the reverse order of their allocation.
 */
export interface Engine {
  readonly granularity: Granularity;

  /** A block of zeros. Throws `too-large` if it does not fit. */
  allocate(rows: number, columns: number): Block;
  /**
   * Points are in the centers' own coordinates, unless `axes` say how to scale them into those. With `coarse`, the
   * basis's `values` may be computed in float32.
   */
  loadBasis(basis: RadialBasis, axes?: readonly Scaling[], coarse?: boolean): LoadedBasis;
  /** `release(mark())` frees all that was allocated or loaded in between. */
  mark(): number;
  release(mark: number): void;
  close(): void;

  /** Makes the calls, and does `aside`, which may not use the engine, while they run. Absent where calls only queue. */
  overlap?(calls: () => void, aside: () => void): void;

  /** Fills the block from dense row-major values. */
  write(block: Block, values: Float64Array): void;
  /** The block's dense row-major values, in `values` if that is given. */
  read(block: Block, values?: Float64Array): Float64Array;
  clear(block: Block): void;
  copy(from: Block, to: Block, transpose?: boolean): void;

  /** c = a · b. `c` overlaps neither. */
  multiply(a: Block, b: Block, c: Block, options?: ProductOptions): void;
  /** target[i][j] *= factors[i][j]. The two may be the same block. */
  multiplyEntries(target: Block, factors: Block): void;
  scaleRows(block: Block, factors: Float64Array): void;
  /** Each row's sum of squares. */
  rowSquares(block: Block): Float64Array;

  /** Replaces the lower triangle by its Cholesky factor. False if it is not positive definite. */
  cholesky(block: Block): boolean;
  /** Replaces each row r of `rows` by L⁻¹r, or by L⁻ᵀr. Reads only the lower triangle of `lower`. */
  solveTriangular(lower: Block, rows: Block, transpose: boolean): void;
}

/** A rectangle inside a block, sharing its memory. */
export function part(block: Block, row: number, rows: number, column = 0, columns = block.columns - column): Block {
  return { address: block.address + row * block.stride + column, rows, columns, stride: block.stride };
}

/** The diagonal as one column, sharing the block's memory. */
export function diagonal({ address, rows, stride }: Block): Block {
  return { address, rows, columns: 1, stride: stride + 1 };
}

export function upload(engine: Engine, { data, rows, columns }: Matrix): Block {
  const block = engine.allocate(rows, columns);
  engine.write(block, data);
  return block;
}

export function download(engine: Engine, block: Block): Matrix {
  return { data: engine.read(block), rows: block.rows, columns: block.columns };
}

export function overlap(engine: Engine, calls: () => void, aside: () => void): void {
  if (engine.overlap) engine.overlap(calls, aside);
  else for (const work of [calls, aside]) work();
}

/** Gives a block with the rows asked for, reusing the last one when that is large enough. */
export function rowBuffer(engine: Engine, columns: number): (rows: number) => Block {
  let block: Block | undefined;
  return (rows) => {
    if (!block || block.rows < rows) block = engine.allocate(Math.max(rows, 2 * (block?.rows ?? 0)), columns);
    return part(block, 0, rows);
  };
}
