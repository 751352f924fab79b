import { type Block, part, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { type Matrix, transpose, zeros } from '../support/matrix.ts';
import { bidiagonalSvd } from './bidiagonal.ts';
import { makeReflector, undoReduction } from './householder.ts';
import { type Bands, largestMagnitude, normalizer, onHost, pauseIsDue, ranked } from './reduction.ts';

/** a = Σᵢ values[i] · left[i] · right[i]ᵀ, with as many terms as the shorter side of a. */
export interface Svd {
  /** In falling order. */
  values: Float64Array;
  /** One singular vector a row. */
  left: Matrix;
  right: Matrix;
}

export async function svd(job: Job, a: Matrix): Promise<Svd> {
  if (a.rows <= a.columns) return svdOfWide(onHost(job), a);
  const { values, left, right } = await svdOfWide(onHost(job), transpose(a));
  return { values, left: right, right: left };
}

function svdOfWide(job: Job, a: Matrix): Promise<Svd> {
  const { host } = job;
  const { rows: order, columns } = a;
  return scoped(job, async () => {
    if (order === 0) return { values: new Float64Array(0), left: zeros(0, 0), right: zeros(0, columns) };
    const factor = normalizer(largestMagnitude(a.data, 0, order * columns));
    const matrix = upload(host, a);
    host.scaleRows(matrix, new Float64Array(order).fill(factor));
    const columnReflectors = host.allocate(order, order);
    const bands = await bidiagonalize(job, matrix, columnReflectors);

    const { left, right: shortRight } = await bidiagonalSvd(job, bands);
    const right = host.allocate(order, columns);
    host.copy(shortRight, part(right, 0, order, columns - order));
    await undoReduction(job, part(columnReflectors, 1, order - 1, 0, order - 1), left);
    await undoReduction(job, matrix, right);

    const { values, matrices } = ranked(host, bands.diagonal, factor, [left, right]);
    return { values, left: matrices[0], right: matrices[1] };
  });
}

/**
 * Golub and Kahan's reduction, from the last row up, to an upper bidiagonal in the last columns. Each row is left
 * holding its reflector. A step visits each row once, and does all its work there while the row is in cache.
 */
async function bidiagonalize(job: Job, matrix: Block, columnReflectors: Block): Promise<Bands> {
  const { host } = job;
  const { address, rows: order, columns, stride } = matrix;
  const bands = { diagonal: new Float64Array(order), beside: new Float64Array(order - 1) };
  // The update still owed is A −= u · owedᵀ, where u is the last column's reflector.
  let [u, owed, next] = [order, columns, columns].map((length) => host.allocate(1, length).address);
  const { heap } = host;
  for (let i = order - 1; ; i--) {
    const v = address + i * stride;
    const head = columns - order + i;
    host.axpy(-heap[u + i], owed, v, head + 1);
    const rowTau = makeReflector(host, v + head, v, head);
    bands.diagonal[i] = heap[v + head];
    heap[v + head] = 1;
    heap.fill(0, v + head + 1, v + columns);
    if (i === 0) return bands;

    const column = columnReflectors.address + i * columnReflectors.stride;
    heap.fill(0, next, next + head);
    for (let r = 0; r < i; r++) {
      const row = address + r * stride;
      host.axpy(-heap[u + r], owed, row, head + 1);
      host.axpy(-rowTau * host.dot(row, v, head + 1), v, row, head + 1);
      // Against a matrix of size 1 these are nothing, and their products below would underflow.
      heap[column + r] = Math.abs(heap[row + head]) < 1e-100 ? 0 : heap[row + head];
      if (r < i - 1) host.axpy(heap[column + r], row, next, head);
    }
    const before = heap[column + i - 1];
    const columnTau = makeReflector(host, column + i - 1, column, i - 1);
    const after = heap[column + i - 1];
    bands.beside[i - 1] = after;
    heap[column + i - 1] = 1;
    if (before !== after) host.scale(columnTau / (before - after), next, head);
    host.axpy(columnTau, v - stride, next, head);
    [u, owed, next] = [column, next, owed];
    if (pauseIsDue(i, order * columns)) await job.pause();
  }
}
