import type { Matrix } from '../support/matrix.ts';

/** A cell's weight fades out this share of its half side beyond each face, and is full as far inside. */
const OVERLAP = 0.25;
/** The root's own weight begins this share of its half side from the middle, and is full at its faces. */
const OUTSKIRTS = 0.6;

/** An axis-aligned box. It has no end along an axis whose half side is 0. */
export interface Box {
  middle: number[];
  half: number[];
}

/** Rises from 0 at 0 to 1 at 1, with two continuous derivatives. */
const rise = (t: number) => (t <= 0 ? 0 : t >= 1 ? 1 : t * t * t * (10 + t * (6 * t - 15)));
const riseSlope = (t: number) => (t <= 0 || t >= 1 ? 0 : 30 * (t * (1 - t)) ** 2);

/**
 * Boxes that halve a root box again and again, with smooth weights whose sum is positive everywhere. Each leaf has a
 * weight around itself, and the root has one outside them all. Saved models depend on these weights.
 */
export class Cover {
  readonly cells: Box[];
  /** The first of a cell's two consecutive children, or 0 for a leaf. */
  readonly children = [0];
  readonly #axes = [0];

  constructor(root: Box) {
    this.cells = [root];
  }

  /** Halves a leaf across its longest side. */
  split(cell: number): void {
    const { middle, half } = this.cells[cell];
    const axis = half.indexOf(Math.max(...half));
    const halved = half.with(axis, half[axis] / 2);
    this.children[cell] = this.cells.length;
    this.#axes[cell] = axis;
    for (const side of [-1, 1]) {
      this.cells.push({ middle: middle.with(axis, middle[axis] + side * halved[axis]), half: halved });
      this.children.push(0);
      this.#axes.push(0);
    }
  }

  /** The box outside which a leaf's weight is 0. */
  support(cell: number): Box {
    const { middle, half } = this.cells[cell];
    return { middle, half: half.map((side) => side * (1 + OVERLAP)) };
  }

  /** The cells that have a weight, with neighbors near each other in the list. */
  weighted(): number[] {
    const cells = this.children[0] ? [0] : [];
    for (const pending = [0]; pending.length > 0; ) {
      const cell = pending.pop() as number;
      if (this.children[cell]) pending.push(this.children[cell] + 1, this.children[cell]);
      else cells.push(cell);
    }
    return cells;
  }

  /** Each cell that has a weight at some of the points, with their rows, which last until the next is asked for. */
  *distribute(points: Matrix): Generator<{ cell: number; rows: Int32Array }> {
    const { data, rows: count, columns } = points;
    // One list a depth: those of a cell's forebears stay untouched until its last descendant is done.
    const lists = [new Int32Array(count)];
    for (let row = 0; row < count; row++) lists[0][row] = row;
    for (const pending = [{ cell: 0, depth: 0, size: count, axis: -1 }]; pending.length > 0; ) {
      const { cell, depth, size, axis } = pending.pop() as (typeof pending)[number];
      if (!(lists[depth]?.length >= size)) lists[depth] = new Int32Array(size);
      const found = cell ? keepNear(points, axis, this.cells[cell], lists[depth - 1], size, lists[depth]) : size;
      if (found === 0) continue;
      const left = this.children[cell];
      if (!left) yield { cell, rows: lists[depth].subarray(0, found) };
      for (let child = left + 1; left && child >= left; child--) {
        pending.push({ cell: child, depth: depth + 1, size: found, axis: this.#axes[cell] });
      }
    }
    if (!this.children[0]) return;
    const { middle, half } = this.cells[0];
    let found = 0;
    for (let row = 0; row < count; row++) {
      let outside = false;
      for (let a = 0; a < columns; a++) {
        outside ||= half[a] > 0 && Math.abs(data[row * columns + a] - middle[a]) > OUTSKIRTS * half[a];
      }
      if (outside) lists[0][found++] = row;
    }
    if (found > 0) yield { cell: 0, rows: lists[0].subarray(0, found) };
  }

  /** The cell's weight at the given rows. With `along`, its slope along that axis instead. */
  weights(cell: number, { data, columns }: Matrix, rows: Int32Array, along = -1): Float64Array {
    const { middle, half } = this.cells[cell];
    const weights = new Float64Array(rows.length);
    if (!this.children[0] || half[along] === 0) return weights.fill(along < 0 ? 1 : 0);
    weights.fill(1);
    const [inner, outer] = cell === 0 ? [OUTSKIRTS, 1] : [1 - OVERLAP, 1 + OVERLAP];
    for (let a = 0; a < columns; a++) {
      const rate = 1 / ((outer - inner) * half[a]);
      for (let i = 0; half[a] > 0 && i < rows.length; i++) {
        const offset = data[rows[i] * columns + a] - middle[a];
        const t = (outer * half[a] - Math.abs(offset)) * rate;
        weights[i] *= a === along ? -Math.sign(offset) * rate * riseSlope(t) : rise(t);
      }
    }
    return cell === 0 ? weights.map((inside) => (along < 0 ? 1 : 0) - inside) : weights;
  }
}

/** Copies to `kept` those of the first `size` rows that are under a cell's weight along one axis. Gives their count. */
function keepNear(
  { data, columns }: Matrix,
  axis: number,
  cell: Box,
  rows: Int32Array,
  size: number,
  kept: Int32Array,
): number {
  const middle = cell.middle[axis];
  const reach = cell.half[axis] * (1 + OVERLAP);
  let found = 0;
  for (let i = 0; i < size; i++) {
    const row = rows[i];
    kept[found] = row;
    found += +(Math.abs(data[row * columns + axis] - middle) < reach);
  }
  return found;
}
