import { inMemory, type Rows, sliceRows } from '../data/dataset.ts';
import { asBlocks, eachSlab } from '../data/slabs.ts';
import { Features, featureCount, type Structure } from '../design/basis.ts';
import { type Job, scoped } from '../engine/job.ts';
import type { Response } from '../formulas/response.ts';
import { type Path, ridgePath } from '../solve/path.ts';
import type { Penalty, Problem, Solution, Solver } from '../solve/problem.ts';
import { solverFor, suitsDual } from '../solve/solver.ts';
import { totalDeviance } from '../solve/sweep.ts';
import type { Matrix } from '../support/matrix.ts';
import { plusScaled, range, sum } from '../support/vector.ts';
import { bestOf, climb } from './climb.ts';
import type { Fold } from './folds.ts';
import { problemOf, type Study } from './study.ts';

/** Up to this many features, one eigendecomposition is cheaper than a factorization for each λ. */
export const PATH_LIMIT = 720;
const LAMBDAS_A_DECADE = 3;
/** With this many rows a feature, leaving rows out seldom raises the least residuals by more than the factor below. */
const ROWS_FOR_BOUND = 8;
const LIKELY_RISE = 2;

/** The operations that a search may still spend. */
export class Budget {
  readonly #job: Job;
  readonly #total: number;
  #spent = 0;

  constructor(job: Job, total: number) {
    this.#job = job;
    this.#total = total;
  }

  get left(): number {
    return this.#total - this.#spent;
  }

  spend(flops: number): void {
    this.#spent += flops;
    this.#job.advance(this.#spent / this.#total);
  }
}

export interface Entry {
  /** The model to fit on a fold's training rows. */
  structureFor(rows: Rows): Structure;
  penalty: Penalty;
  everyPoint?: boolean;
  tol?: number;
  /** The candidates. Without them λ is searched from `start`. */
  lambdas?: readonly number[];
  start: number;
}

export interface Verdict {
  lambda: number;
  /** The mean deviance on rows that the fit did not see. */
  error: number;
}

/** One basis value takes as long as about this many operations of a matrix product. */
export const entryFlops = (dimensions: number) => 60 + 3 * dimensions;

/** For basis values near 1, HᵀH over all rows is too rounded for the fast route below this λ. */
export const leastLambda = ({ survey }: Study) => 2e-11 * survey.y.weight;

export const weightOf = ({ x, weights }: Rows) => (weights ? sum(weights) : x.rows);

/** The deviance of a fitted model on any rows. */
export function devianceOn(job: Job, response: Response, structure: Structure, coefficients: Matrix, rows: Rows) {
  return scoped(job, async () => {
    const features = new Features(job.engine, structure);
    const predict = features.predictor(coefficients);
    let total = 0;
    await eachSlab(job, asBlocks(rows), 16 * features.slabRows, (slab) => {
      total += totalDeviance(response, predict(slab.x, slab.offset), slab);
    });
    return total;
  });
}

/** Scores candidates on the same folds, each at its best λ. */
export class Judge {
  readonly folds: readonly Fold[];
  readonly budget: Budget;
  readonly #study: Study;
  readonly #weight: number;

  constructor(study: Study, folds: readonly Fold[], budget: Budget) {
    this.folds = folds;
    this.budget = budget;
    this.#study = study;
    this.#weight = sum(folds.map(({ test }) => weightOf(test)));
  }

  score(entry: Entry): Promise<Verdict> {
    const { job } = this.#study;
    const { lambdas, tol, everyPoint } = entry;
    const problems = this.folds.map(({ train }): Problem => {
      const sample = async (count: number) => sliceRows(train, 0, Math.min(count, train.x.rows));
      const problem = problemOf(this.#study, entry.structureFor(train), entry.penalty, tol);
      return { ...problem, data: inMemory(train), sample, rough: true };
    });
    const [first] = problems;
    const dual = everyPoint === true && suitsDual(first);
    const spectral = first.response.linear && !dual && tol === undefined && featureCount(first.structure) <= PATH_LIMIT;
    return scoped(job, async () => {
      const direct = this.#direct(problems, dual);
      if (spectral && lambdas?.length !== 1) return this.#alongPath(problems, lambdas, direct.attempt);
      if (lambdas) return bestOf(lambdas, direct.attempt);
      const { survey, data } = this.#study;
      const least = Math.min(entry.start, dual ? (1e-13 * survey.y.weight) / data.count : leastLambda(this.#study));
      const affordable = () => direct.flops() < this.budget.left;
      return climb(direct.attempt, { starts: [entry.start], ratio: 5, bounds: [least, Infinity], affordable });
    });
  }

  /** Fits at one λ at a time. */
  #direct(problems: Problem[], dual: boolean) {
    const { job, response } = this.#study;
    const solvers: Solver[] = [];
    const costs = problems.map((problem, k) => flopsOf(problem, this.folds[k], dual));
    const flops = () => sum(costs.map(({ each }) => each));
    const attempt = async (lambda: number): Promise<Verdict> => {
      let total = 0;
      for (const [k, problem] of problems.entries()) {
        this.budget.spend(costs[k].each + (solvers[k] ? 0 : costs[k].once));
        solvers[k] ??= await solverFor(job, problem, dual);
        total += await heldOutDeviance(job, response, problem.structure, await solvers[k].fit(lambda), this.folds[k]);
      }
      return { lambda, error: Number.isNaN(total) ? Infinity : total / this.#weight };
    };
    return { attempt, flops };
  }

  async #alongPath(
    problems: Problem[],
    given: readonly number[] | undefined,
    attempt: (lambda: number) => Promise<Verdict>,
  ): Promise<Verdict> {
    const paths: Path[] = [];
    for (const [k, problem] of problems.entries()) {
      const { once, each } = flopsOf(problem, this.folds[k], false);
      this.budget.spend(once + 2 * each + 10 * featureCount(problem.structure) ** 3);
      paths.push(await ridgePath(this.#study.job, problem));
    }
    const [least, most] = paths[0].range;
    const steps = Math.ceil(LAMBDAS_A_DECADE * Math.log10(most / least));
    const lambdas = given ?? range(steps + 1).map((step) => most * 10 ** (-step / LAMBDAS_A_DECADE));
    const totals = await this.#errorsAlong(paths, lambdas);
    const best = await bestOf(range(lambdas.length), async (l) => {
      if (given && lambdas[l] < least) return attempt(lambdas[l]);
      return { lambda: lambdas[l], error: totals[l] / this.#weight };
    });
    if (given) return best;
    // All rows raise the rounding in HᵀH, so a λ near that floor rises with them, but by no more than the rows do.
    const growth = Math.max(1, this.#study.survey.y.weight / weightOf(this.folds[0].train));
    return { ...best, lambda: Math.max(best.lambda, least * growth) };
  }

  /** The summed errors at each λ, or Infinity at one whose residuals alone show that it cannot be the best. */
  async #errorsAlong(paths: Path[], lambdas: readonly number[]): Promise<Float64Array> {
    const totals = new Float64Array(lambdas.length).fill(Infinity);
    const measure = async (chosen: number[]) => {
      if (chosen.length === 0) return;
      let sums: Float64Array = new Float64Array(chosen.length);
      for (const [k, { test, leaveOneOut }] of this.folds.entries()) {
        const some = chosen.map((l) => lambdas[l]);
        sums = plusScaled(sums, 1, await paths[k].errors(test, some, leaveOneOut));
      }
      for (const [at, l] of chosen.entries()) totals[l] = Number.isNaN(sums[at]) ? Infinity : sums[at];
    };
    const [{ train, test, leaveOneOut }] = this.folds;
    const bounded = leaveOneOut && test.x.rows === train.x.rows && train.x.rows >= ROWS_FOR_BOUND * paths[0].features;
    const floors = lambdas.map((lambda) => (bounded ? Math.max(0, paths[0].residuals(lambda)) : 0));
    const likely = LIKELY_RISE * Math.min(...floors);
    await measure(range(lambdas.length).filter((l) => !(floors[l] > likely)));
    const best = Math.min(...totals);
    await measure(range(lambdas.length).filter((l) => floors[l] > likely && floors[l] < best));
    return totals;
  }
}

/** Labels that were never mistaken in n rows may still be once in n, so no model gains by being surer than that. */
function withDoubt(rows: Rows, count: number): Rows {
  const even = 1 / Math.max(2, rows.y.columns);
  return { ...rows, y: { ...rows.y, data: rows.y.data.map((share) => share + (2 * (even - share)) / (count + 2)) } };
}

async function heldOutDeviance(job: Job, response: Response, structure: Structure, solution: Solution, fold: Fold) {
  const { test, leaveOneOut } = fold;
  const judged = response.predictiveQuantile ? test : withDoubt(test, fold.train.x.rows);
  if (leaveOneOut) return totalDeviance(response, await solution.leftOut(test), judged);
  return devianceOn(job, response, structure, solution.coefficients, judged);
}

/** Roughly the operations to set a fit up, and then to fit and judge at each λ. */
function flopsOf({ structure, penalty, response, intercepts }: Problem, fold: Fold, dual: boolean) {
  const count = featureCount(structure);
  const entry = entryFlops(structure.radial?.space.axes.length ?? 0);
  if (dual) return { once: 0, each: count ** 3 + 3 * entry * count ** 2 };
  const whitening = penalty === 'kernel' ? 1 : 0;
  const systems = response.linear ? 1 : intercepts.length;
  const pass = (rows: Rows, products: number) => rows.x.rows * count * (products * count + entry);
  const gram = pass(fold.train, systems + whitening);
  const judging = pass(fold.test, fold.leaveOneOut ? systems + whitening : 0) + (systems * count ** 3) / 3;
  if (response.linear) return { once: gram, each: judging };
  return { once: gram, each: 2 * gram + (response.coupled ? 20 : 4) * pass(fold.train, 0) + judging };
}
