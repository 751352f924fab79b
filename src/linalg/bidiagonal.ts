import type { CpuEngine } from '../engine/cpu.ts';
import { type Block, diagonal, part } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { ROTATE_COLUMNS } from '../engine/layout.ts';
import { type Bands, largestMagnitude } from './reduction.ts';

/** Two sweeps a singular value are usual. */
const MOST_SWEEPS_EACH = 40;
/** The sweeps whose rotations are applied together, so that each strip of the vectors is loaded once for them all. */
const SWEEPS_AT_ONCE = 32;

/** The product of a growing sequence of plane rotations. */
class Rotations {
  /** Those of the latest rotation. */
  cosine = 1;
  sine = 0;
  readonly #engine: CpuEngine;
  readonly #product: Block;
  readonly #padded: Block;
  readonly #queue: number;
  readonly #capacity: number;
  #count = 0;

  constructor(engine: CpuEngine, order: number) {
    this.#engine = engine;
    // An odd number of strips spreads the rows of one strip over the cache.
    this.#padded = engine.allocate(order, ROTATE_COLUMNS * (Math.ceil(order / ROTATE_COLUMNS) | 1));
    this.#product = part(this.#padded, 0, order, 0, order);
    engine.write(diagonal(this.#product), new Float64Array(order).fill(1));
    this.#capacity = Math.max(order, Math.min(SWEEPS_AT_ONCE * order, Math.floor(1e8 / order)));
    this.#queue = engine.reserve(4 * (this.#capacity + order));
  }

  /** True when it should be flushed. Until then there is room for another sweep. */
  get full(): boolean {
    return this.#count >= this.#capacity;
  }

  /** Adds the rotation of rows i and j that takes (x, y) to (length, 0), and gives that length. */
  add(i: number, j: number, x: number, y: number): number {
    const squares = x * x + y * y;
    const length = squares > 1e-280 ? Math.sqrt(squares) : Math.hypot(x, y);
    this.cosine = length > 1e-290 ? x / length : 1;
    this.sine = length > 1e-290 ? y / length : 0;
    const { heap } = this.#engine;
    const entry = this.#queue + 4 * this.#count++;
    heap[entry] = i;
    heap[entry + 1] = j;
    heap[entry + 2] = this.cosine;
    heap[entry + 3] = this.sine;
    return length;
  }

  flush(): void {
    this.#engine.rotate(this.#padded, this.#queue, this.#count);
    this.#count = 0;
  }

  /** Gives the product. Square roots near 1 round down more often than up, so its rows are brought back to length 1. */
  finish(signs?: Float64Array): Block {
    this.flush();
    const squares = this.#engine.rowSquares(this.#product);
    this.#engine.scaleRows(
      this.#product,
      squares.map((square, i) => (signs?.[i] ?? 1) / Math.sqrt(square)),
    );
    return this.#product;
  }
}

/**
 * The implicitly shifted QR iteration on an upper bidiagonal matrix of size near 1. Replaces the diagonal by the
 * singular values, in no order, and gives new blocks with one singular vector a row.
 */
export async function bidiagonalSvd(job: Job, bands: Bands): Promise<{ left: Block; right: Block }> {
  const { diagonal: d, beside: e } = bands;
  const order = d.length;
  const [left, right] = [new Rotations(job.host, order), new Rotations(job.host, order)];
  const tolerance = (Number.EPSILON / 4) * Math.max(largestMagnitude(d), largestMagnitude(e));
  const splits = (i: number) => Math.abs(e[i]) <= tolerance + Number.EPSILON * (Math.abs(d[i]) + Math.abs(d[i + 1]));

  for (let last = order - 1, sweeps = 0; last > 0; ) {
    if (splits(last - 1)) {
      e[--last] = 0;
      continue;
    }
    if (++sweeps > MOST_SWEEPS_EACH * order) throw new Error('The singular values did not converge.');
    let first = last - 1;
    while (first > 0 && !splits(first - 1) && Math.abs(d[first]) > tolerance) first--;
    if (first > 0 && splits(first - 1)) e[first - 1] = 0;
    if (Math.abs(d[first]) <= tolerance) clearRow(bands, first, last, left);
    else sweep(bands, first, last, left, right);
    for (const rotations of [left, right]) {
      if (!rotations.full) continue;
      rotations.flush();
      await job.pause();
    }
  }
  const signs = d.map((value) => (value < 0 ? -1 : 1));
  d.set(d.map(Math.abs));
  return { left: left.finish(), right: right.finish(signs) };
}

/** A zero on the diagonal would stop a sweep. Rotating the rest of its row away splits the matrix there. */
function clearRow({ diagonal: d, beside: e }: Bands, row: number, last: number, left: Rotations): void {
  let bulge = e[row];
  e[row] = 0;
  for (let j = row + 1; j <= last; j++) {
    d[j] = left.add(j, row, d[j], bulge);
    if (j === last) break;
    bulge = -left.sine * e[j];
    e[j] *= left.cosine;
  }
}

/** Chases a bulge down the rows `first` to `last`. */
function sweep(
  { diagonal: d, beside: e }: Bands,
  first: number,
  last: number,
  left: Rotations,
  right: Rotations,
): void {
  const shift = smallerSingularValue(d[last - 1], e[last - 1], d[last]);
  let x = (d[first] - shift) * (d[first] + shift);
  let bulge = d[first] * e[first];
  for (let i = first; i < last; i++) {
    const length = right.add(i, i + 1, x, bulge);
    if (i > first) e[i - 1] = length;
    const above = right.cosine * e[i] - right.sine * d[i];
    const below = right.cosine * d[i + 1];
    d[i] = left.add(i, i + 1, right.cosine * d[i] + right.sine * e[i], right.sine * d[i + 1]);
    x = left.cosine * above + left.sine * below;
    d[i + 1] = left.cosine * below - left.sine * above;
    if (i + 1 === last) break;
    bulge = left.sine * e[i + 1];
    e[i + 1] *= left.cosine;
  }
  e[last - 1] = x;
}

/** Of the triangle with the diagonal a, c and the corner b. */
function smallerSingularValue(a: number, b: number, c: number): number {
  return (2 * Math.abs(a * c)) / (Math.hypot(a + c, b) + Math.hypot(a - c, b));
}
