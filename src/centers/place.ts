import { findSites } from '../data/repeats.ts';
import type { Sample } from '../data/sample.ts';
import { type Chart, embed, unembed } from '../design/chart.ts';
import { placeIn, type Space } from '../design/space.ts';
import type { Job } from '../engine/job.ts';
import { type Matrix, pickRows } from '../support/matrix.ts';
import { randomStream } from '../support/random.ts';
import { clamp } from '../support/vector.ts';
import { clusterMeans, kMeans } from './kmeans.ts';

/** More rows a cluster than this hardly move its mean. Very many clusters make do with fewer. */
const rowsToCluster = (count: number) => Math.max(2000, count * clamp(100_000 / count, 5, 40));
const MOST_SEARCHED_ENTRIES = 2 ** 24;

export interface Placement {
  sample: Sample;
  chart: Chart;
  space: Space;
  seed: number;
}

/** `count` centers in the units of x, or fewer if the rows have fewer distinct points. */
export async function placeCenters(
  job: Job,
  { sample, chart, space, seed }: Placement,
  method: 'kmeans' | 'random',
  count: number,
): Promise<Matrix> {
  for (let size = rowsToCluster(count); ; size *= 8) {
    const { x } = await sample.take(size);
    const points = embed(chart, x);
    const places = placeIn(space, points);
    const { firsts } = findSites(places);
    const exhausted = x.rows < Math.floor(size) || x.data.length > MOST_SEARCHED_ENTRIES;
    if (firsts.length < count && !exhausted) continue;
    if (method === 'random' || firsts.length <= count) return pickRows(x, firsts.slice(0, count));
    const cluster = await kMeans(job, places, count, randomStream(seed, 'k-means'));
    return unembed(chart, clusterMeans(points, cluster, count));
  }
}
