import { placeCenters } from '../centers/place.ts';
import { type Rows, sliceRows } from '../data/dataset.ts';
import { findSites } from '../data/repeats.ts';
import type { Space } from '../design/space.ts';
import { EXACT_ROWS } from '../solve/problem.ts';
import { suitsDual } from '../solve/solver.ts';
import { type Matrix, pickRows } from '../support/matrix.ts';
import { drawIndices, randomStream } from '../support/random.ts';
import { clamp } from '../support/vector.ts';
import { improves } from './climb.ts';
import { foldsOf, mergeCopies, mergeRepeats } from './folds.ts';
import { Budget, entryFlops, Judge, leastLambda, PATH_LIMIT } from './judge.ts';
import { methodOf, type Request } from './request.ts';
import type { Shape } from './shape.ts';
import type { Study } from './study.ts';
import { type Choice, type Hint, Tuner } from './tuner.ts';

/** Shares of the held-out deviance that four times the centers must save: to be kept, doubled, or raised to the most. */
const GAIN = { keep: 0.002, double: 0.006, most: 0.018 };
/** Misses lie mostly where the rows are thin, so only this share of them counts as noise everywhere. */
const MISS_AS_NOISE = 1 / 3;
const FIRST_RUNG = 256;
/** A table with fewer rows gets less of the effort, so that it does not take as long as a large one. */
const FULL_EFFORT_ROWS = 4000;
const MOST_CENTERS = 12_000;
/** Above this many rows, the distinct points are not counted. */
const COUNTED_ROWS = 200_000;

/** Candidates rank much the same on this many rows as on all. */
export const rowsToJudge = (centers: number) => Math.max(4000, (centers > PATH_LIMIT ? 5 : 16) * centers);

export function placed(study: Study, request: Request, space: Space, count: number): Promise<Matrix> {
  return placeCenters(study.job, { ...study, space }, methodOf(request) === 'random' ? 'random' : 'kmeans', count);
}

/**
 * The λ for `count` centers. The likelihood's suits every point as a center. What fewer centers miss acts as more noise,
 * so the λ of the larger of two trials is shrunk as their errors shrink.
 */
function withMisses(likeliest: number, base: Choice, larger: Choice, count: number): number {
  const [few, more] = [base, larger].map(({ shape }) => (shape.centers as Matrix).rows);
  const shrinkage = Math.min(1, larger.error / base.error) ** (Math.log(count / more) / Math.log(more / few));
  return Math.max(likeliest, MISS_AS_NOISE * larger.lambda * shrinkage || 0);
}

/** Fits the search to the number of centers, and chooses that number. */
export class Sizer {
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
    // A held-out error is reported, so there it must keep the spread among repeats.
    this.#rows = (request.validation ?? rows.groups) === undefined ? mergeRepeats(rows) : rows;
    this.#hint = hint;
    const share = clamp((rows.x.rows / FULL_EFFORT_ROWS) ** 1.3, 0.03, 1);
    this.#budget = new Budget(study.job, request.effort.searchFlops * share);
  }

  /** The best model on `count` given centers. With too many to try out, it is found on fewer. */
  async fit(centers: Shape['centers'], count: number): Promise<Choice> {
    const hint = this.#hint;
    if (count <= this.#mostToTry(centers === 'all' && this.#dual)) {
      const judge = this.#judge(centers === 'all' ? Infinity : rowsToJudge(count));
      return this.tuner.tune(judge, centers, hint || centers === 'all' ? 'kernel' : 'ridge', hint);
    }
    const hinted = this.#hinted(centers);
    if (hinted && this.#trustsHint) {
      if (centers === 'all' || count >= this.#points()) return hinted;
      const judge = this.#judge(rowsToJudge(4 * FIRST_RUNG));
      const scoreOn = async (some: number, lambda: number) => {
        const shape = { ...hinted.shape, centers: await placed(this.#study, this.#request, this.#space, some) };
        return this.tuner.score(judge, shape, lambda);
      };
      const base = await scoreOn(FIRST_RUNG, hinted.lambda);
      const larger = await scoreOn(2 * FIRST_RUNG, base.lambda);
      return { ...hinted, lambda: withMisses(hinted.lambda, base, larger, count) };
    }
    const pool = centers === 'all' ? this.#rows.x : centers;
    const fewer = pickRows(
      pool,
      drawIndices(pool.rows, 2 * FIRST_RUNG, randomStream(this.#study.seed, 'fewer centers')),
    );
    const judge = this.#judge(rowsToJudge(fewer.rows));
    const { shape, lambda, error } = await (hinted
      ? this.tuner.score(judge, { ...hinted.shape, centers: fewer }, hinted.lambda)
      : this.tuner.tune(judge, fewer, 'kernel', hint));
    // Under the ridge penalty, more centers share the same function among smaller weights.
    const dilution = shape.penalty === 'ridge' && !this.#request.lambdas ? count / fewer.rows : 1;
    return { shape: { ...shape, centers }, lambda: lambda * dilution, error };
  }

  /** Adds centers while they pay and the effort allows. */
  async grow(): Promise<Choice> {
    const request = this.#request;
    const { response } = this.#study;
    const points = this.#points();
    const exact = this.#counted && this.#dual && this.#hinted('all') && methodOf(request) === 'kmeans';
    const everyPoint = exact && (2 / 3) * points ** 3 < 0.9 * request.effort.fitFlops;
    if (everyPoint && points <= this.#mostToTry(true)) return this.fit('all', points);

    const most = Math.floor(Math.min(points, clamp(this.#affordable(), FIRST_RUNG, MOST_CENTERS)));
    const centersAt = (count: number) => placed(this.#study, request, this.#space, Math.min(most, count));
    const first = await centersAt(FIRST_RUNG);
    const tuneFirst = () => this.tuner.tune(this.#judge(rowsToJudge(FIRST_RUNG)), first, 'kernel', this.#hint);
    if (first.rows >= most) return tuneFirst();

    const judge = this.#judge(clamp(16 * most, 4000, request.effort.searchRows / 2));
    const hinted = this.#hinted(first);
    const start = hinted ?? (await tuneFirst());
    // The likelihood only approximates other families, so their width is tried too.
    const base = await (response.linear || !hinted
      ? this.tuner.score(judge, start.shape, start.lambda)
      : this.tuner.tuneWidth(judge, start.shape, { width: start.shape.width, lambda: start.lambda }));
    const middle = await centersAt(4 * FIRST_RUNG);
    const larger = await this.tuner.score(judge, { ...base.shape, centers: middle }, base.lambda);
    const gains = (share: number) => improves(larger.error, base.error, share);
    if (!gains(GAIN.keep)) return this.#retuned(base, judge.folds[0].train.x.rows);
    if (!gains(GAIN.double) || middle.rows >= most) return larger;
    if (!gains(GAIN.most)) return { ...larger, shape: { ...larger.shape, centers: await centersAt(2 * middle.rows) } };
    const shape = { ...larger.shape, centers: everyPoint ? ('all' as const) : await centersAt(most) };
    if (!hinted || !this.#trustsHint) return { ...larger, shape };
    const least = Math.min(hinted.lambda, larger.lambda);
    return { ...larger, shape, lambda: everyPoint ? least : withMisses(least, base, larger, most) };
  }

  /** Where few centers suffice the signal is faint or simple, and the effort is better spent on more rows. */
  async #retuned(choice: Choice, seen: number): Promise<Choice> {
    const { job, sample } = this.#study;
    const { effort, validation } = this.#request;
    const drawn = mergeCopies(await sample.take(3 * effort.searchRows));
    const rows = this.#heldOut ? drawn : mergeRepeats(drawn);
    if (rows.x.rows < 1.5 * seen) return choice;
    const judge = new Judge(this.#study, foldsOf(rows, validation, Infinity), new Budget(job, effort.fitFlops / 2));
    return this.tuner.tuneWidth(judge, choice.shape, { width: choice.shape.width, lambda: choice.lambda });
  }

  /** All rows, unless they are too many to count their distinct points. */
  get #counted(): Rows | undefined {
    const { rows, count } = this.#study.data;
    return count <= COUNTED_ROWS ? rows : undefined;
  }

  #points(): number {
    return findSites((this.#counted ?? this.#rows).x).firsts.length;
  }

  /** Whether the likelihood judges what the fit will be judged by. */
  get #trustsHint(): boolean {
    return this.#study.response.linear && !this.#heldOut;
  }

  get #dual(): boolean {
    const { penalty = 'kernel', tol } = this.#request;
    return suitsDual({ response: this.#study.response, penalty, tol });
  }

  get #heldOut(): boolean {
    return (this.#request.validation ?? this.#rows.groups) !== undefined;
  }

  /** The most centers with which the search can afford several candidates. */
  #mostToTry(dual: boolean): number {
    return Math.max(PATH_LIMIT, Math.cbrt(this.#request.effort.searchFlops / (dual ? 4 : 60)));
  }

  /** The most centers whose final fit, with its leave-one-out error, stays within the effort. */
  #affordable(): number {
    const { data, response, intercepts } = this.#study;
    const judged = data.count <= EXACT_ROWS ? data.count : 0;
    // Least squares whitens and sums the products once. Other fits do that about six times, among many cheap passes.
    const square = (response.linear ? 2 : 6 * (1 + intercepts.length)) * data.count + 2 * judged;
    const linear = entryFlops(this.#space.axes.length) * ((response.linear ? 1 : 12) * data.count + judged);
    // On a small table, least squares takes the dual form. Other fits have nothing so cheap, and should be as quick.
    const flops =
      this.#request.effort.fitFlops * (response.linear ? 1 : Math.min(1, (data.count / FULL_EFFORT_ROWS) ** 2.5));
    return (Math.sqrt(linear ** 2 + 4 * square * flops) - linear) / (2 * square);
  }

  #judge(count: number): Judge {
    const rows = sliceRows(this.#rows, 0, Math.min(Math.floor(count), this.#rows.x.rows));
    return new Judge(this.#study, foldsOf(rows, this.#request.validation), this.#budget);
  }

  /** The model that the likelihood suggests, if the request allows it as it is. */
  #hinted(centers: Shape['centers']): Choice | undefined {
    const { kernel, widths, lambdas, manhattan } = this.#request;
    const hint = this.#hint;
    if (!hint || (kernel ?? hint.kernel) !== hint.kernel || widths || lambdas || manhattan) return undefined;
    if (this.tuner.penaltyFor(hint.kernel, 'kernel') !== 'kernel') return undefined;
    const shape = { space: this.#space, kernel: hint.kernel, width: hint.width, penalty: 'kernel' as const, centers };
    const least = centers === 'all' ? 0 : leastLambda(this.#study);
    return { shape, lambda: Math.max(hint.lambda, least), error: Number.NaN };
  }
}
