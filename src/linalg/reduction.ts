/** What the decompositions share before and after their iterations. */
import type { CpuEngine } from '../engine/cpu.ts';
import type { Block } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { type Matrix, zeros } from '../support/matrix.ts';

/** A matrix's diagonal, and the band next to it. */
export interface Bands {
  diagonal: Float64Array;
  beside: Float64Array;
}

/** The job with its CPU as the engine. */
export const onHost = (job: Job): Job => ({ ...job, engine: job.host });

/** The largest magnitude, or NaN if there is one. */
export function largestMagnitude(values: Float64Array, first = 0, count = values.length): number {
  let largest = 0;
  for (let i = first; i < first + count; i++) {
    const magnitude = Math.abs(values[i]);
    if (!(magnitude <= largest)) {
      if (Number.isNaN(magnitude)) return magnitude;
      largest = magnitude;
    }
  }
  return largest;
}

/** A power of two, and so an exact factor, that brings this magnitude near 1. */
export function normalizer(magnitude: number): number {
  if (!Number.isFinite(magnitude)) throw new Error('A matrix with a NaN or an infinity cannot be decomposed.');
  return magnitude === 0 ? 1 : 2 ** -Math.max(-1022, Math.min(1022, Math.round(Math.log2(magnitude))));
}

/** Whether a pause is due at step i of a reduction whose steps each pass over this many matrix entries. */
export const pauseIsDue = (i: number, entries: number) => entries > 4096 && i % Math.ceil(2e6 / entries) === 0;

/** Sorts the values from the largest down, takes `factor` out of them, and downloads their rows of each block. */
export function ranked({ heap }: CpuEngine, values: Float64Array, factor: number, blocks: Block[]) {
  const order = Array.from(values.keys()).sort((a, b) => values[b] - values[a]);
  const download = ({ address, rows, columns, stride }: Block): Matrix => {
    const matrix = zeros(rows, columns);
    for (const [i, index] of order.entries()) {
      matrix.data.set(heap.subarray(address + index * stride, address + index * stride + columns), i * columns);
    }
    return matrix;
  };
  return { values: Float64Array.from(order, (index) => values[index] / factor), matrices: blocks.map(download) };
}
