import { type Block, diagonal, type Engine, part } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { multiply, slabRows } from './product.ts';

/** Where to cut a triangle in two so that its pieces keep a size that suits the engine. */
export const splitPoint = (order: number, leaf: number) => leaf * Math.ceil(order / leaf / 2);

/** Replaces each row r of `rows` by L⁻¹r, or by L⁻ᵀr, without a pause. */
export function substitute(engine: Engine, lower: Block, rows: Block, transpose = false): void {
  const order = lower.rows;
  if (order === 0 || rows.rows === 0) return;
  if (order <= engine.granularity.triangle) {
    engine.solveTriangular(lower, rows, transpose);
    return;
  }
  const cut = splitPoint(order, engine.granularity.triangle);
  const halves = [
    [part(lower, 0, cut, 0, cut), part(rows, 0, rows.rows, 0, cut)],
    [part(lower, cut, order - cut, cut), part(rows, 0, rows.rows, cut)],
  ];
  const [[firstTriangle, solved], [secondTriangle, rest]] = transpose ? halves.reverse() : halves;
  substitute(engine, firstTriangle, solved, transpose);
  const coupling = part(lower, cut, order - cut, 0, cut);
  engine.multiply(solved, coupling, rest, { transposeB: !transpose, scale: -1, accumulate: true });
  substitute(engine, secondTriangle, rest, transpose);
}

/** `substitute` for many rows, with pauses. */
export async function solveRows(job: Job, lower: Block, rows: Block, transpose = false): Promise<void> {
  const slab = 2 * slabRows(job.engine, 2 * lower.rows ** 2);
  for (let row = 0; row < rows.rows; row += slab) {
    substitute(job.engine, lower, part(rows, row, Math.min(slab, rows.rows - row)), transpose);
    await job.pause();
  }
}

/** Replaces each row r by (LLᵀ)⁻¹r. */
export function solveFactored(engine: Engine, lower: Block, rows: Block): void {
  substitute(engine, lower, rows);
  substitute(engine, lower, rows, true);
}

/**
 * Hands `visit` the rows of L⁻ᵀ, a slab at a time. A slab leaves out the zeros to the left of column `first`, and
 * is valid only during the call.
 */
export function eachInverseSlab(job: Job, lower: Block, visit: (slab: Block, first: number) => void): Promise<void> {
  const { engine } = job;
  const order = lower.rows;
  const size = Math.min(order, 128 * Math.ceil(order / 2048));
  return scoped(job, async () => {
    const buffer = engine.allocate(size, order);
    for (let first = 0; first < order; first += size) {
      const slab = part(buffer, 0, Math.min(size, order - first), first);
      engine.clear(slab);
      engine.write(diagonal(slab), new Float64Array(slab.rows).fill(1));
      await solveRows(job, part(lower, first, order - first, first), slab);
      visit(slab, first);
    }
  });
}

/** The diagonal of (LLᵀ)⁻¹. */
export async function inverseDiagonal(job: Job, lower: Block): Promise<Float64Array> {
  const entries = new Float64Array(lower.rows);
  await eachInverseSlab(job, lower, (slab, first) => entries.set(job.engine.rowSquares(slab), first));
  return entries;
}

/** A new block with the upper triangle L⁻ᵀ, whose product with its transpose is (LLᵀ)⁻¹. */
export async function inverseRoot(job: Job, lower: Block): Promise<Block> {
  const root = job.engine.allocate(lower.rows, lower.rows);
  await eachInverseSlab(job, lower, (slab, first) => job.engine.copy(slab, part(root, first, slab.rows, first)));
  return root;
}

/** Writes the lower triangle of (LLᵀ)⁻¹ over L. */
export function invertFactored(job: Job, lower: Block): Promise<void> {
  const order = lower.rows;
  return scoped(job, async () => {
    const root = await inverseRoot(job, lower);
    job.engine.clear(lower);
    for (let first = 0; first < order; first += 128) {
      const end = Math.min(first + 128, order);
      const columns = part(root, 0, end, first, end - first);
      const options = { transposeB: true, accumulate: true, lower: true };
      await multiply(job, columns, columns, part(lower, 0, end, 0, end), options);
    }
  });
}

/**
 * Adds a · b to c. `a` is a lower triangle, and `b` the last rows of one. What lies above their diagonals is spoiled.
 */
export async function multiplyTriangles(job: Job, a: Block, b: Block, c: Block): Promise<void> {
  const { engine } = job;
  const lead = b.columns - b.rows;
  for (let first = 0; first < a.rows; first += engine.granularity.triangle) {
    const size = Math.min(engine.granularity.triangle, a.rows - first);
    const [left, right] = [part(a, first, a.rows - first, first, size), part(b, first, size, 0, lead + first + size)];
    for (const corner of [part(left, 0, size), part(right, 0, size, lead + first)]) {
      const entries = engine.read(corner);
      for (let i = 0; i < size; i++) entries.fill(0, i * size + i + 1, (i + 1) * size);
      engine.write(corner, entries);
    }
    await multiply(job, left, right, part(c, first, left.rows, 0, right.columns), { accumulate: true });
  }
}
