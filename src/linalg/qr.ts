import type { CpuEngine } from '../engine/cpu.ts';
import { type Block, part, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { type Matrix, rowRange } from '../support/matrix.ts';
import { makeReflector, reflectorsAtOnce, reflectRows } from './householder.ts';
import { onHost } from './reduction.ts';

/** Up to this many columns, reflections are quicker one at a time. */
const NARROW = 16;
/** The rows to take at once, so that a narrow panel stays in cache. */
const MOST_ROWS = 2048;

/**
 * The streaming QR decomposition. Updates L = Rᵀ in place so that LLᵀ grows by rowsᵀ · rows, without ever forming
 * that product. The diagonal stays non-negative.
 */
export function absorbRows(job: Job, lower: Matrix, rows: Matrix): Promise<void> {
  const local = onHost(job);
  const { host } = job;
  const order = lower.rows;
  return scoped(local, async () => {
    const triangle = upload(host, lower);
    for (let first = 0; first < rows.rows; first += MOST_ROWS) {
      await scoped(local, async () => {
        const block = upload(host, rowRange(rows, first, Math.min(first + MOST_ROWS, rows.rows)));
        const columns = host.allocate(order, block.rows);
        host.copy(block, columns, true);
        await eliminate(local, triangle, columns);
        await job.pause();
      });
    }
    const { heap } = host;
    const signs = new Float64Array(order);
    for (let i = 0; i < order; i++) {
      const row = triangle.address + i * triangle.stride;
      signs[i] = heap[row + i] < 0 ? -1 : 1;
      for (let j = 0; j <= i; j++) lower.data[i * order + j] = signs[j] * heap[row + j];
    }
  });
}

/** Reflects each row of `columns` into the triangle's diagonal, and leaves the reflector in its place. */
async function eliminate(job: Job, triangle: Block, columns: Block): Promise<void> {
  const order = triangle.rows;
  if (order <= NARROW) return eliminateNarrow(job.host, triangle, columns);
  const width = Math.min(reflectorsAtOnce(order), NARROW * Math.ceil(order / NARROW / 2));
  for (let first = 0; first < order; first += width) {
    const count = Math.min(width, order - first);
    const panel = part(columns, first, count);
    await eliminate(job, part(triangle, first, count, first, count), panel);
    const [next, rest] = [first + count, order - first - count];
    if (rest > 0) await reflectRows(job, panel, part(columns, next, rest), part(triangle, next, rest, first, count));
  }
}

function eliminateNarrow(host: CpuEngine, triangle: Block, { address, rows, columns: length, stride }: Block): void {
  const { heap } = host;
  for (let j = 0; j < rows; j++) {
    const reflector = address + j * stride;
    const tau = makeReflector(host, triangle.address + j * (triangle.stride + 1), reflector, length);
    for (let i = j + 1; i < rows; i++) {
      const head = triangle.address + i * triangle.stride + j;
      const amount = tau * (heap[head] + host.dot(reflector, address + i * stride, length));
      heap[head] -= amount;
      host.axpy(-amount, reflector, address + i * stride, length);
    }
  }
}
