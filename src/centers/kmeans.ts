import type { Engine } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { slabRows } from '../linalg/product.ts';
import { type Matrix, pickRows, rowRange, zeros } from '../support/matrix.ts';
import type { Random } from '../support/random.ts';
import { square } from '../support/vector.ts';

const MOST_STEPS = 20;
/** Lloyd's steps stop when one lowers the sum of squared distances by less than this share. */
const SETTLED = 2e-3;

export interface Nearest {
  index: Int32Array;
  squared: Float64Array;
}

/** Each point's nearest center, and the squared Euclidean distance to it. */
export function nearestOf(engine: Engine, points: Matrix, centers: Matrix): Nearest {
  const mark = engine.mark();
  const widths = new Float64Array(centers.rows).fill(1);
  const nearest = engine.loadBasis({ kernel: 'linear', alpha: 1, manhattan: false, centers, widths }).nearest(points);
  engine.release(mark);
  return nearest;
}

/** `nearestOf`, with pauses. */
export async function findNearest(job: Job, points: Matrix, centers: Matrix): Promise<Nearest> {
  const all = { index: new Int32Array(points.rows), squared: new Float64Array(points.rows) };
  const size = slabRows(job.engine, centers.rows * (3 * points.columns + 8));
  for (let row = 0; row < points.rows; row += size) {
    const { index, squared } = nearestOf(job.engine, rowRange(points, row, Math.min(row + size, points.rows)), centers);
    all.index.set(index, row);
    all.squared.set(squared, row);
    await job.pause();
  }
  return all;
}

function squaredDistance({ data, columns }: Matrix, a: number, b: number): number {
  let total = 0;
  for (let j = 0; j < columns; j++) total += square(data[a * columns + j] - data[b * columns + j]);
  return total;
}

function drawFrom(cumulative: Float64Array, random: Random): number {
  const target = random() * cumulative[cumulative.length - 1];
  let [low, high] = [0, cumulative.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (cumulative[middle] > target) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * k-means++. The distances are brought up to date a batch at a time; rejecting a draw in proportion to how much
 * its distance has shrunk since then keeps the distribution exact.
 */
async function seed(job: Job, points: Matrix, count: number, random: Random): Promise<number[]> {
  const chosen: number[] = [];
  const gaps = new Float64Array(points.rows).fill(Infinity);
  const cumulative = new Float64Array(points.rows);
  let batch = [Math.floor(random() * points.rows)];
  while (chosen.push(...batch) < count) {
    const { squared } = await findNearest(job, points, pickRows(points, batch));
    let total = 0;
    for (let i = 0; i < points.rows; i++) {
      gaps[i] = Math.min(gaps[i], squared[i]);
      total += gaps[i];
      cumulative[i] = total;
    }
    if (!(total > 0)) break;
    const size = Math.min(count - chosen.length, chosen.length, 256);
    batch = [];
    for (let draws = 0; batch.length < size && draws < 4 * size; draws++) {
      const candidate = drawFrom(cumulative, random);
      const needed = random() * gaps[candidate];
      if (batch.every((other) => squaredDistance(points, candidate, other) > needed)) batch.push(candidate);
    }
  }
  return chosen;
}

/** The mean of each cluster that has members. It is exact where they all agree. */
export function clusterMeans({ data, rows, columns }: Matrix, cluster: Int32Array, count: number): Matrix {
  const means = zeros(count, columns);
  const sizes = new Int32Array(count);
  for (let i = 0; i < rows; i++) {
    const share = 1 / ++sizes[cluster[i]];
    for (let j = 0, at = cluster[i] * columns; j < columns; j++, at++) {
      means.data[at] += share * (data[i * columns + j] - means.data[at]);
    }
  }
  return pickRows(
    means,
    [...sizes.keys()].filter((k) => sizes[k] > 0),
  );
}

/** Each point's cluster. There are `count` of them, unless the points have fewer distinct values. */
export async function kMeans(job: Job, points: Matrix, count: number, random: Random): Promise<Int32Array> {
  let centers = pickRows(points, await seed(job, points, count, random));
  let { index: cluster } = await findNearest(job, points, centers);
  for (let step = 0, spread = Infinity; step < MOST_STEPS; step++) {
    centers = clusterMeans(points, cluster, centers.rows);
    const { index, squared } = await findNearest(job, points, centers);
    if (!reseedEmpty(index, squared, centers.rows)) break;
    cluster = index;
    const previous = spread;
    spread = squared.reduce((total, value) => total + value, 0);
    if (spread >= (1 - SETTLED) * previous) break;
  }
  return cluster;
}

/** Gives each empty cluster the farthest point that another can spare. False if there is none. */
function reseedEmpty(cluster: Int32Array, squared: Float64Array, count: number): boolean {
  const sizes = new Int32Array(count);
  for (let i = 0; i < cluster.length; i++) sizes[cluster[i]]++;
  for (let empty = sizes.indexOf(0); empty >= 0; empty = sizes.indexOf(0, empty)) {
    let farthest = -1;
    for (let i = 0; i < cluster.length; i++) {
      if (sizes[cluster[i]] > 1 && squared[i] > (squared[farthest] ?? 0)) farthest = i;
    }
    if (farthest < 0) return false;
    sizes[cluster[farthest]]--;
    cluster[farthest] = empty;
    sizes[empty] = 1;
  }
  return true;
}
