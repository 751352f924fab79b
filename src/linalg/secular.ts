import type { CpuEngine } from '../engine/cpu.ts';

/** Bisection alone would finish in about half as many. */
const MOST_STEPS = 400;

/**
 * The eigenproblem of diag(poles) + zzᵀ, where the poles rise strictly and no z is zero. Root j lies above pole j.
 * It is held as an offset from the nearer pole, which keeps its distance to every pole accurate.
 */
export class SecularEquation {
  readonly #engine: CpuEngine;
  /** Addresses of arrays. */
  readonly #poles: number;
  readonly #squares: number;
  readonly #sums: number;
  readonly #signs: Float64Array;
  readonly #origins: Float64Array;
  readonly #offsets: Float64Array;
  readonly #products: Float64Array;
  #count = 0;

  constructor(engine: CpuEngine, capacity: number) {
    this.#engine = engine;
    [this.#poles, this.#squares, this.#sums] = [capacity, capacity, 4].map((size) => engine.reserve(size));
    [this.#signs, this.#origins, this.#offsets, this.#products] = [0, 0, 0, 0].map(() => new Float64Array(capacity));
  }

  clear(): void {
    this.#count = 0;
  }

  add(pole: number, z: number): void {
    const { heap } = this.#engine;
    heap[this.#poles + this.#count] = pole;
    heap[this.#squares + this.#count] = z * z;
    this.#signs[this.#count++] = Math.sign(z);
  }

  /** Finds root j, and gives it. */
  solve(j: number): number {
    const { heap } = this.#engine;
    const count = this.#count;
    const poles = this.#poles;
    const squares = this.#squares;
    const sums = this.#sums;
    if (count === 1) return this.#keep(0, heap[poles], heap[squares]);

    // The terms before `split` fall on one side of the two poles that the model keeps, and the others on the other.
    const last = j === count - 1;
    const split = last ? j : j + 1;
    let near = j;
    let far = last ? j - 1 : j + 1;
    let low = 0;
    let high = 0;
    if (last) for (let i = 0; i < count; i++) high += heap[squares + i] * (1 + 4 * Number.EPSILON);
    else high = heap[poles + far] - heap[poles + near];
    let offset = high / 2;
    let exactWeight = true;
    let previous = 0;

    for (let step = 0; step < MOST_STEPS; step++) {
      const origin = heap[poles + near];
      this.#engine.poleSums(poles, squares, split, origin, offset, sums);
      this.#engine.poleSums(poles + split, squares + split, count - split, origin, offset, sums + 2);
      const value = 1 + heap[sums] + heap[sums + 2];
      const slope = heap[sums + 1] + heap[sums + 3];
      const noise = 2 * (1 + Math.abs(heap[sums]) + Math.abs(heap[sums + 2])) + Math.abs(offset) * slope;
      if (Math.abs(value) <= Number.EPSILON * noise) return this.#keep(j, origin, offset);

      if (step === 0 && value < 0 && !last) {
        [near, far] = [far, near];
        [offset, high] = [-offset, 0];
      }
      if (value < 0) low = offset;
      else high = offset;
      if (step > 1 && value * previous > 0 && Math.abs(value) > Math.abs(previous) / 10) exactWeight = !exactWeight;
      previous = value;

      // Model the function as a constant and two poles, with the same value and, after the first step, slope.
      const gap = heap[poles + far] - heap[poles + near];
      const nearWeight = exactWeight ? heap[squares + near] : offset * offset * heap[sums + (near < split ? 1 : 3)];
      const farWeight =
        step === 0 ? heap[squares + far] : (gap - offset) ** 2 * Math.max(0, slope - nearWeight / (offset * offset));
      const constant = value + nearWeight / offset - farWeight / (gap - offset);
      let next = modelRoot(constant, nearWeight, farWeight, gap, last);
      if (Math.abs(next - offset) <= Number.EPSILON * Math.abs(offset))
        return this.#keep(j, heap[poles + near], offset);
      if (!(next > low && next < high)) next = (low + high) / 2;
      if (next === low || next === high) return this.#keep(j, heap[poles + near], offset);
      offset = next;
    }
    throw new Error('The eigenvalues did not converge.');
  }

  #keep(j: number, origin: number, offset: number): number {
    this.#origins[j] = origin;
    this.#offsets[j] = offset;
    return origin + offset;
  }

  /**
   * Once all roots are found, writes one eigenvector a row, with pole i's entry in column `columnOf[i]`. They belong to
   * the z for which the roots are exact (Gu and Eisenstat), and so are orthogonal however close the roots are.
   */
  writeVectors(address: number, stride: number, columnOf: Int32Array): void {
    const { heap } = this.#engine;
    const count = this.#count;
    const poles = this.#poles;
    const origins = this.#origins;
    const offsets = this.#offsets;
    const z = this.#products;
    for (let i = 0; i < count; i++) {
      const pole = heap[poles + i];
      let product = origins[i] - pole + offsets[i];
      for (let j = 0; j < count; j++) {
        if (j !== i) product *= (origins[j] - pole + offsets[j]) / (heap[poles + j] - pole);
      }
      z[i] = this.#signs[i] * Math.sqrt(product);
    }
    for (let j = 0; j < count; j++) {
      const row = address + j * stride;
      let squares = 0;
      for (let i = 0; i < count; i++) {
        const entry = z[i] / (heap[poles + i] - origins[j] - offsets[j]);
        heap[row + columnOf[i]] = entry;
        squares += entry * entry;
      }
      this.#engine.scale(1 / Math.sqrt(squares), row, count);
    }
  }
}

/** The root of constant − near / x + far / (gap − x) between 0 and the gap, or else the one beyond 0. */
function modelRoot(constant: number, near: number, far: number, gap: number, beyond: boolean): number {
  const sum = constant * gap + near + far;
  const root = (beyond ? -1 : 1) * Math.sqrt((constant * gap + far - near) ** 2 + 4 * near * far);
  return sum * root > 0 ? (2 * near * gap) / (sum + root) : (sum - root) / (2 * constant);
}
