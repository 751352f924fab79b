import { type Block, diagonal, download, type Engine, type ProductOptions, part, upload } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import type { Matrix } from '../support/matrix.ts';

/** The rows to take at a time, at `rowFlops` each, so that the event loop is not kept waiting. */
export function slabRows({ granularity }: Engine, rowFlops: number): number {
  return 128 * Math.max(1, Math.floor(granularity.stepFlops / Math.max(rowFlops, 1) / 128));
}

/** The engine's matrix product, in steps with pauses between them. */
export async function multiply(job: Job, a: Block, b: Block, c: Block, options: ProductOptions = {}): Promise<void> {
  const { engine } = job;
  const { transposeA, transposeB, lower } = options;
  const steps = transposeA ? a.rows : a.columns;
  const depth = Math.max(256, slabRows(engine, (lower ? 1 : 2) * c.rows * c.columns));
  const cut = (block: Block, vectorsAreRows: boolean, first: number, count: number, step: number) => {
    const length = Math.min(depth, steps - step);
    return vectorsAreRows ? part(block, first, count, step, length) : part(block, step, length, first, count);
  };
  // A coarse product takes its whole triangle at once.
  const slab = options.coarse ? c.rows : 4 * slabRows(engine, 4 * c.columns * Math.min(steps, depth));
  for (let step = 0; step < Math.max(steps, 1); step += depth) {
    const stepOptions = { ...options, accumulate: options.accumulate || step > 0 };
    for (let row = 0; row < c.rows; row += slab) {
      const rows = Math.min(slab, c.rows - row);
      const left = cut(a, !transposeA, row, rows, step);
      const piece = (column: number, columns: number, triangle: boolean) =>
        engine.multiply(left, cut(b, transposeB === true, column, columns, step), part(c, row, rows, column, columns), {
          ...stepOptions,
          lower: triangle,
        });
      if (!lower || row > 0) piece(0, lower ? row : c.columns, false);
      if (lower) piece(row, rows, true);
      await job.pause();
    }
  }
}

/** Adds `amount`, or one amount a row, to the diagonal. */
export function addToDiagonal(engine: Engine, block: Block, amount: number | Float64Array): void {
  const entries = engine.read(diagonal(block));
  for (let i = 0; i < entries.length; i++) entries[i] += typeof amount === 'number' ? amount : amount[i];
  engine.write(diagonal(block), entries);
}

/** Copies the lower triangle over the upper one. */
export function mirrorLower(engine: Engine, block: Block): void {
  const order = block.rows;
  if (order <= 32) {
    const entries = engine.read(block);
    for (let i = 0; i < order; i++) {
      for (let j = 0; j < i; j++) entries[j * order + i] = entries[i * order + j];
    }
    engine.write(block, entries);
    return;
  }
  const half = order >> 1;
  engine.copy(part(block, half, order - half, 0, half), part(block, 0, half, half), true);
  mirrorLower(engine, part(block, 0, half, 0, half));
  mirrorLower(engine, part(block, half, order - half, half));
}

/** The product of two small matrices in ordinary memory. */
export function productOf(engine: Engine, a: Matrix, b: Matrix, options: ProductOptions = {}): Matrix {
  const mark = engine.mark();
  const c = engine.allocate(options.transposeA ? a.columns : a.rows, options.transposeB ? b.rows : b.columns);
  engine.multiply(upload(engine, a), upload(engine, b), c, options);
  const result = download(engine, c);
  engine.release(mark);
  return result;
}
