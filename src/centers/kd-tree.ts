import type { Job } from '../engine/job.ts';
import type { Matrix } from '../support/matrix.ts';

const LEAF_POINTS = 4;
const POINTS_BETWEEN_PAUSES = 2 ** 16;

export interface Neighbors {
  /** Rows of the tree's `points`, nearest first. */
  rows: number[];
  distances: number[];
}

/**
 * Each node is halved across the middle of its longest side, so nodes follow the gaps in clustered data. Node 0 is
 * the root, and a node comes before its children.
 */
export class KdTree {
  /** The points, reordered so that each node's are the rows from its start up to its end. */
  readonly points: Matrix;
  /** The row that each of `points` had before. */
  readonly order: Int32Array;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  /** The first of a node's two consecutive children, or 0 for a leaf. */
  readonly children: Int32Array;
  /** The least and the greatest value of each coordinate in turn, node after node. */
  readonly bounds: Float64Array;
  nodes = 1;

  static async build(job: Job, points: Matrix): Promise<KdTree> {
    const tree = new KdTree(points);
    for (const pending = [0]; pending.length > 0; await job.pause()) tree.#grow(pending);
    return tree;
  }

  private constructor({ data, rows, columns }: Matrix) {
    this.points = { data: data.slice(), rows, columns };
    this.order = new Int32Array(rows).map((_, i) => i);
    [this.starts, this.ends, this.children] = [0, 1, 2].map(() => new Int32Array(2 * rows));
    this.bounds = new Float64Array(4 * rows * columns);
    this.ends[0] = rows;
  }

  #grow(pending: number[]): void {
    const { starts, ends, children } = this;
    for (let work = 0; work < POINTS_BETWEEN_PAUSES && pending.length > 0; ) {
      const node = pending.pop() as number;
      const axis = this.#measure(node);
      work += ends[node] - starts[node];
      if (axis < 0 || ends[node] - starts[node] <= LEAF_POINTS) continue;
      const left = this.nodes;
      this.nodes += 2;
      children[node] = left;
      starts[left] = starts[node];
      ends[left] = starts[left + 1] = this.#partition(node, axis);
      ends[left + 1] = ends[node];
      pending.push(left + 1, left);
    }
  }

  /** Sets the node's bounds. Gives its longest axis, or -1 if it is one point. */
  #measure(node: number): number {
    const { data, columns } = this.points;
    const end = this.ends[node] * columns;
    let longest = -1;
    for (let a = 0, most = 0; a < columns; a++) {
      let low = Infinity;
      let high = -Infinity;
      for (let at = this.starts[node] * columns + a; at < end; at += columns) {
        if (data[at] < low) low = data[at];
        if (data[at] > high) high = data[at];
      }
      this.bounds[2 * (node * columns + a)] = low;
      this.bounds[2 * (node * columns + a) + 1] = high;
      if (high - low <= most) continue;
      most = high - low;
      longest = a;
    }
    return longest;
  }

  /** Moves the points of the lower half to the front. Gives the first row of the upper half. */
  #partition(node: number, axis: number): number {
    const { order, bounds, points } = this;
    const { data, columns } = points;
    const at = 2 * (node * columns + axis);
    const middle = (bounds[at] + bounds[at + 1]) / 2;
    // Between neighboring numbers the middle rounds to one of them.
    const cut = middle < bounds[at + 1] ? middle : bounds[at];
    for (let i = this.starts[node], j = this.ends[node] - 1; ; i++, j--) {
      while (data[i * columns + axis] <= cut) i++;
      while (data[j * columns + axis] > cut) j--;
      if (i > j) return i;
      const row = order[i];
      order[i] = order[j];
      order[j] = row;
      for (let a = 0; a < columns; a++) {
        const value = data[i * columns + a];
        data[i * columns + a] = data[j * columns + a];
        data[j * columns + a] = value;
      }
    }
  }

  /** The length of the diagonal of the node's bounds. */
  diameter(node: number): number {
    const { columns } = this.points;
    let square = 0;
    for (let at = 2 * node * columns; at < 2 * (node + 1) * columns; at += 2) {
      square += (this.bounds[at + 1] - this.bounds[at]) ** 2;
    }
    return Math.sqrt(square);
  }

  squaredDistance(row: number, other: number): number {
    const { data, columns } = this.points;
    let square = 0;
    for (let a = 0; a < columns; a++) square += (data[row * columns + a] - data[other * columns + a]) ** 2;
    return square;
  }

  #squaredGap(row: number, node: number): number {
    const { data, columns } = this.points;
    let square = 0;
    for (let a = 0, at = 2 * node * columns; a < columns; a++, at += 2) {
      const value = data[row * columns + a];
      if (value < this.bounds[at]) square += (this.bounds[at] - value) ** 2;
      else if (value > this.bounds[at + 1]) square += (value - this.bounds[at + 1]) ** 2;
    }
    return square;
  }

  /** Some other point of the node that is closer than `radius` to the one at `row`, or -1. */
  neighborWithin(row: number, radius: number, node = 0): number {
    if (this.#squaredGap(row, node) >= radius * radius) return -1;
    const left = this.children[node];
    if (left) {
      const found = this.neighborWithin(row, radius, left);
      return found < 0 ? this.neighborWithin(row, radius, left + 1) : found;
    }
    for (let other = this.starts[node]; other < this.ends[node]; other++) {
      if (other !== row && this.squaredDistance(row, other) < radius * radius) return other;
    }
    return -1;
  }

  /** Whether all that is within `radius` of the point at `row` lies inside the node's bounds. */
  encloses(node: number, row: number, radius: number): boolean {
    const { data, columns } = this.points;
    for (let a = 0, at = 2 * node * columns; a < columns; a++, at += 2) {
      const value = data[row * columns + a];
      if (value - radius < this.bounds[at] || value + radius > this.bounds[at + 1]) return false;
    }
    return true;
  }

  /** The `count` points nearest to the one at `row`, itself included. */
  nearest(row: number, count: number): Neighbors {
    const rows: number[] = [];
    const squares: number[] = [];
    const matters = (square: number) => rows.length < count || square < squares[count - 1];
    const visit = (node: number, gap: number) => {
      if (!matters(gap)) return;
      const left = this.children[node];
      if (left) {
        const leftGap = this.#squaredGap(row, left);
        const rightGap = this.#squaredGap(row, left + 1);
        if (rightGap < leftGap) visit(left + 1, rightGap);
        visit(left, leftGap);
        if (rightGap >= leftGap) visit(left + 1, rightGap);
        return;
      }
      for (let other = this.starts[node]; other < this.ends[node]; other++) {
        const square = this.squaredDistance(row, other);
        if (!matters(square)) continue;
        let at = Math.min(rows.length, count - 1);
        for (; at > 0 && squares[at - 1] > square; at--) {
          rows[at] = rows[at - 1];
          squares[at] = squares[at - 1];
        }
        rows[at] = other;
        squares[at] = square;
      }
    };
    visit(0, 0);
    return { rows, distances: squares.map(Math.sqrt) };
  }
}
