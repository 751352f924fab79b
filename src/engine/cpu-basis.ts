import { KERNEL_NAMES, type KernelName } from '../formulas/kernels.ts';
import { type Matrix, rowRange } from '../support/matrix.ts';
import { extentOf, largest, range } from '../support/vector.ts';
import { OPERATION } from './binary.generated.ts';
import type { CpuEngine } from './cpu.ts';
import type { Block, LoadedBasis, RadialBasis, Scaling } from './engine.ts';
import { BASIS_ROWS, FORMULA_VARIANTS, type FormulaVariant, PANEL } from './layout.ts';

/** One kernel value takes as long as about this many floating-point operations. */
const KERNEL_COST = 40;
/** The most coordinates copied in at once. */
const SLAB_ENTRIES = 2 ** 17;

/** A model predicts from the same basis many times, often one row at a time. */
const packed = new WeakMap<RadialBasis, Float64Array>();

/** Panels of `size` centers: their coordinates in turn, then their 1 / width². The last center fills out the last. */
function pack({ centers: { data, rows, columns }, widths }: RadialBasis, size: number): Float64Array {
  const padded = Math.ceil(rows / size) * size;
  const panels = new Float64Array(padded * (columns + 1));
  for (let slot = 0; slot < padded; slot++) {
    const center = Math.min(slot, rows - 1);
    const start = (slot - (slot % size)) * (columns + 1) + (slot % size);
    for (let j = 0; j < columns; j++) panels[start + j * size] = data[center * columns + j];
    panels[start + columns * size] = 1 / widths[center] ** 2;
  }
  return panels;
}

const unscaled = (columns: number) => range(columns).map((coordinate) => ({ coordinate, shift: 0, factor: 1 }));

/** Whether float32 keeps four digits of z near every center, and has the range for its squares. */
function suitsSingles({ centers, widths }: RadialBasis): boolean {
  const [narrowest, widest] = extentOf(widths);
  return largest(centers.data) < 2000 * narrowest && narrowest > 1e-12 && widest < 1e12;
}

/** A kernel's place in the Wasm module's function table. */
export const formulaIndex = (kernel: KernelName, variant: FormulaVariant) =>
  FORMULA_VARIANTS.length * KERNEL_NAMES.indexOf(kernel) + FORMULA_VARIANTS.indexOf(variant);

const rowsOf =
  ({ address, columns, stride }: Block, lower: boolean) =>
  (row: number) => [8 * (address + row * stride), 8 * stride, lower ? row : columns];

export class CpuBasis implements LoadedBasis {
  readonly #engine: CpuEngine;
  readonly #basis: RadialBasis;
  /** The address of each axis's coordinate, shift and factor, or 0 for none. */
  readonly #axes: number;
  readonly #panels: number;
  readonly #singlePanels: number | undefined;

  constructor(engine: CpuEngine, basis: RadialBasis, scalings: readonly Scaling[] | undefined, coarse: boolean) {
    let panels = packed.get(basis);
    if (!panels) {
      panels = pack(basis, PANEL);
      packed.set(basis, panels);
    }
    this.#engine = engine;
    this.#basis = basis;
    const singles = coarse && suitsSingles(basis);
    // Scaling is also what rounds the points to float32.
    const axes = scalings ?? (singles ? unscaled(basis.centers.columns) : undefined);
    this.#axes = axes ? engine.reserve(3 * axes.length) : 0;
    const { heap } = engine;
    for (let a = 0, at = this.#axes; axes && a < axes.length; a++) {
      heap[at++] = axes[a].coordinate;
      heap[at++] = axes[a].shift;
      heap[at++] = axes[a].factor;
    }
    this.#panels = engine.reserve(panels.length);
    engine.heap.set(panels, this.#panels);
    if (!singles) return;
    const wide = pack(basis, 2 * PANEL);
    this.#singlePanels = engine.reserve(wide.length / 2);
    engine.runtime.heap.singles.set(wide, 2 * this.#singlePanels);
  }

  values(points: Matrix, out: Block, lower = false): void {
    if (this.#singlePanels) this.#run(OPERATION.evaluateSingles, 'single', points, rowsOf(out, lower));
    else this.#run(OPERATION.evaluate, 'value', points, rowsOf(out, lower));
  }

  slopes(points: Matrix, out: Block): void {
    this.#run(OPERATION.evaluate, 'slope', points, rowsOf(out, false));
  }

  combine(points: Matrix, { address, rows: outputs, stride }: Block, out: Float64Array): void {
    const engine = this.#engine;
    const mark = engine.mark();
    const sums = engine.reserve(points.rows * outputs);
    this.#run(OPERATION.combine, 'value', points, (row) => [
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
    this.#run(OPERATION.nearest, 'value', points, (row) => [8 * (found + 2 * row)]);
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

  #run(operation: number, variant: FormulaVariant, points: Matrix, outputAt: (row: number) => number[]): void {
    const engine = this.#engine;
    const { kernel, alpha, manhattan, centers } = this.#basis;
    const [{ rows }, { columns }] = [points, centers];
    const formula = formulaIndex(kernel, variant);
    const [panels, bytes] = variant === 'single' ? [this.#singlePanels as number, 4] : [this.#panels, 8];
    const slab = Math.min(rows, BASIS_ROWS * Math.ceil(SLAB_ENTRIES / BASIS_ROWS / (points.columns + 1)));
    const mark = engine.mark();
    const copied = this.#axes > 0;
    const given = engine.reserve(slab * (points.columns + (copied ? columns : 0)));
    const placed = copied ? given + slab * points.columns : given;
    for (let row = 0; row < rows; row += slab) {
      const count = Math.min(slab, rows - row);
      const piece = count === rows ? points : rowRange(points, row, row + count);
      engine.heap.set(piece.data, given);
      const args = [8 * placed, count, bytes * columns, 8 * panels, centers.rows, +manhattan, formula, alpha * alpha];
      args.push(8 * given, 8 * points.columns, 8 * this.#axes, ...outputAt(row));
      engine.run(operation, Math.ceil(count / BASIS_ROWS), count * centers.rows * (3 * columns + KERNEL_COST), args);
    }
    engine.release(mark);
  }
}
