import type { Block, Engine, Granularity, LoadedBasis, ProductOptions, RadialBasis, Scaling } from '../engine.ts';
import { diagonal } from '../engine.ts';
import { intOutput } from './api.ts';
import { CudaBasis } from './basis.ts';
import { Device } from './device.ts';
import { BLOCK_PROGRAMS, WARP } from './source.ts';
import { STAGE_ENTRIES } from './staging.ts';

// cuBLAS is column-major, so it sees each block transposed, and our lower triangle as its upper one.
const UPPER = 1;
const FROM_THE_LEFT = 0;
const NOT_UNIT = 0;

/** Rows that start at multiples of this many numbers let cuBLAS use its fastest loads. */
const ALIGNMENT = 16;

/** A block as cuBLAS takes it. */
const operand = ({ address, stride }: Block) => [8 * address, Math.max(stride, 1)];

export const openCudaEngine = async () => new CudaEngine(await Device.open());

/** The engine on an NVIDIA GPU. Calls queue their work, and only those that give numbers back wait for it. */
export class CudaEngine implements Engine {
  readonly device: Device;
  readonly granularity: Granularity;
  readonly #held: number[] = [];
  #queuedFlops = 0;

  constructor(device: Device) {
    const { free, total } = device.memory();
    // By the card's size rather than by what is free, so that other work on it cannot change a result's last bits.
    const blockEntries = Math.min(2 ** 28, 2 ** Math.floor(Math.log2(total / 256)));
    this.device = device;
    this.granularity = {
      cholesky: 1024,
      triangle: 1024,
      blockEntries,
      stepFlops: 2.5e12 / device.doubleCost,
      denseLimit: 8192,
      memory: Math.max(free / 2, free - 16 * blockEntries),
    };
  }

  /** Like `allocate`, but with whatever was in the memory before. */
  reserve(rows: number, columns: number): Block {
    const stride = columns > 8 * ALIGNMENT ? ALIGNMENT * Math.ceil(columns / ALIGNMENT) : columns;
    const address = this.device.take(rows * stride);
    this.#held.push(address);
    return { address, rows, columns, stride };
  }

  allocate(rows: number, columns: number): Block {
    const block = this.reserve(rows, columns);
    this.clear(block);
    return block;
  }

  loadBasis(basis: RadialBasis, axes?: readonly Scaling[]): LoadedBasis {
    return new CudaBasis(this, basis, axes);
  }

  mark(): number {
    return this.#held.length;
  }

  release(mark: number): void {
    while (this.#held.length > mark) this.device.free(this.#held.pop() as number);
  }

  /** Runs `work`, then frees its blocks. They last until the queue has passed what uses them. */
  briefly<Result>(work: () => Result): Result {
    const mark = this.mark();
    const result = work();
    this.release(mark);
    return result;
  }

  close(): void {
    this.release(0);
    this.device.trim();
  }

  write(block: Block, values: Float64Array): void {
    this.#eachStage(block, (numbers, first, launch) => {
      numbers.set(values.subarray(first, first + numbers.length));
      launch(BLOCK_PROGRAMS.write);
    });
  }

  read(block: Block, values: Float64Array = new Float64Array(block.rows * block.columns)): Float64Array {
    this.#eachStage(block, (numbers, first, launch) => {
      launch(BLOCK_PROGRAMS.read);
      this.#finish();
      values.set(numbers, first);
    });
    return values;
  }

  clear(block: Block): void {
    this.#entrywise(BLOCK_PROGRAMS.clear, block, block);
  }

  copy(from: Block, to: Block, transpose = false): void {
    this.#entrywise(transpose ? BLOCK_PROGRAMS.copyTransposed : BLOCK_PROGRAMS.copy, to, from);
  }

  multiply(a: Block, b: Block, c: Block, options: ProductOptions = {}): void {
    const { transposeA = false, transposeB = false, scale = 1, accumulate = false, lower = false } = options;
    const { blas, toolkit } = this.device;
    const depth = transposeA ? a.rows : a.columns;
    const symmetric = lower && transposeA !== transposeB && a.address === b.address && a.stride === b.stride;
    this.#pace((symmetric ? 1 : 2) * c.rows * c.columns * depth);
    const result = [[+accumulate], ...operand(c)];
    if (symmetric) {
      toolkit.cublas.cublasDsyrk_v2(blas, UPPER, +transposeB, c.rows, depth, [scale], ...operand(a), ...result);
    } else {
      const shape = [+transposeB, +transposeA, c.columns, c.rows, depth];
      toolkit.cublas.cublasDgemm_v2(blas, ...shape, [scale], ...operand(b), ...operand(a), ...result);
    }
  }

  multiplyEntries(target: Block, factors: Block): void {
    this.#entrywise(BLOCK_PROGRAMS.multiplyEntries, target, factors);
  }

  scaleRows(block: Block, factors: Float64Array): void {
    this.briefly(() => {
      const source = this.reserve(1, block.rows);
      this.write(source, factors);
      this.#entrywise(BLOCK_PROGRAMS.scaleRows, block, source);
    });
  }

  rowSquares(block: Block): Float64Array {
    return this.briefly(() => {
      const sums = this.reserve(1, block.rows);
      this.device.launch(BLOCK_PROGRAMS.rowSquares, WARP * block.rows, [block, sums]);
      return this.read(sums);
    });
  }

  cholesky(block: Block): boolean {
    const { solver, toolkit } = this.device;
    const matrix = [solver, UPPER, block.rows, ...operand(block)];
    return this.briefly(() => {
      const size = intOutput((pointer) => toolkit.cusolver.cusolverDnDpotrf_bufferSize(...matrix, pointer));
      const [work, info] = [this.reserve(1, size), this.allocate(1, 1)];
      toolkit.cusolver.cusolverDnDpotrf(...matrix, 8 * work.address, size, 8 * info.address);
      const [failedAt] = new Int32Array(this.read(info).buffer);
      // cuSOLVER does not promise to report a pivot that is NaN.
      return failedAt === 0 && this.read(diagonal(block)).every((pivot) => pivot > 0);
    });
  }

  solveTriangular(lower: Block, rows: Block, transpose: boolean): void {
    const { blas, toolkit } = this.device;
    this.#pace(rows.rows * rows.columns ** 2);
    const shape = [FROM_THE_LEFT, UPPER, +!transpose, NOT_UNIT, rows.columns, rows.rows];
    toolkit.cublas.cublasDtrsm_v2(blas, ...shape, [1], ...operand(lower), ...operand(rows));
  }

  /** Keeps the queue to about one step, so that no later wait for it holds up the event loop or an abort. */
  #pace(flops: number): void {
    if (this.#queuedFlops > this.granularity.stepFlops) this.#finish();
    this.#queuedFlops += flops;
  }

  #finish(): void {
    this.device.finish();
    this.#queuedFlops = 0;
  }

  #entrywise(program: string, target: Block, source: Block): void {
    this.device.launch(program, target.rows * target.columns, [target, source]);
  }

  /** Hands `visit` staging memory for each run of the block's entries, and a way to run a program on the two. */
  #eachStage(block: Block, visit: (numbers: Float64Array, first: number, launch: (program: string) => void) => void) {
    const entries = block.rows * block.columns;
    for (let first = 0; first < entries; first += STAGE_ENTRIES) {
      const columns = Math.min(STAGE_ENTRIES, entries - first);
      const { numbers, address } = this.device.staging.take(columns);
      const stage = { address, rows: 1, columns, stride: columns };
      visit(numbers, first, (program) => this.device.launch(program, columns, [block, first, stage]));
    }
  }
}
