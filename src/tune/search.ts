import { placeCenters } from '../centers/place.ts';
import { type Rows, sliceRows } from '../data/dataset.ts';
import { findSites } from '../data/repeats.ts';
import type { Space } from '../design/space.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { suitsDual } from '../solve/solver.ts';
import { checkMemory } from '../solve/systems.ts';
import { RbfitError } from '../support/errors.ts';
import { type Matrix, pickRows } from '../support/matrix.ts';
import { drawIndices, randomStream } from '../support/random.ts';
import { improves } from './climb.ts';
import { foldsOf, mergeCopies } from './folds.ts';
import { Budget, Judge, PATH_LIMIT } from './judge.ts';
import { learnMetric } from './metric.ts';
import type { CenterMethod, Request } from './request.ts';
import { kernelPenaltyObstacle, type Shape } from './shape.ts';
import { givenSpace } from './space.ts';
import type { Study } from './study.ts';
import { type Choice, type Hint, kernelCandidates, type Trial, Tuner } from './tuner.ts';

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
  const { job, data } = study;
  const { kernel, widths, lambdas, effort, centers } = request;
  const start = await givenSpace(study, request);
  const obstacles = kernelCandidates(request).map((name) => kernelPenaltyObstacle(request, name, start));
  if (request.penalty === 'kernel' && obstacles.every(Boolean)) {
    throw new RbfitError('invalid-option', `penalty 'kernel' cannot be used: ${obstacles[0]}. Use penalty 'ridge'.`);
  }
  const count =
    centers === 'all' ? await countPoints(study, request) : 'method' in centers ? centers.count : centers.rows;
  const width = widths ? widths.length === 1 && widths[0] : kernel && KERNELS[kernel].scaleFree && 1;
  const settled = kernel && width && lambdas?.length === 1 && count !== undefined;
  const learning = request.scale === 'learned';

  const wanted = count === undefined || count > PATH_LIMIT ? effort.searchRows : Math.max(4000, 16 * count);
  const rows =
    settled && !learning ? undefined : mergeCopies(await study.sample.take(Math.min(wanted, effort.searchRows)));
  const needsHint = !settled && (count === undefined || count > PATH_LIMIT || centers === 'all');
  const learned = rows && (learning || needsHint) ? await learnMetric(study, request, rows, start, count) : undefined;
  const space = learned?.space ?? start;
  job.stage('searching', settled ? 0 : 0.6);
  const tuned = learned?.tuned ?? 0;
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
  const searcher = new Searcher(study, request, space, rows as Rows, learned?.hint);
  const { shape, lambda, error } =
    count === undefined
      ? await searcher.grow()
      : await searcher.fit(await givenCenters(study, request, space), data.count);
  const grown = shape.centers === 'all' ? 'all' : { method: methodOf(request), count: shape.centers.rows };
  const chosen = count === undefined ? grown : centers;
  const heldOut = (request.validation !== undefined || rows?.groups !== undefined) && Number.isFinite(error);
  return {
    shape,
    lambda,
    centers: chosen,
    trials: searcher.tuner.trials,
    tuned: tuned + 1,
    heldOutError: heldOut ? error : undefined,
  };
}

const methodOf = ({ centers }: Request): CenterMethod =>
  typeof centers === 'object' && 'method' in centers ? centers.method : 'kmeans';

/** The number of centers that 'all' means, refused at once if it is too many. */
async function countPoints({ job, data, response }: Study, request: Request): Promise<number> {
  const ridge = request.penalty === 'ridge';
  const count = data.rows && !ridge ? findSites(data.rows.x).firsts.length : data.count;
  const dual = suitsDual({ response, penalty: request.penalty ?? 'kernel', tol: request.tol });
  checkMemory(
    job,
    count,
    dual ? 1.1 : 2,
    "Give centers a count, such as 2000, instead of 'all'; for scattered points, use interpolate.",
  );
  return count;
}

function place(study: Study, request: Request, space: Space, count: number): Promise<Matrix> {
  return placeCenters(study.job, { ...study, space }, methodOf(request) === 'random' ? 'random' : 'kmeans', count);
}

async function givenCenters(study: Study, request: Request, space: Space): Promise<Shape['centers']> {
  const { centers } = request;
  if (centers === 'all' || !('method' in centers)) return centers;
  const count = centers.count as number;
  checkMemory(study.job, Math.min(count, study.data.count), 1, 'Give centers a smaller count.');
  const placed = await place(study, request, space, count);
  if (placed.rows < count) {
    study.warnings.push(`${count} centers were asked for, but the data has only ${placed.rows} distinct points.`);
  }
  return placed;
}

/** More centers are taken while they lower the held-out deviance by this share. */
const WORTHWHILE = 0.006;
const FIRST_RUNG = 256;
const MOST_CENTERS = 12_000;

class Searcher {
  readonly tuner: Tuner;
  readonly #study: Study;
  readonly #request: Request;
  readonly #space: Space;
  readonly #rows: Rows;
  readonly #hint: Hint | undefined;
  readonly #budget: Budget;

  constructor(study: Study, request: Request, space: Space, rows: Rows, hint: Hint | undefined) {
    this.tuner = new Tuner(study, request, space);
    this.#study = study;
    this.#request = request;
    this.#space = space;
    this.#rows = rows;
    this.#hint = hint;
    // A small table should not take as long as a large one.
    const share = Math.min(1, rows.x.rows / 4000) ** 1.3;
    this.#budget = new Budget(study.job, request.effort.searchFlops * share + 2e9);
  }

  #judge(count: number): Judge {
    const rows = sliceRows(this.#rows, 0, Math.min(count, this.#rows.x.rows));
    return new Judge(this.#study, foldsOf(rows, this.#request.validation), this.#budget);
  }

  /** The shape that the likelihood suggests, if the request allows it as it is. */
  #hinted(centers: Shape['centers']): Choice | undefined {
    const { widths, lambdas, manhattan } = this.#request;
    const hint = this.#hint;
    if (!hint || widths || lambdas || manhattan || this.tuner.penaltyFor(hint.kernel, 'kernel') !== 'kernel')
      return undefined;
    const shape = { space: this.#space, kernel: hint.kernel, width: hint.width, penalty: 'kernel' as const, centers };
    // Below this, HᵀH is too rounded for the fast route.
    const least = centers === 'all' ? 0 : 2e-11 * this.#study.survey.y.weight;
    return { shape, lambda: Math.max(hint.lambda, least), error: Number.NaN };
  }

  /** The best model on given centers. With too many to try out, it is found on fewer. */
  async fit(centers: Shape['centers'], total: number): Promise<Choice> {
    const { response, seed } = this.#study;
    const count = centers === 'all' ? Math.min(total, findSites(this.#rows.x).firsts.length) : centers.rows;
    const dual =
      centers === 'all' && suitsDual({ ...this.#request, response, penalty: this.#request.penalty ?? 'kernel' });
    const affordable = Math.max(
      PATH_LIMIT - 8,
      Math.floor(Math.cbrt(this.#request.effort.searchFlops / (dual ? 4 : 60))),
    );
    if (count <= affordable) {
      const many = centers === 'all' || count > PATH_LIMIT;
      const judge = this.#judge(centers === 'all' ? total : Math.max(4000, (many ? 5 : 16) * count));
      return this.tuner.tune(judge, centers, this.#hint ? 'kernel' : 'ridge', this.#hint);
    }
    const hinted = this.#hinted(centers);
    if (hinted) return hinted;
    const pool = centers === 'all' ? this.#rows.x : centers;
    const fewer = pickRows(pool, drawIndices(pool.rows, PATH_LIMIT - 8, randomStream(seed, 'fewer centers')));
    const { shape, lambda, error } = await this.tuner.tune(this.#judge(8 * fewer.rows), fewer, 'kernel', this.#hint);
    // Under the ridge penalty, more centers share the same function among smaller weights.
    const dilution = shape.penalty === 'ridge' && !this.#request.lambdas ? count / fewer.rows : 1;
    return { shape: { ...shape, centers }, lambda: lambda * dilution, error };
  }

  /** Adds centers while they pay and the effort allows. */
  async grow(): Promise<Choice> {
    const study = this.#study;
    const request = this.#request;
    const { data, response, intercepts, chart } = study;
    const { fitFlops } = request.effort;
    const points = findSites((data.rows && data.count <= 200_000 ? data.rows : this.#rows).x).firsts.length;
    const known = data.count <= 200_000 && data.rows !== undefined;
    const dual = known && this.#hinted('all') !== undefined && suitsDual({ ...request, response, penalty: 'kernel' });
    const everyPoint = dual && points ** 3 < 1.3 * fitFlops && methodOf(request) === 'kmeans';
    if (everyPoint && 4 * points ** 3 < request.effort.searchFlops) return this.fit('all', data.count);

    // Each row costs this many operations for each pair of centers, over the final fit and its leave-one-out error.
    const perPair = response.linear ? 2 : 3 * (1 + intercepts.length);
    const judged = data.count <= 20_000 ? data.count : 0;
    const entry = (60 + 3 * chart.columns) * (response.linear ? 1 : 12);
    const square = perPair * data.count + 2 * judged;
    const linear = entry * (data.count + judged);
    const affordable = (Math.sqrt(linear ** 2 + 4 * square * fitFlops) - linear) / (2 * square);
    const most = Math.floor(Math.min(points, MOST_CENTERS, Math.max(FIRST_RUNG, affordable)));
    const centersAt = (count: number) => place(study, request, this.#space, count);

    const first = await centersAt(Math.min(most, FIRST_RUNG));
    const small = await this.tuner.tune(this.#judge(12 * FIRST_RUNG), first, 'kernel', this.#hint);
    if (first.rows >= most) return small;

    const judge = this.#judge(Math.max(4000, Math.min(16 * most, this.#request.effort.searchRows / 2)));
    const base = await this.tuner.score(judge, small.shape, small.lambda, !response.linear);
    const middle = await centersAt(Math.min(most, 4 * FIRST_RUNG));
    const hinted = this.#hinted(middle);
    const start = hinted ?? { ...base, shape: { ...base.shape, centers: middle } };
    const larger = await this.tuner.score(judge, start.shape, start.lambda, hinted !== undefined);
    if (!improves(larger.error, base.error, WORTHWHILE))
      return improves(larger.error, base.error, WORTHWHILE / 3) ? larger : base;
    if (middle.rows >= most) return larger;
    const centers = everyPoint
      ? 'all'
      : await centersAt(improves(larger.error, base.error, 3 * WORTHWHILE) ? most : Math.min(most, 2 * middle.rows));
    return { ...larger, shape: { ...larger.shape, centers } };
  }
}
