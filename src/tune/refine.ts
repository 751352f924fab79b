import type { Rows } from '../data/dataset.ts';
import { minimize } from '../linalg/minimize.ts';
import { clamp, range, sum } from '../support/vector.ts';
import { improves } from './climb.ts';
import { mergeCopies } from './folds.ts';
import { scoreShapes, separateFolds, tunedOn } from './holdout.ts';
import { Budget, devianceOn, Judge, weightOf } from './judge.ts';
import { projectionOf } from './projection.ts';
import type { Request } from './request.ts';
import type { Outcome } from './search.ts';
import { centersOf, type Shape, structureOf } from './shape.ts';
import type { Study } from './study.ts';
import { type Trial, Tuner } from './tuner.ts';

const FEWEST_ROWS = 10;
/** With this many held-out rows one fold is enough, and its centers are the result. */
const ENOUGH_HELD_OUT = 800;
/** λ is chosen anew after each round of steps. */
const ROUNDS = 4;
const EVALUATIONS = { fewest: 40, usual: 150, most: 600 };
/** A descent ends after this many steps that do not lower the held-out deviance by `NOTICEABLE`. */
const PATIENCE = 40;
const NOTICEABLE = 1e-3;

interface Step {
  shape: Shape;
  /** On the held-out rows. */
  deviance: number;
}

/** Refines one shape for each fold, all by the same number of steps. */
class Refiner {
  readonly trials: Trial[] = [];
  readonly #study: Study;
  readonly #request: Request;
  readonly #judge: Judge;
  readonly #evaluations: number;
  readonly #rowFlops: number;

  constructor(study: Study, request: Request, judge: Judge, rowFlops: number) {
    this.#study = study;
    this.#request = request;
    this.#judge = judge;
    this.#rowFlops = rowFlops;
    const cost = rowFlops * sum(judge.folds.map(({ train, test }) => train.x.rows + test.x.rows / 3));
    this.#evaluations = Math.ceil(clamp(judge.budget.left / cost, EVALUATIONS.fewest, EVALUATIONS.most) / ROUNDS);
  }

  /** The shape after each step of L-BFGS on `train`, until `test` shows no more gain or `steps` are taken. */
  async descend(from: Shape, lambda: number, train: Rows, test?: Rows, steps = Infinity): Promise<Step[]> {
    const { job, response } = this.#study;
    const start = structureOf(this.#study, this.#request, from);
    const { size, evaluate, latest } = projectionOf(this.#study, start, train, lambda, {
      tol: this.#request.tol,
      rough: true,
    });
    const path: Step[] = [];
    let [least, idle] = [Infinity, 0];
    const afterStep = async () => {
      const { structure, coefficients } = latest();
      const { centers, widths } = structure.radial;
      const deviance = test ? await devianceOn(job, response, structure, coefficients, test) : Number.NaN;
      path.push({ shape: { ...from, centers, widths }, deviance });
      if (improves(deviance, least, NOTICEABLE)) [least, idle] = [deviance, 0];
      else if (test) idle++;
      this.#judge.budget.spend(this.#rowFlops * train.x.rows);
      return idle >= PATIENCE || path.length >= steps;
    };
    const options = { evaluations: this.#evaluations, tolerance: 1e-6, longestStep: 0.5, afterStep };
    await minimize(evaluate, new Float64Array(size), options);
    return path;
  }

  /** The folds' shapes after the number of steps that suits them best, if any step helps, with λ chosen for those. */
  async round(shapes: Shape[], from: Trial) {
    const { folds } = this.#judge;
    const paths: Step[][] = [];
    for (const [k, { train, test }] of folds.entries())
      paths.push(await this.descend(shapes[k], from.lambda, train, test));
    if (paths.some((path) => path.length === 0)) return undefined;
    const stepsAt = (step: number) => paths.map((path) => path[Math.min(step, path.length - 1)]);
    const weight = sum(folds.map(({ test }) => weightOf(test)));
    const errors = range(Math.max(...paths.map(({ length }) => length))).map(
      (step) => sum(stepsAt(step).map(({ deviance }) => deviance)) / weight,
    );
    const error = Math.min(...errors);
    if (!improves(error, from.error)) return undefined;
    const moved = stepsAt(errors.indexOf(error)).map(({ shape }) => shape);
    const rescored = await scoreShapes(this.#study, this.#request, this.#judge, moved, from.lambda);
    const trial = rescored.error < error ? rescored : { ...from, error };
    this.trials.push(trial);
    return { shapes: moved, steps: errors.indexOf(error) + 1, trial };
  }
}

/**
 * Where to descend from. The best fit on unmoved centers tends to be wide and hardly penalized, which makes for narrow
 * valleys, so the first round has a firm λ. Own widths supply the many scales that a rough kernel would have.
 */
async function launch(study: Study, request: Request, judge: Judge, start: Shape) {
  // The kernel among centers of unequal widths is no penalty, for it is not even symmetric.
  const ridge: Shape = { ...start, kernel: request.kernel ?? 'gaussian', penalty: 'ridge' };
  const { lambda } = await new Tuner(study, request, start.space).score(judge, ridge, undefined, true);
  const tuner = new Tuner(study, { ...request, lambdas: request.lambdas ?? [lambda / 2] }, start.space);
  const { shape } = await tuner.tuneWidth(judge, ridge);
  return { shape, trial: tuner.trials.find(({ width }) => width === shape.width) as Trial };
}

/** Moves the start's centers and gives each its own width, if held-out rows show that to be better. */
export async function refineCenters(study: Study, request: Request, start: Outcome): Promise<Outcome> {
  const { job, data, chart, response, intercepts, warnings } = study;
  const { effort, validation } = request;
  const everyRow = start.shape.centers === 'all' ? await study.sample.atMost(Infinity) : undefined;
  const centers = centersOf(study, start.shape, everyRow);
  const unchanged = (reason: string) => {
    warnings.push(`The centers were left as they started: ${reason}.`);
    return start;
  };

  // The operations that one row adds to one evaluation: a solve, the predictions and the slopes.
  const solves = response.linear ? 1 : 3 * intercepts.length;
  const rowFlops = centers.rows * (solves * centers.rows + (solves + 2) * (60 + 4 * chart.columns));
  const flops = effort.fitFlops / 2;
  const wanted = clamp(flops / EVALUATIONS.usual / rowFlops, 4 * centers.rows, effort.searchRows);
  const rows = mergeCopies(await study.sample.take(wanted));
  if (rows.x.rows < FEWEST_ROWS) return unchanged(`refining them needs at least ${FEWEST_ROWS} distinct rows`);
  const all = separateFolds(rows, validation);
  const folds = all[0].test.x.rows < ENOUGH_HELD_OUT ? all : all.slice(0, 1);
  const judge = new Judge(study, folds, new Budget(job, flops));
  const refiner = new Refiner(study, request, judge, rowFlops);

  const initial = folds.map(() => ({ ...start.shape, centers }));
  const before = await scoreShapes(study, request, judge, initial, start.lambda, true);
  let { shape, trial: best } = await launch(study, request, judge, initial[0]);
  let shapes = folds.map(() => shape);
  for (let round = 0; round < ROUNDS; round++) {
    const next = await refiner.round(shapes, best);
    if (!next) break;
    // Few rows cannot spare a fold, so the steps that the folds agreed on are taken on them all.
    const path = folds.length > 1 && (await refiner.descend(shape, best.lambda, rows, undefined, next.steps));
    shape = path ? (path.at(-1)?.shape ?? shape) : next.shapes[0];
    const settled = !improves(next.trial.error, best.error, 5 * NOTICEABLE);
    [shapes, best] = [next.shapes, next.trial];
    if (settled) break;
  }

  // Both the number of steps and λ were tuned to the held-out rows.
  const tuned = 2 * tunedOn(study, folds);
  if (refiner.trials.length === 0 || !(best.error * Math.exp((2 * tuned) / data.count) < before.error)) {
    return unchanged('refining them did not lower the error on held-out rows');
  }
  const trials = [...start.trials, ...refiner.trials];
  return {
    shape,
    lambda: best.lambda,
    centers: shape.centers,
    trials,
    tuned: start.tuned + tuned,
    heldOutError: best.error,
  };
}
