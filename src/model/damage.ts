import { RbfitError } from '../support/errors.ts';

export const badModel = (cause: string) =>
  new RbfitError('invalid-model', `This is not a usable rbfit model: ${cause}.`);

/** Refuses a model file whose parts do not fit together. */
export function insist(holds: boolean, cause: string): asserts holds {
  if (!holds) throw badModel(`${cause}, so it has been edited or damaged`);
}
