import { type Chart, coordinateCount } from '../design/chart.ts';
import type { Space } from '../design/space.ts';
import { RbfitError } from '../support/errors.ts';

/** About the longest string there can be. */
export const MOST_CHARACTERS = 500 * 2 ** 20;

export const modelTooLarge = (advice: string) =>
  new RbfitError('too-large', `This model is over ${MOST_CHARACTERS / 2 ** 20} MB as JSON. ${advice}`);

export const badModel = (cause: string) =>
  new RbfitError('invalid-model', `This is not a usable rbfit model: ${cause}.`);

/** Refuses a model file whose parts do not fit together. */
export function insist(holds: boolean, cause: string): asserts holds {
  if (!holds) throw badModel(`${cause}, so it has been edited or damaged`);
}

export function insistOnChart(chart: Chart, columns: number): void {
  const charted = chart.periodic.every(({ column }) => column < columns) && (!chart.sphere || columns >= 2);
  insist(chart.columns === columns && charted, 'surface.chart does not match the columns');
}

export function insistOnSpace({ axes }: Space, chart: Chart): void {
  insist(
    axes.every(({ coordinate }) => coordinate < coordinateCount(chart)),
    "the surface's space does not match the columns",
  );
}
