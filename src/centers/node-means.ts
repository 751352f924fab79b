import { type Rows, selectRows } from '../data/dataset.ts';
import { type Matrix, pickRows, zeros } from '../support/matrix.ts';
import type { KdTree } from './kd-tree.ts';

type WeightedRows = Rows & { weights: Float64Array };

/** Each node of a tree as one weighted row: the mean place and the mean value of its points. */
export class NodeMeans {
  /** The tree's points in their first order, with a weight each. */
  readonly sites: WeightedRows;
  readonly #means: WeightedRows;
  readonly #members = new Map<number, number>();

  constructor({ nodes, children, starts, ends, order }: KdTree, { x, y, weights }: Rows) {
    this.sites = { x, y, weights: weights ?? new Float64Array(x.rows).fill(1) };
    const means = { x: zeros(nodes, x.columns), y: zeros(nodes, y.columns), weights: new Float64Array(nodes) };
    const absorb = (node: number, from: WeightedRows, row: number) => {
      means.weights[node] += from.weights[row];
      const share = from.weights[row] / means.weights[node];
      moveToward(means.x, node, from.x, row, share);
      moveToward(means.y, node, from.y, row, share);
    };
    for (let node = nodes - 1; node >= 0; node--) {
      const left = children[node];
      if (left) for (let child = left; child <= left + 1; child++) absorb(node, means, child);
      else for (let row = starts[node]; row < ends[node]; row++) absorb(node, this.sites, order[row]);
    }
    this.#means = means;
  }

  rowsOf(nodes: number[]): Rows {
    return selectRows(this.#means, nodes);
  }

  /** Numbers the nodes after the sites, in the order in which they are first asked for. */
  memberFor(node: number): number {
    if (!this.#members.has(node)) this.#members.set(node, this.sites.x.rows + this.#members.size);
    return this.#members.get(node) as number;
  }

  /** Those of the nodes that have a number. */
  places(): Matrix {
    return pickRows(this.#means.x, [...this.#members.keys()]);
  }
}

function moveToward({ data, columns }: Matrix, row: number, target: Matrix, targetRow: number, share: number): void {
  for (let j = 0; j < columns; j++) {
    data[row * columns + j] += share * (target.data[targetRow * columns + j] - data[row * columns + j]);
  }
}
