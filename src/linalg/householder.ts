import type { CpuEngine } from '../engine/cpu.ts';
import { type Block, part } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { slabRows } from './product.ts';
import { largestMagnitude } from './reduction.ts';

/** Sums of squares in this range have lost nothing to underflow or overflow. */
const SAFE_SQUARES = [1e-280, 1e280];
/** Numbers below this are about to lose digits, and count as zero. */
const NEGLIGIBLE = 1e-290;

/** The reflectors to apply at once: more make the products faster, and add work of their own. */
export const reflectorsAtOnce = (order: number) => (order > 768 ? 64 : 32);

function norm(engine: CpuEngine, address: number, count: number): number {
  const squares = engine.dot(address, address, count);
  if (squares > SAFE_SQUARES[0] && squares < SAFE_SQUARES[1]) return Math.sqrt(squares);
  const { heap } = engine;
  const largest = largestMagnitude(heap, address, count);
  if (largest < NEGLIGIBLE) return 0;
  let scaled = 0;
  for (let i = address; i < address + count; i++) scaled += (heap[i] / largest) ** 2;
  return largest * Math.sqrt(scaled);
}

/**
 * Finds the reflection I − τvvᵀ that zeroes the `count` numbers at `tail` into the one at `head`, and gives τ.
 * The head then holds what remains, and the tail holds v, whose entry for the head is 1.
 */
export function makeReflector(engine: CpuEngine, head: number, tail: number, count: number): number {
  const { heap } = engine;
  const first = heap[head];
  const length = norm(engine, tail, count);
  if (length === 0) {
    heap.fill(0, tail, tail + count);
    heap[head] = -first;
    return 2;
  }
  const larger = Math.max(Math.abs(first), length);
  const remains = (first < 0 ? larger : -larger) * Math.sqrt((first / larger) ** 2 + (length / larger) ** 2);
  engine.scale(1 / (first - remains), tail, count);
  heap[head] = remains;
  return (remains - first) / remains;
}

/**
 * Reflects each row of `target` in each row of `reflectors`, first to last, by two matrix products.
 * With `heads`, a row of the target continues there, and reflector j continues with the unit vector j.
 */
export function reflectRows(job: Job, reflectors: Block, target: Block, heads?: Block): Promise<void> {
  const { host } = job;
  const count = reflectors.rows;
  return scoped(job, async () => {
    // The product of the reflections is I − VᵀS⁻ᵀV, where S is the lower triangle of VVᵀ with its diagonal halved.
    const overlaps = host.allocate(count, count);
    host.multiply(reflectors, reflectors, overlaps, { transposeB: true, lower: true, accumulate: true });
    for (let j = 0; j < count; j++) {
      const entry = overlaps.address + j * (overlaps.stride + 1);
      host.heap[entry] = (host.heap[entry] + (heads ? 1 : 0)) / 2;
    }
    const slab = Math.min(target.rows, slabRows(host, 8 * count * target.columns));
    const buffer = host.allocate(slab, count);
    for (let first = 0; first < target.rows; first += slab) {
      const rows = part(target, first, Math.min(slab, target.rows - first));
      const amounts = part(buffer, 0, rows.rows);
      if (heads) host.copy(part(heads, first, rows.rows), amounts);
      host.multiply(rows, reflectors, amounts, { transposeB: true, accumulate: heads !== undefined });
      host.solveTriangular(overlaps, amounts, false);
      host.multiply(amounts, reflectors, rows, { scale: -1, accumulate: true });
      for (let i = 0; heads && i < rows.rows; i++) {
        host.axpy(-1, amounts.address + i * amounts.stride, heads.address + (first + i) * heads.stride, count);
      }
      await job.pause();
    }
  });
}

/** `reflectRows` for a staircase: the last reflector spans all columns, and each one before it spans one fewer. */
export async function undoReduction(job: Job, staircase: Block, target: Block): Promise<void> {
  const size = reflectorsAtOnce(staircase.rows);
  for (let first = 0; first < staircase.rows; first += size) {
    const end = Math.min(first + size, staircase.rows);
    const span = staircase.columns - staircase.rows + end;
    await reflectRows(job, part(staircase, first, end - first, 0, span), part(target, 0, target.rows, 0, span));
  }
}
