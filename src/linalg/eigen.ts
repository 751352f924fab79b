import { type Block, part } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { makeReflector, undoReduction } from './householder.ts';
import { type Bands, largestMagnitude, normalizer, onHost, pauseIsDue, ranked } from './reduction.ts';
import { tridiagonalEigen } from './tridiagonal.ts';

export interface Eigen {
  /** In falling order. */
  values: Float64Array;
  /** One eigenvector a row. */
  vectors: Matrix;
}

/** The eigenvalues and eigenvectors of the symmetric matrix with this lower triangle. */
export function symmetricEigen(job: Job, { data, rows: order }: Matrix): Promise<Eigen> {
  const local = onHost(job);
  const { host } = job;
  return scoped(local, async () => {
    if (order === 0) return { values: new Float64Array(0), vectors: zeros(0, 0) };
    let largest = 0;
    for (let i = 0; i < order; i++) largest = Math.max(largest, largestMagnitude(data, i * order, i + 1));
    const factor = normalizer(largest);

    // `updateAndMultiply` works on whole 2 × 2 blocks, those on the diagonal included.
    const even = order + (order % 2);
    const matrix = part(host.allocate(even, even), 0, order, 0, order);
    const vectors = host.allocate(order, order);
    const { heap } = host;
    for (let i = 0; i < order; i++) {
      const row = matrix.address + i * matrix.stride;
      heap.set(data.subarray(i * order, i * order + i + 1), row);
      host.scale(factor, row, i + 1);
      if (i % 2 === 1) heap[row - matrix.stride + i] = heap[row + i - 1];
    }

    const bands = await tridiagonalize(local, matrix);
    await tridiagonalEigen(local, bands, vectors);
    await undoReduction(local, part(matrix, 1, order - 1, 0, order - 1), vectors);
    const { values, matrices } = ranked(host, bands.diagonal, factor, [vectors]);
    return { values, vectors: matrices[0] };
  });
}

/**
 * Householder's reduction, from the last row up; each row is left holding its reflector. One step's update shares a
 * pass over the matrix with the next step's product, which halves the memory traffic.
 */
async function tridiagonalize(job: Job, matrix: Block): Promise<Bands> {
  const { host } = job;
  const order = matrix.rows;
  const bands = { diagonal: new Float64Array(order), beside: new Float64Array(order - 1) };
  // The update still owed is A −= vwᵀ + wvᵀ. The next one is built in u and p.
  let [v, w, u, p] = Array.from({ length: 4 }, () => host.allocate(1, order + 1).address);
  const { heap } = host;
  for (let i = order - 1; ; i--) {
    const row = matrix.address + i * matrix.stride;
    host.axpy(-heap[v + i], w, row, i + 1);
    host.axpy(-heap[w + i], v, row, i + 1);
    bands.diagonal[i] = heap[row + i];
    if (i === 0) return bands;

    const tau = makeReflector(host, row + i - 1, row, i - 1);
    bands.beside[i - 1] = heap[row + i - 1];
    heap[row + i - 1] = 1;
    heap.fill(0, row + i, row + Math.min(i + 2, order));
    heap.copyWithin(u, row, row + i + 1);
    heap[v + i] = heap[w + i] = 0;
    host.updateAndMultiply(part(matrix, 0, i, 0, i), v, w, u, p);
    host.scale(tau, p, i);
    host.axpy(-0.5 * tau * host.dot(u, p, i), u, p, i);
    [v, w, u, p] = [u, p, v, w];
    if (pauseIsDue(i, (order * order) / 2)) await job.pause();
  }
}
