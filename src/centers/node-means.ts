import type { Rows } from '../data/dataset.ts';
import { type Matrix, stackRows, zeros } from '../support/matrix.ts';
import type { KdTree } from './kd-tree.ts';

/** The rows of a tree's points, then one for each node: its points' mean place, mean value and total weight. */
export function withNodeMeans({ nodes, children, starts, ends }: KdTree, sites: Rows): Rows {
  const count = sites.x.rows;
  const [x, y] = [sites.x, sites.y].map((matrix) => stackRows(matrix, zeros(nodes, matrix.columns)));
  const weights = new Float64Array(count + nodes).fill(1, 0, count);
  weights.set(sites.weights ?? []);
  const absorb = (row: number, other: number) => {
    weights[row] += weights[other];
    moveToward(x, row, other, weights[other] / weights[row]);
    moveToward(y, row, other, weights[other] / weights[row]);
  };
  for (let node = nodes - 1; node >= 0; node--) {
    const left = children[node];
    if (left) for (let child = left; child <= left + 1; child++) absorb(count + node, count + child);
    else for (let row = starts[node]; row < ends[node]; row++) absorb(count + node, row);
  }
  return { x, y, weights };
}

function moveToward({ data, columns }: Matrix, row: number, target: number, share: number): void {
  for (let j = 0; j < columns; j++)
    data[row * columns + j] += share * (data[target * columns + j] - data[row * columns + j]);
}
