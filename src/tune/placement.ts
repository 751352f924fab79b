import { badOption, counted } from '../data/wording.ts';
import { RbfitError } from '../support/errors.ts';
import type { Matrix } from '../support/matrix.ts';
import { clamp } from '../support/vector.ts';
import { foldsOf, mergeCopies } from './folds.ts';
import { selectCenters } from './greedy.ts';
import { Budget, Judge } from './judge.ts';
import { refineCenters } from './refine.ts';
import type { Request } from './request.ts';
import { type Outcome, search } from './search.ts';
import type { Study } from './study.ts';
import { Tuner } from './tuner.ts';

/** Each step of the refinement is a whole fit, so beyond this it would take hours. */
const MOST_REFINED = 2000;
/** Greedy selection with no count starts from the kernel, width and λ that suit this many k-means centers. */
const PILOT_CENTERS = 128;

/** A refined center has a coefficient, a width and one number a column. Each of those gets two rows. */
const countToRefine = ({ data, chart }: Study) => clamp(Math.round(data.count / (2 * (chart.columns + 2))), 6, 128);

/** The search, followed by the ways to place centers that look at the targets. */
export async function searchAndPlace(study: Study, request: Request): Promise<Outcome> {
  const { job, data, warnings } = study;
  const { centers, refine, ownWidths } = request;
  const placed = centers !== 'all' && 'method' in centers ? centers : undefined;
  const greedy = placed?.method === 'greedy';
  if (!refine && !greedy && !ownWidths) return search(study, request);

  const given = centers === 'all' ? data.count : placed ? placed.count : (centers as Matrix).rows;
  const count = given ?? (refine ? countToRefine(study) : undefined);
  if (ownWidths && (placed || ownWidths.length !== count)) {
    throw badOption(`widths has ${counted(ownWidths.length, 'value')}, so centers must be a matrix of as many rows.`);
  }
  if (refine && Math.min(count as number, data.count) > MOST_REFINED) {
    throw new RbfitError('too-large', `refine moves at most ${MOST_REFINED} centers. Give centers a smaller count.`);
  }

  const pilot = placed && { ...placed, count: count ?? PILOT_CENTERS };
  const known = warnings.length;
  let outcome = await search(study, { ...request, centers: pilot ?? centers });
  if (given === undefined) {
    // Nobody asked for this count, so falling short of it is no news.
    warnings.push(...warnings.splice(known).filter((warning) => !warning.includes('centers were asked for')));
    outcome.centers = outcome.shape.centers;
  }
  if (ownWidths) outcome = await withOwnWidths(study, request, outcome);
  if (greedy) {
    job.stage('selecting centers', refine ? 0.7 : 0.82);
    outcome = await selectCenters(study, request, outcome, count);
  }
  if (!refine) return outcome;
  job.stage('refining centers', 0.84);
  return refineCenters(study, request, outcome);
}

/** The search takes one width for all centers, so λ is chosen again for the caller's. */
async function withOwnWidths(study: Study, request: Request, start: Outcome): Promise<Outcome> {
  const shape = { ...start.shape, widths: request.ownWidths };
  if (request.lambdas?.length === 1) return { ...start, shape, heldOutError: undefined };
  const rows = mergeCopies(await study.sample.take(request.effort.searchRows));
  const judge = new Judge(study, foldsOf(rows, request.validation), new Budget(study.job, request.effort.searchFlops));
  const { lambda, error } = await new Tuner(study, request, shape.space).score(judge, shape, start.lambda);
  return { ...start, shape, lambda, heldOutError: judge.folds[0].leaveOneOut ? undefined : error };
}
