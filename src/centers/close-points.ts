import { momentsOf } from '../design/moments.ts';
import type { Job } from '../engine/job.ts';
import { type Matrix, pickRows, rowRange } from '../support/matrix.ts';
import { median, range, sum } from '../support/vector.ts';
import type { KdTree } from './kd-tree.ts';

/** A group is this many times closer together than it is to a typical neighbor, and to its nearest one. */
const CLOSER = { typical: 25, nearest: 3 };
/** Its values force a slope this many times steeper than any around it. */
const STEEPER = 10;
/** The points around a group that it is compared with, and the fewest that will do. */
const AROUND = { most: 8, least: 4 };
/** With more points than this a group may be a finely sampled area, and with more than `most` it is one. */
const GROUP = { plain: 3, most: 32 };
/** A node with this many points holds more than one group, so its size tells the spacing there. */
const SPACING_POINTS = 2 * GROUP.most;

/**
 * Finds the points that nearly coincide and disagree, which an interpolant could only join by overshooting wildly.
 * Gives each row, in the order before the tree's, a label that it shares with its group; or nothing if there is none.
 */
export async function findCloseGroups(job: Job, tree: KdTree, values: Matrix): Promise<Float64Array | undefined> {
  const { order, starts, ends, children, points } = tree;
  const y = pickRows(values, order);
  const grouped = new Uint8Array(points.rows);
  let labels: Float64Array | undefined;
  for (const pending = [0]; pending.length > 0; ) {
    const node = pending.pop() as number;
    const size = (of: number) => ends[of] - starts[of];
    const halves = children[node] ? [children[node], children[node] + 1] : [];
    pending.push(...halves.filter((half) => size(half) >= SPACING_POINTS));
    const pieces = halves.length > 0 ? halves.filter((half) => size(half) < SPACING_POINTS) : [node];
    if (pieces.length === 0) continue;
    const isSuspect = screen(tree, y, node);
    for (const piece of pieces) {
      for (let row = starts[piece]; row < ends[piece]; row++) {
        if (grouped[row] || !isSuspect(row)) continue;
        const group = steepGroup(tree, y, row);
        if (!group || group.some((member) => grouped[member])) continue;
        labels ??= Float64Array.from(range(points.rows));
        for (const member of group) {
          grouped[member] = 1;
          labels[order[member]] = order[row];
        }
      }
    }
    await job.pause();
  }
  return labels;
}

/** A cheap test that nearly all points of a smooth surface fail: a close neighbor, at a slope that stands out. */
function screen(tree: KdTree, y: Matrix, node: number): (row: number) => boolean {
  const diameter = tree.diameter(node);
  const spacing = diameter * (4 / (tree.ends[node] - tree.starts[node])) ** (1 / tree.points.columns);
  const radius = (2 * spacing) / CLOSER.typical;
  const { low, high } = momentsOf(rowRange(y, tree.starts[node], tree.ends[node]));
  return (row) => {
    const other = tree.neighborWithin(row, radius, tree.encloses(node, row, radius) ? node : 0);
    for (let k = 0; other >= 0 && k < y.columns; k++) {
      const rise = Math.abs(y.data[row * y.columns + k] - y.data[other * y.columns + k]);
      if (rise * diameter > 2 * (high[k] - low[k]) * Math.sqrt(tree.squaredDistance(row, other))) return true;
    }
    return false;
  };
}

function steepGroup(tree: KdTree, y: Matrix, row: number): number[] | undefined {
  const { rows, distances } = tree.nearest(row, GROUP.most + AROUND.most);
  for (let size = Math.min(GROUP.most, rows.length - AROUND.least); size >= 2; size--) {
    const radius = distances[size - 1];
    const typical = distances[size + AROUND.least - 1];
    if (typical < CLOSER.typical * radius || distances[size] < CLOSER.nearest * radius) continue;
    const [group, around] = [rows.slice(0, size), rows.slice(size, size + AROUND.most)];
    if (range(y.columns).some((output) => isSteep(tree, y, output, group, around, typical))) return group;
  }
  return undefined;
}

function isSteep(tree: KdTree, y: Matrix, output: number, group: number[], around: number[], spacing: number): boolean {
  const value = (row: number) => y.data[row * y.columns + output];
  const distance = (a: number, b: number) => Math.sqrt(tree.squaredDistance(a, b));
  const steepest = (row: number, others: number[], beyond = 0) =>
    others.reduce((most, other) => {
      const run = distance(row, other);
      return run > beyond ? Math.max(most, Math.abs(value(row) - value(other)) / run) : most;
    }, 0);
  const mean = sum(group.map(value)) / group.length;
  const nearby = Math.max(
    ...around.map((row) => Math.abs(value(row) - mean) / distance(row, group[0])),
    // Another noisy pair among the neighbors is no excuse for this one.
    ...around.map((row) => steepest(row, around, spacing / 5)),
    group.length > GROUP.plain ? median(around.map((row) => steepest(row, around))) : 0,
  );
  const isMoreThanRounding = group.some((row) => Math.abs(value(row) - mean) > 1e-13 * Math.abs(mean));
  return isMoreThanRounding && group.some((row) => steepest(row, group) > STEEPER * nearby);
}
