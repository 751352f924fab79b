import { type Block, part } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { multiply } from './product.ts';
import { type Bands, largestMagnitude } from './reduction.ts';
import { SecularEquation } from './secular.ts';

/** Up to this order a part of the problem is solved without a pause. */
const BRIEF = 128;
/** The halves of the columns in which an eigenvector is not zero. */
const [LEFT, BOTH, RIGHT] = [1, 3, 2];

type Product = [a: Block, b: Block, c: Block];

/**
 * Cuppen's divide and conquer on a symmetric tridiagonal matrix. Replaces the diagonal by the eigenvalues, and the
 * zeros of `vectors` by one eigenvector a row.
 */
export function tridiagonalEigen(job: Job, bands: Bands, vectors: Block): Promise<void> {
  return scoped(job, () => new Divided(job, bands, vectors).solve(0, vectors.rows));
}

class Divided {
  readonly #job: Job;
  readonly #values: Float64Array;
  readonly #beside: Float64Array;
  readonly #vectors: Block;
  readonly #tolerance: number;
  readonly #equation: SecularEquation;
  readonly #gathered: Block;
  readonly #mixing: Block;
  readonly #z: Float64Array;
  readonly #sides: Int32Array;
  readonly #columnOf: Int32Array;

  constructor(job: Job, { diagonal, beside }: Bands, vectors: Block) {
    const order = vectors.rows;
    this.#job = job;
    this.#values = diagonal;
    this.#beside = beside;
    this.#vectors = vectors;
    this.#tolerance = 2 * Number.EPSILON * Math.max(largestMagnitude(diagonal), largestMagnitude(beside));
    this.#equation = new SecularEquation(job.host, order);
    [this.#gathered, this.#mixing] = [0, 0].map(() => ({
      ...vectors,
      address: job.host.reserve(order * vectors.stride),
    }));
    this.#z = new Float64Array(order);
    [this.#sides, this.#columnOf] = [0, 0].map(() => new Int32Array(order));
  }

  async solve(first: number, end: number): Promise<void> {
    if (end - first <= BRIEF) return this.#solveBriefly(first, end);
    const middle = this.#tear(first, end);
    await this.solve(first, middle);
    await this.solve(middle, end);
    for (const product of this.#merge(first, middle, end)) await multiply(this.#job, ...product);
  }

  #solveBriefly(first: number, end: number): void {
    if (end - first === 1) {
      this.#job.host.heap[this.#row(first) + first] = 1;
      return;
    }
    const middle = this.#tear(first, end);
    this.#solveBriefly(first, middle);
    this.#solveBriefly(middle, end);
    for (const product of this.#merge(first, middle, end)) this.#job.host.multiply(...product);
  }

  #row(index: number): number {
    return this.#vectors.address + index * this.#vectors.stride;
  }

  /** Takes out the rank-one term that joins the two halves. */
  #tear(first: number, end: number): number {
    const middle = (first + end) >> 1;
    const coupling = Math.abs(this.#beside[middle - 1]);
    this.#values[middle - 1] -= coupling;
    this.#values[middle] -= coupling;
    return middle;
  }

  /** Puts that term back. Gives the products that turn the halves' eigenvectors into those of the whole. */
  #merge(first: number, middle: number, end: number): Product[] {
    const { heap } = this.#job.host;
    const values = this.#values;
    const sides = this.#sides;
    const size = end - first;
    const kept = this.#deflate(first, middle, end);

    // Rows that lie in one half are grouped, so that the products skip their zeros.
    let gathered = 0;
    const [leftEnd, bothEnd] = [LEFT, BOTH, RIGHT].map((side) => {
      for (let i = 0; i < kept.length; i++) {
        if (sides[kept[i]] !== side) continue;
        const source = this.#row(kept[i]) + first;
        heap.copyWithin(this.#gathered.address + gathered * this.#gathered.stride, source, source + size);
        this.#columnOf[i] = gathered++;
      }
      return gathered;
    });
    this.#equation.clear();
    for (const index of kept) this.#equation.add(values[index], this.#z[index]);

    // The new eigenvectors take the first rows. Settled ones there move to rows that have just been vacated.
    let vacated = first + kept.length;
    for (let index = first; index < first + kept.length; index++) {
      if (sides[index] !== 0) continue;
      while (sides[vacated] === 0) vacated++;
      heap.copyWithin(this.#row(vacated) + first, this.#row(index) + first, this.#row(index) + end);
      values[vacated++] = values[index];
    }
    for (let j = 0; j < kept.length; j++) values[first + j] = this.#equation.solve(j);
    this.#equation.writeVectors(this.#mixing.address, this.#mixing.stride, this.#columnOf);

    const product = (from: number, to: number, column: number, columns: number): Product => [
      part(this.#mixing, 0, kept.length, from, to - from),
      part(this.#gathered, from, to - from, column, columns),
      part(this.#vectors, first, kept.length, first + column, columns),
    ];
    return [product(0, bothEnd, 0, middle - first), product(leftEnd, kept.length, middle - first, end - middle)];
  }

  /**
   * Settles each row that the joining term hardly touches, and one of each pair with nearly equal eigenvalues, and
   * sets their sides to 0. Gives the other rows, with strictly rising eigenvalues.
   */
  #deflate(first: number, middle: number, end: number): number[] {
    const { heap } = this.#job.host;
    const values = this.#values;
    const sides = this.#sides;
    const z = this.#z;
    const coupling = this.#beside[middle - 1];
    const weight = Math.sqrt(Math.abs(coupling));
    const touched: number[] = [];
    for (let index = first; index < end; index++) {
      const row = this.#row(index);
      z[index] = index < middle ? weight * heap[row + middle - 1] : Math.sign(coupling) * weight * heap[row + middle];
      const negligible = Math.SQRT2 * weight * Math.abs(z[index]) <= this.#tolerance;
      sides[index] = negligible ? 0 : index < middle ? LEFT : RIGHT;
      if (!negligible) touched.push(index);
    }
    touched.sort((a, b) => values[a] - values[b] || a - b);

    const kept: number[] = [];
    for (const index of touched) {
      const before = kept.at(-1);
      if (before !== undefined && this.#fold(before, index, first, end)) kept.pop();
      kept.push(index);
    }
    return kept;
  }

  /** Rotates row a's share of the joining term into row b, if the coupling that this leaves is negligible. */
  #fold(a: number, b: number, first: number, end: number): boolean {
    const values = this.#values;
    const z = this.#z;
    const length = Math.sqrt(z[a] * z[a] + z[b] * z[b]);
    const cosine = z[b] / length;
    const sine = z[a] / length;
    const gap = values[b] - values[a];
    if (Math.abs(gap * cosine * sine) > this.#tolerance) return false;
    const { heap } = this.#job.host;
    const [rowA, rowB] = [this.#row(a), this.#row(b)];
    for (let j = first; j < end; j++) {
      const entry = heap[rowA + j];
      heap[rowA + j] = cosine * entry - sine * heap[rowB + j];
      heap[rowB + j] = sine * entry + cosine * heap[rowB + j];
    }
    [values[a], values[b]] = [values[a] + gap * sine * sine, values[a] + gap * cosine * cosine];
    z[b] = length;
    this.#sides[b] |= this.#sides[a];
    this.#sides[a] = 0;
    return true;
  }
}
