import { selectForward } from '../centers/forward.ts';
import { inMemory, type Rows, sliceRows } from '../data/dataset.ts';
import { findSites } from '../data/repeats.ts';
import { asBlocks } from '../data/slabs.ts';
import { Features, featureCount } from '../design/basis.ts';
import { embed } from '../design/chart.ts';
import { placeIn } from '../design/space.ts';
import { scoped } from '../engine/job.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { addGrams } from '../solve/curvature.ts';
import { PrimalSolver } from '../solve/primal.ts';
import { linearize } from '../solve/sweep.ts';
import { checkMemory } from '../solve/systems.ts';
import { type Matrix, pickRows, rowRange, zeros } from '../support/matrix.ts';
import { clamp, range, sum } from '../support/vector.ts';
import { bestOf, climb, improves } from './climb.ts';
import { mergeCopies } from './folds.ts';
import { scoreShapes, separateFolds, tunedOn } from './holdout.ts';
import { Budget, Judge } from './judge.ts';
import type { Request } from './request.ts';
import type { Outcome } from './search.ts';
import { type Shape, structureOf } from './shape.ts';
import { problemOf, type Study } from './study.ts';
import type { Trial } from './tuner.ts';

/** Without a count, no more than this many are taken. */
const MOST_CHOSEN = 700;
/** Counts are tried in this ratio, until `PATIENCE` in a row fail to lower the held-out deviance by `WORTHWHILE`. */
const COUNT_RATIO = 1.4;
const PATIENCE = 3;
const WORTHWHILE = 0.01;
/** Chosen centers often want a far smaller width than evenly spread ones. */
const NARROWINGS = [1, 0.4, 0.16];

const poolFor = (count: number) => Math.ceil(clamp(4 * count, 800, Math.max(1400, 1.5 * count)));

/** The weighted least-squares problem that stands for any family near the start's fit, as a function of rows. */
async function workingResponse(study: Study, request: Request, { shape, lambda }: Outcome, all: Rows) {
  const { job, response } = study;
  if (response.linear) return async (rows: Rows) => rows;
  const structure = structureOf(study, request, shape);
  const problem = { ...problemOf(study, structure, shape.penalty, request.tol), data: inMemory(all), rough: true };
  const { coefficients } = await scoped(job, async () => (await PrimalSolver.create(job, problem)).fit(lambda));
  return async (rows: Rows): Promise<Rows> => {
    const eta = await scoped(job, async () =>
      new Features(job.engine, structure).predictor(coefficients)(rows.x, rows.offset),
    );
    const { score, curvature } = linearize(response, eta, rows);
    // The outputs share one set of centers, and so one weight a row.
    const outputs = eta.columns;
    const weights = Float64Array.from(
      range(eta.rows),
      (i) => sum(curvature.subarray(i * outputs, (i + 1) * outputs)) / outputs,
    );
    const data = eta.data.map((value, at) => value + score[at] / weights[Math.floor(at / outputs)]);
    return { x: rows.x, y: { ...eta, data }, weights, offset: rows.offset };
  };
}

/** Up to `count` of the points of `rows`, the most useful first. */
function pickCenters(study: Study, request: Request, shape: Shape, rows: Rows, count: number, lambda: number) {
  const { job, chart, intercepts } = study;
  const { firsts } = findSites(placeIn(shape.space, embed(chart, rows.x)));
  const pool = pickRows(rows.x, firsts.slice(0, poolFor(count)));
  const structure = structureOf(study, request, { ...shape, centers: pool });
  const coefficients = zeros(intercepts.length, featureCount(structure));
  // Taking the mean off first keeps a large one from drowning the products.
  if (request.intercept && structure.free > 0) {
    for (const [k, value] of intercepts.entries()) coefficients.data[k * coefficients.columns] = value;
  }
  return scoped(job, async () => {
    const order = coefficients.columns + coefficients.rows;
    const gram = job.engine.allocate(order, order);
    const response = { family: 'gaussian', link: 'identity' } as const;
    await addGrams(job, asBlocks(rows), { structure, response, coefficients }, undefined, [gram]);
    const ridge = shape.penalty === 'ridge' ? lambda : 0;
    const selection = { free: structure.free, candidates: pool.rows, count, lambda: ridge };
    return pickRows(pool, await selectForward(job, gram, selection));
  });
}

/** The trial with the fewest centers that more do not clearly beat. */
async function chooseCount(most: number, score: (count: number) => Promise<Trial>, budget: Budget): Promise<Trial> {
  let best = await score(1);
  for (let count = 1, misses = 0; count < most && (misses < PATIENCE || count < 16) && budget.left > 0; ) {
    count = Math.min(most, Math.ceil(COUNT_RATIO * count));
    const trial = await score(count);
    if (improves(trial.error, best.error, WORTHWHILE)) [best, misses] = [trial, 0];
    else misses++;
  }
  return best;
}

/** Replaces the start's centers by forward selection, and chooses the width, λ and a missing count for those. */
export async function selectCenters(study: Study, request: Request, start: Outcome, count?: number): Promise<Outcome> {
  const { job, data } = study;
  const { effort, validation, lambdas } = request;
  const { kernel } = start.shape;
  const pool = Math.min(poolFor(count ?? MOST_CHOSEN), data.count);
  checkMemory(job, pool, 2, 'Give centers a smaller count.');
  const wanted = Math.max(2 * pool, Math.min(effort.searchRows, effort.searchFlops / 6 / pool ** 2));
  const rows = mergeCopies(await study.sample.take(wanted));
  if (rows.x.rows < 2) return start;

  const folds = separateFolds(rows, validation);
  const budget = new Budget(job, effort.searchFlops);
  const judge = new Judge(study, folds, budget);
  const working = await workingResponse(study, request, start, sliceRows(rows, 0, Math.min(rows.x.rows, 2 * pool)));
  const trials: Trial[] = [];
  let { lambda } = start;

  const attempt = async (width: number, most: number, exact: boolean): Promise<Trial> => {
    const shape = { ...start.shape, width };
    const ranked: Matrix[] = [];
    for (const { train } of folds) {
      budget.spend(train.x.rows * Math.min(poolFor(most), train.x.rows) ** 2);
      ranked.push(await pickCenters(study, request, shape, await working(train), most, lambda));
    }
    const score = async (count: number): Promise<Trial> => {
      const shapes = ranked.map((all) => ({ ...shape, centers: rowRange(all, 0, Math.min(count, all.rows)) }));
      const trial = { ...(await scoreShapes(study, request, judge, shapes, lambda)), centers: count };
      trials.push(trial);
      return trial;
    };
    return exact ? score(most) : chooseCount(ranked[0].rows, score, budget);
  };

  const first = await attempt(start.shape.width, count ?? MOST_CHOSEN, count !== undefined);
  lambda = first.lambda;
  const atWidth = async (width: number) => (width === first.width ? first : attempt(width, first.centers, true));
  const given = request.widths ?? (KERNELS[kernel].scaleFree && [first.width]);
  let best = await (given
    ? bestOf(given, atWidth)
    : climb(atWidth, {
        starts: NARROWINGS.map((share) => share * first.width),
        ratio: 1.5,
        affordable: () => budget.left > 0,
      }));
  if (count === undefined && best !== first && budget.left > 0) {
    const again = await attempt(best.width, Math.min(MOST_CHOSEN, 2 * best.centers + 8), false);
    if (again.error < best.error) best = again;
  }

  const shape = { ...start.shape, width: best.width };
  const centers = await pickCenters(study, request, shape, await working(rows), best.centers, best.lambda);
  const choices = [count === undefined, given?.length !== 1, lambdas?.length !== 1].filter(Boolean).length;
  return {
    shape: { ...shape, centers },
    lambda: best.lambda,
    centers,
    trials: [...start.trials, ...trials],
    tuned: start.tuned + choices * tunedOn(study, folds),
    heldOutError: best.error,
  };
}
