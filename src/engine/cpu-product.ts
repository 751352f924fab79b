import { OPERATION } from './binary.generated.ts';
import type { CpuEngine } from './cpu.ts';
import type { Block, ProductOptions } from './engine.ts';
import { COARSE, MOVE_COST, PACK_ROWS, PANEL, PRODUCT_TILE, VECTOR_COLUMNS, VECTOR_ROWS } from './layout.ts';

/** The steps of the summed index that are packed at once: two panels then fit in the first-level cache. */
const DEPTH = 256;
const MOST_PACKED_ROWS = 4096;

/** An operand as `count` vectors that run along the summed index. */
interface Vectors {
  address: number;
  count: number;
  stride: number;
  step: number;
}

const vectorsOf = ({ address, rows, columns, stride }: Block, areRows: boolean): Vectors =>
  areRows ? { address, count: rows, stride, step: 1 } : { address, count: columns, stride: 1, step: stride };

export function multiplyOnCpu(engine: CpuEngine, a: Block, b: Block, c: Block, options: ProductOptions): void {
  const { transposeA = false, transposeB = false, scale = 1, accumulate, lower = false } = options;
  const left = vectorsOf(a, !transposeA);
  const right = vectorsOf(b, transposeB);
  const steps = transposeA ? a.rows : a.columns;
  if (!accumulate) engine.clear(c);
  if (steps === 0 || c.rows === 0 || c.columns === 0) return;
  const mark = engine.mark();
  if (c.columns === 1) timesVector(engine, left, right, steps, c.address, c.stride, scale);
  else if (c.rows === 1) timesVector(engine, right, left, steps, c.address, 1, scale);
  else if (options.coarse) coarseGram(engine, a, c, scale);
  else timesMatrix(engine, left, right, steps, c, scale, lower);
  engine.release(mark);
}

/** Each number is used once, so packing would not pay. */
function timesVector(
  engine: CpuEngine,
  matrix: Vectors,
  vector: Vectors,
  steps: number,
  out: number,
  outStride: number,
  scale: number,
): void {
  const flops = MOVE_COST * matrix.count * steps;
  const result = [8 * out, 8 * outStride, scale];
  if (matrix.step !== 1) {
    const groups = Math.ceil(steps / VECTOR_ROWS);
    const sums = 8 * engine.reserve(groups * matrix.count);
    const args = [8 * matrix.address, 8 * matrix.step, steps, matrix.count, 8 * vector.address, 8 * vector.step, sums];
    engine.run(OPERATION.weighRows, groups, flops, args);
    const tasks = Math.ceil(matrix.count / VECTOR_COLUMNS);
    engine.run(OPERATION.addRows, tasks, flops / VECTOR_ROWS, [sums, groups, matrix.count, ...result]);
    return;
  }
  let { address } = vector;
  if (vector.step !== 1) {
    address = engine.reserve(steps);
    const column = { rows: steps, columns: 1 };
    engine.copy({ ...column, address: vector.address, stride: vector.step }, { ...column, address, stride: 1 });
  }
  const args = [8 * matrix.address, 8 * matrix.stride, matrix.count, steps, 8 * address, 0, ...result];
  engine.run(OPERATION.dotRows, Math.ceil(matrix.count / VECTOR_ROWS), flops, args);
}

export function packPanels(engine: CpuEngine, { address, count, stride, step }: Vectors, steps: number, to: number) {
  const args = [8 * address, 8 * stride, 8 * step, count, steps, 8 * to];
  engine.run(OPERATION.pack, Math.ceil(count / PACK_ROWS), MOVE_COST * count * steps, args);
}

function timesMatrix(
  engine: CpuEngine,
  left: Vectors,
  right: Vectors,
  steps: number,
  c: Block,
  scale: number,
  lower: boolean,
): void {
  const depth = Math.ceil(steps / Math.ceil(steps / DEPTH));
  const buffer = ({ count }: Vectors) => engine.reserve((Math.min(count, MOST_PACKED_ROWS) + PANEL) * depth);
  const [leftPanels, rightPanels] = [buffer(left), buffer(right)];
  const same = left.address === right.address && left.stride === right.stride && left.step === right.step;
  for (let step = 0; step < steps; step += depth) {
    const length = Math.min(depth, steps - step);
    const pack = (from: Vectors, first: number, count: number, panels: number) => {
      const address = from.address + first * from.stride + step * from.step;
      packPanels(engine, { address, count, stride: from.stride, step: from.step }, length, panels);
    };
    for (let j = 0; j < c.columns; j += MOST_PACKED_ROWS) {
      const columns = Math.min(MOST_PACKED_ROWS, c.columns - j);
      const across = Math.ceil(columns / PRODUCT_TILE.columns);
      pack(right, j, columns, rightPanels);
      for (let i = lower ? j : 0; i < c.rows; i += MOST_PACKED_ROWS) {
        const rows = Math.min(MOST_PACKED_ROWS, c.rows - i);
        const shared = same && i === j && rows <= columns;
        if (!shared) pack(left, i, rows, leftPanels);
        const operands = [8 * (shared ? rightPanels : leftPanels), 8 * rightPanels, length];
        const target = [8 * (c.address + i * c.stride + j), 8 * c.stride, rows, columns];
        const args = [...operands, ...target, across, lower ? i - j : columns, scale];
        const tasks = across * Math.ceil(rows / PRODUCT_TILE.rows);
        engine.run(OPERATION.multiplyPacked, tasks, 2 * rows * columns * length, args);
      }
    }
  }
}

/** c += scale · aᵀa, from a's entries rounded to 16 bits. */
function coarseGram(engine: CpuEngine, { address, rows, columns, stride }: Block, c: Block, scale: number): void {
  const runs = Math.ceil(rows / COARSE.depth);
  const panels = Math.ceil(columns / COARSE.panel);
  const rounded = 8 * engine.reserve((runs * panels * COARSE.bytes) / 8);
  const shape = [rounded, rows, columns, runs];
  engine.run(OPERATION.round, runs * panels, 2 * MOVE_COST * rows * columns, [
    ...shape,
    8 * address,
    8 * stride,
    panels,
  ]);
  const across = Math.ceil(columns / PRODUCT_TILE.columns);
  const tasks = across * Math.ceil(columns / PRODUCT_TILE.rows);
  engine.run(OPERATION.multiplyRounded, tasks, (rows * columns ** 2) / 4, [
    ...shape,
    8 * c.address,
    8 * c.stride,
    across,
    scale,
  ]);
}
