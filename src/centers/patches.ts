import type { Job } from '../engine/job.ts';
import { largest, range } from '../support/vector.ts';
import { type Box, Cover } from './cover.ts';
import type { KdTree } from './kd-tree.ts';

/** By the count of dimensions: the most points under a cell's weight, and how many it sees of those beyond. */
const PATCH_SIZES = [
  { inside: 32, beyond: 20 },
  { inside: 96, beyond: 56 },
  { inside: 128, beyond: 96 },
  { inside: 256, beyond: 128 },
];
/** The root stands for all points, far from them. */
const ROOT_NODES = 400;

export interface PatchView {
  /** How far a cell sees, in multiples of its size. */
  reach: number;
  /** Whether a node of the tree is seen as its mean, which is numbered after the points, or as one of its points. */
  averaged: boolean;
}

/** Lays cells over the points of a tree, each small enough to be solved quickly. */
export class PatchLayout {
  readonly cover: Cover;
  readonly #tree: KdTree;
  readonly #view: PatchView;
  readonly #sizes: (typeof PATCH_SIZES)[number];

  static async build(job: Job, tree: KdTree, view: PatchView): Promise<PatchLayout> {
    const layout = new PatchLayout(tree, view);
    const { cover } = layout;
    for (let cell = 0; cell < cover.cells.length; cell++) {
      const { inside } = layout.#sizes;
      if (layout.#countIn(cover.support(cell), 0, inside + 1) > inside && isDivisible(cover.cells[cell]))
        cover.split(cell);
      if (cell % 256 === 0) await job.pause();
    }
    return layout;
  }

  private constructor(tree: KdTree, view: PatchView) {
    const { bounds, points } = tree;
    const extents = range(points.columns).map((a) => bounds[2 * a + 1] - bounds[2 * a]);
    // Twice as wide as the points, so that the cells grow gradually into the root's own weight.
    const half = extents.map((extent) => extent && Math.max(...extents));
    this.cover = new Cover({ middle: extents.map((extent, a) => bounds[2 * a] + extent / 2), half });
    this.#tree = tree;
    this.#view = view;
    this.#sizes = PATCH_SIZES[Math.min(half.filter(Boolean).length, PATCH_SIZES.length) - 1] ?? PATCH_SIZES[0];
  }

  /** The squared distance from a box to a node's bounds. */
  #squaredGap({ middle, half }: Box, node: number): number {
    const { bounds } = this.#tree;
    let square = 0;
    for (let a = 0, at = 2 * node * half.length; a < half.length; a++, at += 2) {
      const gap = Math.max(bounds[at] - middle[a], middle[a] - bounds[at + 1]) - half[a];
      if (gap > 0) square += gap * gap;
    }
    return square;
  }

  /** The node's points in the box. Counting stops once there are `enough`. */
  #countIn(box: Box, node: number, enough: number): number {
    if (enough <= 0 || this.#squaredGap(box, node) > 0) return 0;
    const { children, starts, ends, points } = this.#tree;
    const left = children[node];
    if (left) {
      const found = this.#countIn(box, left, enough);
      return found + this.#countIn(box, left + 1, enough - found);
    }
    let found = 0;
    for (let row = starts[node]; row < ends[node]; row++) found += +contains(box, points.data, row);
    return found;
  }

  /**
   * What a cell's surface is solved on: every point under its weight, and ever coarser samples of the rest. So a
   * cell in a gap, or on one of several tracks, still knows what lies on all sides of it.
   */
  members(cell: number): Int32Array {
    const { reach, averaged } = this.#view;
    const tree = this.#tree;
    const support = this.cover.support(cell);
    const size = largest(support.half);
    const isOuter = cell === 0 && this.cover.children[0] > 0;
    const rows: number[] = [];
    const nodes: number[] = [];
    const urgencies: number[] = [];
    let beyond = 0;
    const open = (node: number) => {
      const left = tree.children[node];
      if (left) {
        consider(left);
        consider(left + 1);
      }
      for (let row = tree.starts[node]; !left && row < tree.ends[node]; row++) {
        rows.push(row);
        beyond += +(isOuter || !contains(support, tree.points.data, row));
      }
    };
    const consider = (node: number): void => {
      const gap = Math.sqrt(this.#squaredGap(support, node));
      if (gap > reach * size) return;
      if ((gap === 0 && !isOuter) || tree.ends[node] - tree.starts[node] === 1) open(node);
      else {
        nodes.push(node);
        urgencies.push(tree.diameter(node) / (gap + size / 4) ** 1.5);
      }
    };
    consider(0);
    // A cell with few points of its own depends the more on those around it.
    const spare = Math.max(0, this.#sizes.inside / 3 - (rows.length - beyond));
    const wanted = isOuter ? ROOT_NODES : (averaged ? 2 : 1) * this.#sizes.beyond + 4 * spare;
    while (nodes.length > 0 && beyond + nodes.length < wanted) {
      let most = 0;
      for (let i = 1; i < nodes.length; i++) if (urgencies[i] > urgencies[most]) most = i;
      const node = nodes[most];
      nodes[most] = nodes[nodes.length - 1];
      urgencies[most] = urgencies[nodes.length - 1];
      nodes.pop();
      urgencies.pop();
      open(node);
    }
    for (const node of nodes) {
      rows.push(averaged ? tree.points.rows + node : (tree.starts[node] + tree.ends[node]) >> 1);
    }
    return new Int32Array(rows);
  }
}

function contains({ middle, half }: Box, data: Float64Array, row: number): boolean {
  for (let a = 0; a < half.length; a++) if (Math.abs(data[row * half.length + a] - middle[a]) > half[a]) return false;
  return true;
}

/** Whether rounding leaves room for smaller cells. */
const isDivisible = ({ middle, half }: Box) => Math.max(...half) > 16 * Number.EPSILON * largest(middle);
