import type { Dataset } from '../data/dataset.ts';
import type { Job } from '../engine/job.ts';
import { symmetricEigen } from '../linalg/eigen.ts';
import { toArrays } from '../support/matrix.ts';
import { type Chart, coordinateSets } from './chart.ts';
import { type Moments, SCATTER, spreadOf } from './moments.ts';
import type { Space } from './space.ts';

/** A direction with less of the variance than this is a linear combination of the others. */
const REDUNDANT = 1e-13;

/** Divides each column by its divisor, and leaves it out if that is 0. The unit vectors of a sphere stay as they are. */
export function dividedSpace(chart: Chart, { mean }: Moments, divisorOf: (set: number[]) => number): Space {
  const axes = coordinateSets(chart).flatMap((set) => {
    const divisor = chart.sphere && set[0] === 0 ? 1 : divisorOf(set);
    return divisor > 0 ? set.map((coordinate) => ({ coordinate, shift: mean[coordinate], factor: 1 / divisor })) : [];
  });
  return { axes };
}

export function standardSpace(chart: Chart, moments: Moments): Space {
  return dividedSpace(chart, moments, (set) => Math.hypot(...set.map((coordinate) => spreadOf(moments, coordinate))));
}

/** Whitens the sample covariance. `dropped` counts the directions in which varying columns repeat each other. */
export async function mahalanobisSpace(
  job: Job,
  data: Dataset,
  chart: Chart,
  moments: Moments,
): Promise<{ space: Space; dropped: number }> {
  const { axes } = standardSpace(chart, moments);
  const fixed = chart.sphere ? 3 : 0;
  const count = axes.length - fixed;
  if (count === 0) return { space: { axes }, dropped: 0 };
  const scatter = await data.run(SCATTER, { chart, space: { axes: axes.slice(fixed) } }, job);
  const { values, vectors } = await symmetricEigen(job, { data: scatter, rows: count, columns: count });
  const whitening = toArrays(vectors)
    .filter((_, k) => values[k] > REDUNDANT * values[0])
    .map((vector, k) =>
      axes.map((_, a) => (a < fixed ? 0 : vector[a - fixed] * Math.sqrt((data.count - 1) / values[k]))),
    );
  const kept = axes.slice(0, fixed).map((_, k) => axes.map((_, a) => Number(a === k)));
  return { space: { axes, mixing: [...kept, ...whitening] }, dropped: count - whitening.length };
}
