import { coordinateSets } from '../design/chart.ts';
import { spreadOf } from '../design/moments.ts';
import { dividedSpace, mahalanobisSpace, standardSpace } from '../design/scaling.ts';
import type { Space } from '../design/space.ts';
import type { Request } from './request.ts';
import type { Study } from './study.ts';

/** The space that the caller named. A learned one starts as the standard one. */
export async function givenSpace(study: Study, { scale }: Pick<Request, 'scale'>): Promise<Space> {
  const { job, data, chart, survey, warnings } = study;
  if (scale === 'learned' || scale === 'standard') return standardSpace(chart, survey.x);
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
