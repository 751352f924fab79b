import { coordinateSets } from '../design/chart.ts';
import { categoryOf } from '../design/inputs.ts';
import { spreadOf } from '../design/moments.ts';
import { dividedSpace, mahalanobisSpace, standardSpace } from '../design/scaling.ts';
import type { Space } from '../design/space.ts';
import { square } from '../support/vector.ts';
import type { Request } from './request.ts';
import type { Study } from './study.ts';

/** Each column counts as much as any other: a category's levels share one variance, and are all equally far apart. */
function evenSpace({ chart, survey, columns }: Study): Space {
  const variances = new Map<number, number>();
  for (const [j, { kind, feature }] of columns.entries()) {
    if (kind === 'indicator') variances.set(feature, (variances.get(feature) ?? 0) + square(spreadOf(survey.x, j)));
  }
  const axes = standardSpace(chart, survey.x).axes.map((axis) => {
    const category = categoryOf(columns, axis.coordinate);
    return category === undefined ? axis : { ...axis, factor: 1 / Math.sqrt(variances.get(category) as number) };
  });
  return { axes };
}

/** The space that the caller named, or that from which one is learned. */
export async function givenSpace(study: Study, { scale }: Pick<Request, 'scale'>): Promise<Space> {
  const { job, data, chart, survey, warnings } = study;
  if (scale === 'learned') return evenSpace(study);
  if (scale === 'standard') return standardSpace(chart, survey.x);
  if (scale === 'none') return dividedSpace(chart, survey.x, () => 1);
  if (scale !== 'mahalanobis')
    return 'axes' in scale ? scale : dividedSpace(chart, survey.x, ([column]) => scale[column]);
  const { space, dropped } = await mahalanobisSpace(job, data, chart, survey.x);
  if (dropped > 0) {
    const directions = dropped === 1 ? '1 redundant direction was' : `${dropped} redundant directions were`;
    warnings.push(`Some columns are collinear, so ${directions} dropped from the Mahalanobis distance.`);
  }
  return space;
}

export function constantColumns({ chart, survey, columns }: Study): string[] {
  return coordinateSets(chart)
    .filter((set) => set.every((coordinate) => spreadOf(survey.x, coordinate) === 0))
    .map(([column]) => columns[column].name);
}
