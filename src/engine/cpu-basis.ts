import { KERNEL_NAMES } from '../formulas/kernels.ts';
import { type Matrix, rowRange } from '../support/matrix.ts';
import { OPERATION } from './binary.generated.ts';
import type { CpuEngine } from './cpu.ts';
import type { Block, LoadedBasis, RadialBasis, Scaling } from './engine.ts';
import { BASIS_ROWS, PANEL } from './layout.ts';

/** One kernel value takes as long as about this many floating-point operations. */
const KERNEL_COST = 40;
/** The most coordinates copied in at once. */
const SLAB_ENTRIES = 2 ** 17;

/** A model predicts from the same basis many times, often one row at a time. */
const packed = new WeakMap<RadialBasis, Float64Array>();

/** Panels of four centers: their coordinates in turn, then their 1 / width². The last center fills out the last. */
function pack({ centers: { data, rows, columns }, widths }: RadialBasis): Float64Array {
  const padded = Math.ceil(rows / PANEL) * PANEL;
  const panels = new Float64Array(padded * (columns + 1));
  for (let slot = 0; slot < padded; slot++) {
    const center = Math.min(slot, rows - 1);
    const start = (slot - (slot % PANEL)) * (columns + 1) + (slot % PANEL);
    for (let j = 0; j < columns; j++) panels[start + j * PANEL] = data[center * columns + j];
    panels[start + columns * PANEL] = 1 / widths[center] ** 2;
  }
  return panels;
}

function scaleInto(out: Float64Array, start: number, { data, rows, columns }: Matrix, axes: readonly Scaling[]): void {
  const count = axes.length;
  for (let a = 0; a < count; a++) {
    const { coordinate, shift, factor } = axes[a];
    for (let i = 0; i < rows; i++) out[start + i * count + a] = (data[i * columns + coordinate] - shift) * factor;
  }
}

export class CpuBasis implements LoadedBasis {
  readonly #engine: CpuEngine;
  readonly #basis: RadialBasis;
  readonly #axes: readonly Scaling[] | undefined;
  readonly #panels: number;

  constructor(engine: CpuEngine, basis: RadialBasis, axes?: readonly Scaling[]) {
    let panels = packed.get(basis);
    if (!panels) {
      panels = pack(basis);
      packed.set(basis, panels);
    }
    this.#engine = engine;
    this.#basis = basis;
    this.#axes = axes;
    this.#panels = engine.reserve(panels.length);
    engine.heap.set(panels, this.#panels);
  }

  values(points: Matrix, out: Block): void {
    this.#run(OPERATION.evaluate, false, points, (row) => [8 * (out.address + row * out.stride), 8 * out.stride]);
  }

  slopes(points: Matrix, out: Block): void {
    this.#run(OPERATION.evaluate, true, points, (row) => [8 * (out.address + row * out.stride), 8 * out.stride]);
  }

  combine(points: Matrix, { address, rows: outputs, stride }: Block, out: Float64Array): void {
    const engine = this.#engine;
    const mark = engine.mark();
    const sums = engine.reserve(points.rows * outputs);
    this.#run(OPERATION.combine, false, points, (row) => [
      8 * (sums + row * outputs),
      outputs,
      8 * address,
      8 * stride,
    ]);
    const { heap } = engine;
    for (let i = 0; i < points.rows * outputs; i++) out[i] = heap[sums + i];
    engine.release(mark);
  }

  nearest(points: Matrix): { index: Int32Array; squared: Float64Array } {
    const engine = this.#engine;
    const mark = engine.mark();
    const found = engine.reserve(2 * points.rows);
    this.#run(OPERATION.nearest, false, points, (row) => [8 * (found + 2 * row)]);
    const { heap } = engine;
    const index = new Int32Array(points.rows);
    const squared = new Float64Array(points.rows);
    for (let i = 0; i < points.rows; i++) {
      squared[i] = heap[found + 2 * i];
      index[i] = heap[found + 2 * i + 1];
    }
    engine.release(mark);
    return { index, squared };
  }

  #run(operation: number, slope: boolean, points: Matrix, outputAt: (row: number) => number[]): void {
    const engine = this.#engine;
    const { kernel, alpha, manhattan, centers } = this.#basis;
    const [{ rows }, { columns }] = [points, centers];
    const formula = 2 * KERNEL_NAMES.indexOf(kernel) + Number(slope);
    const slab = Math.min(rows, BASIS_ROWS * Math.ceil(SLAB_ENTRIES / BASIS_ROWS / (columns + 1)));
    const mark = engine.mark();
    const address = engine.reserve(slab * columns);
    for (let row = 0; row < rows; row += slab) {
      const count = Math.min(slab, rows - row);
      const piece = count === rows ? points : rowRange(points, row, row + count);
      if (this.#axes) scaleInto(engine.heap, address, piece, this.#axes);
      else engine.write({ address, rows: count, columns, stride: columns }, piece.data);
      const args = [
        8 * address,
        count,
        8 * columns,
        8 * this.#panels,
        centers.rows,
        +manhattan,
        formula,
        alpha * alpha,
      ];
      args.push(...outputAt(row));
      engine.run(operation, Math.ceil(count / BASIS_ROWS), count * centers.rows * (3 * columns + KERNEL_COST), args);
    }
    engine.release(mark);
  }
}
