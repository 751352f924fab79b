import { platform } from '#platform';
import type { KernelName } from '../formulas/kernels.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { square, sum } from '../support/vector.ts';
import { OPERATION } from './binary.generated.ts';
import type { CpuEngine } from './cpu.ts';
import { formulaIndex } from './cpu-basis.ts';
import { packPanels } from './cpu-product.ts';
import type { Job } from './job.ts';
import { COVARIANCE_ROWS, type FormulaVariant, PANEL } from './layout.ts';

/** Rows that only fill out a matrix have so much noise that they tell nothing. */
const FILLER_NUGGET = 1e30;

/** The matrices A = φ(z) + shared · [same group] + diag(nuggets), each on one block of the rows. */
export interface Covariances {
  kernel: KernelName;
  /** Each row's place in widths, one row an axis. */
  places: Matrix;
  /** The targets y, one row an output. */
  targets: Matrix;
  nuggets: Float64Array;
  groups: Float64Array;
  shared: number;
  blocks: readonly (readonly number[])[];
}

/** Slopes of (outputs / 2) · (Σ log det A + Σ yᵀA⁻¹y / signal). Rows that are in no block have zeros. */
export interface CovarianceSlopes {
  inPlaces: Matrix;
  /** In the logarithms of a factor on all nuggets, and of `shared`. */
  inNuggets: number;
  inShared: number;
  /** Each row's error when it is left out of its block, one row an output. */
  residuals: Matrix;
}

const inWholePanels = (count: number) => PANEL * Math.ceil(count / PANEL);
/** Where a slot's first number is, in panels of `steps` steps. Its others follow at every fourth place. */
const startInPanels = (slot: number, steps: number) => (slot - (slot % PANEL)) * steps + (slot % PANEL);

/**
 * Covariance matrices that are factored together, since one alone is too small to share among threads. It holds
 * memory of the job's host until the caller releases it.
 */
export class CovarianceBatch {
  readonly #job: Job;
  readonly #engine: CpuEngine;
  readonly #given: Covariances;
  readonly #order: number;
  /** The row in each slot, that is, in each row of each matrix. A filler has −1. */
  readonly #rows: Int32Array;
  /** Addresses, in the order of the stages' parameters. */
  readonly #at;

  constructor(job: Job, given: Covariances) {
    const { host: engine } = job;
    const { places, targets, blocks } = given;
    const order = inWholePanels(Math.max(...blocks.map((rows) => rows.length)));
    const slots = order * blocks.length;
    this.#job = job;
    this.#engine = engine;
    this.#given = given;
    this.#order = order;
    this.#rows = new Int32Array(slots).fill(-1);
    for (const [index, rows] of blocks.entries()) this.#rows.set(rows, index * order);

    const list = (length: number) => engine.reserve(length * slots);
    const [axes, outputs] = [places.rows + 1, targets.rows].map(inWholePanels);
    const at = {
      ...{ points: list(places.rows), axes: list(axes), targets: list(outputs), groups: list(1), nuggets: list(1) },
      ...{ factors: list(order + PANEL), squares: list(order + PANEL), duals: list(outputs), pulls: list(axes) },
      ...{ diagonal: list(1), sums: engine.allocate(1, slots).address },
    };
    this.#at = at;
    this.#gather(given.groups, at.groups);
    this.#gather(given.nuggets, at.nuggets);
    for (const [index, { length }] of blocks.entries()) {
      engine.heap.fill(FILLER_NUGGET, at.nuggets + index * order + length, at.nuggets + (index + 1) * order);
    }
    // The room for the results is free until then.
    this.#gather(targets.data, at.duals);
    packPanels(engine, { address: at.duals, count: targets.rows, stride: slots, step: 1 }, slots, at.targets);
    this.#gather(places.data, at.pulls);
    engine.heap.fill(1, at.pulls + places.rows * slots, at.pulls + (places.rows + 1) * slots);
    packPanels(engine, { address: at.pulls, count: places.rows + 1, stride: slots, step: 1 }, slots, at.axes);
    packPanels(engine, { address: at.pulls, count: slots, stride: 1, step: slots }, places.rows, at.points);
  }

  /** Σ log det A, and Σ yᵀA⁻¹y. They are not finite if a matrix is not definite. */
  async factor(): Promise<{ volume: number; misfit: number }> {
    await this.#run([OPERATION.fillCovariances, OPERATION.factorCovariances], 'value', this.#given.shared);
    return this.#totals();
  }

  /** Follows `factor`, once. */
  async slopes(signal: number): Promise<CovarianceSlopes> {
    await this.#run([OPERATION.invertFactors, OPERATION.weighSlopes, OPERATION.sumPulls], 'slope', -1 / signal);
    const { targets, shared } = this.#given;
    const { residuals, precisions, duals } = this.#leftOut();
    const half = targets.rows / 2;
    const within = sum(this.#engine.heap.subarray(this.#at.sums, this.#at.sums + this.#rows.length));
    const inNuggets = half * (precisions - duals / signal);
    return { inPlaces: this.#pulls(4 * half), inNuggets, inShared: half * shared * within, residuals };
  }

  /** Follows `slopes`. One block's symmetric matrix of slopes in each pair's z², up to a positive factor. */
  tensions(block: number): Float64Array {
    const { heap } = this.#engine;
    const count = this.#given.blocks[block].length;
    const tensions = new Float64Array(count * count);
    for (let i = 0; i < count; i++) {
      const start = this.#at.squares + startInPanels(block * this.#order + i, this.#order + PANEL);
      for (let j = 0; j < count; j++) tensions[i * count + j] = heap[start + PANEL * j];
    }
    return tensions;
  }

  #totals(): { volume: number; misfit: number } {
    const { heap } = this.#engine;
    const [rows, { diagonal, targets }, outputs] = [this.#rows, this.#at, this.#given.targets.rows];
    let volume = 0;
    let misfit = 0;
    for (let slot = 0; slot < rows.length; slot++) {
      if (rows[slot] < 0) continue;
      volume -= 2 * Math.log(heap[diagonal + slot]);
      for (let k = 0; k < outputs; k++) misfit += square(heap[targets + startInPanels(k, rows.length) + PANEL * slot]);
    }
    return { volume, misfit };
  }

  /** The residuals, and the sums over the rows of the nugget times the diagonal of A⁻¹, and times (A⁻¹y)². */
  #leftOut(): { residuals: Matrix; precisions: number; duals: number } {
    const { heap } = this.#engine;
    const rows = this.#rows;
    const { nuggets, targets } = this.#given;
    const residuals = zeros(targets.rows, targets.columns);
    let precisions = 0;
    let duals = 0;
    for (let slot = 0; slot < rows.length; slot++) {
      const row = rows[slot];
      if (row < 0) continue;
      const precision = heap[this.#at.diagonal + slot];
      const start = this.#at.duals + startInPanels(slot, inWholePanels(targets.rows));
      precisions += nuggets[row] * precision;
      for (let k = 0; k < targets.rows; k++) {
        residuals.data[k * targets.columns + row] = heap[start + PANEL * k] / precision;
        duals += nuggets[row] * square(heap[start + PANEL * k]);
      }
    }
    return { residuals, precisions, duals };
  }

  #pulls(factor: number): Matrix {
    const { heap } = this.#engine;
    const rows = this.#rows;
    const { data, rows: dimensions, columns: count } = this.#given.places;
    const pulls = zeros(dimensions, count);
    for (let slot = 0; slot < rows.length; slot++) {
      if (rows[slot] < 0) continue;
      const sums = this.#at.pulls + startInPanels(slot, inWholePanels(dimensions + 1));
      const total = heap[sums + PANEL * dimensions];
      for (let axis = 0, entry = rows[slot]; axis < dimensions; axis++, entry += count) {
        pulls.data[entry] = factor * (data[entry] * total - heap[sums + PANEL * axis]);
      }
    }
    return pulls;
  }

  /** Writes lists with a number for each row as lists with one for each slot. A filler copies the first row. */
  #gather(values: Float64Array, address: number): void {
    const { heap } = this.#engine;
    const rows = this.#rows;
    const count = this.#given.places.columns;
    for (let start = 0, to = address; start < values.length; start += count) {
      for (let slot = 0; slot < rows.length; slot++) heap[to++] = values[start + Math.max(0, rows[slot])];
    }
  }

  /** Takes a few matrices at a time through all the stages, which keeps them in the cache and the event loop alive. */
  async #run(stages: number[], variant: FormulaVariant, amount: number): Promise<void> {
    const { kernel, places, targets, blocks } = this.#given;
    const order = this.#order;
    const shape = [order, this.#rows.length, places.rows, targets.rows, formulaIndex(kernel, variant)];
    const args = [...shape, ...Object.values(this.#at).map((address) => 8 * address), amount];
    const turn = Math.max(4, platform.cores());
    for (let first = 0; first < blocks.length; first += turn) {
      const count = Math.min(turn, blocks.length - first);
      for (const stage of stages) {
        const tasks = stage === OPERATION.factorCovariances ? count : count * Math.ceil(order / COVARIANCE_ROWS);
        this.#engine.run(stage, tasks, count * order ** 2 * (order / 3 + places.rows), [first, ...args]);
        await this.#job.pause();
      }
    }
  }
}
