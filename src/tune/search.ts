import { findSites } from '../data/repeats.ts';
import { badOption } from '../data/wording.ts';
import type { Space } from '../design/space.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { suitsDual } from '../solve/solver.ts';
import { checkMemory } from '../solve/systems.ts';
import { mergeCopies } from './folds.ts';
import { PATH_LIMIT } from './judge.ts';
import { type Learned, learnMetric } from './metric.ts';
import { methodOf, type Request } from './request.ts';
import { kernelPenaltyObstacle, type Shape } from './shape.ts';
import { placed, rowsToJudge, Sizer } from './sizer.ts';
import { givenSpace } from './space.ts';
import type { Study } from './study.ts';
import { kernelCandidates, type Trial } from './tuner.ts';

export interface Outcome {
  shape: Shape;
  lambda: number;
  /** How `shape.centers` came about, as the option that gives them again. */
  centers: Request['centers'];
  trials: Trial[];
  /** How many numbers were tuned to the data, which makes its error look that much smaller. */
  tuned: number;
  /** The mean deviance on held-out groups or validation data. */
  heldOutError?: number;
}

/** Chooses all that the request leaves open about a radial model. */
export async function search(study: Study, request: Request): Promise<Outcome> {
  const { kernel, widths, lambdas, effort, centers } = request;
  const start = await givenSpace(study, request);
  const obstacles = kernelCandidates(request).map((name) => kernelPenaltyObstacle(request, name, start));
  if (request.penalty === 'kernel' && obstacles.every(Boolean)) {
    throw badOption(`penalty 'kernel' cannot be used: ${obstacles[0]}. Use penalty 'ridge'.`);
  }
  const count = countOf(study, request);
  const width = widths ? widths.length === 1 && widths[0] : kernel && KERNELS[kernel].scaleFree && 1;
  const settled = kernel && width && lambdas?.length === 1 && count !== undefined;
  const few = count !== undefined && count <= PATH_LIMIT && centers !== 'all';
  const draw = async () =>
    mergeCopies(await study.sample.take(Math.min(few ? rowsToJudge(count) : Infinity, effort.searchRows)));
  const rows = settled ? undefined : await draw();

  // With many centers, candidates are too dear to try blindly, so the likelihood points the way.
  const learning = request.scale === 'learned' || !(settled || few);
  const { space, hint, tuned }: Learned = learning
    ? await learnMetric(study, request, rows ?? (await draw()), start, count)
    : { space: start, tuned: 0 };
  if (settled) {
    const shape = {
      space,
      kernel,
      width,
      penalty: request.penalty ?? 'ridge',
      centers: await givenCenters(study, request, space),
    };
    return { shape, lambda: lambdas[0], centers, trials: [], tuned };
  }

  study.job.stage('searching', 0.6);
  const sizer = new Sizer(study, request, space, rows ?? (await draw()), hint);
  const { shape, lambda, error } = await (count === undefined
    ? sizer.grow()
    : sizer.fit(await givenCenters(study, request, space), count));
  const grown = shape.centers === 'all' ? 'all' : { method: methodOf(request), count: shape.centers.rows };
  const heldOut = (request.validation ?? rows?.groups) !== undefined && Number.isFinite(error);
  return {
    shape,
    lambda,
    centers: count === undefined ? grown : centers,
    trials: sizer.tuner.trials,
    tuned: tuned + 1,
    heldOutError: heldOut ? error : undefined,
  };
}

/** How many centers the caller asked for. Too many are refused before any work. */
function countOf({ job, data, response }: Study, { centers, penalty = 'kernel', tol }: Request): number | undefined {
  if (centers === 'all') {
    const count = data.rows && penalty === 'kernel' ? findSites(data.rows.x).firsts.length : data.count;
    const advice = "Give centers a count, such as 2000, instead of 'all'; for scattered points, use interpolate.";
    checkMemory(job, count, suitsDual({ response, penalty, tol }) ? 1.1 : 2, advice);
    return count;
  }
  const count = 'method' in centers ? centers.count && Math.min(centers.count, data.count) : centers.rows;
  checkMemory(job, count ?? 0, 1, 'Use fewer centers.');
  return count;
}

async function givenCenters(study: Study, request: Request, space: Space): Promise<Shape['centers']> {
  const { centers } = request;
  if (centers === 'all' || !('method' in centers)) return centers;
  const count = centers.count as number;
  const found = await placed(study, request, space, count);
  if (found.rows < count) {
    study.warnings.push(`${count} centers were asked for, but the data has only ${found.rows} distinct points.`);
  }
  return found;
}
