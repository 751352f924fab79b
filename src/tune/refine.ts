import { motionOf } from '../centers/motion.ts';
import { inMemory, type Rows } from '../data/dataset.ts';
import { counted } from '../data/wording.ts';
import { scoped } from '../engine/job.ts';
import { minimize, type Slope } from '../linalg/minimize.ts';
import type { RadialStructure } from '../solve/kernel-matrix.ts';
import { PrimalSolver } from '../solve/primal.ts';
import { type Matrix, pickColumns } from '../support/matrix.ts';
import { clamp, dot } from '../support/vector.ts';
import { centerSlopes } from './center-slopes.ts';
import { improves } from './climb.ts';
import { foldsOf, mergeCopies } from './folds.ts';
import { Budget, devianceOn, Judge, weightOf } from './judge.ts';
import type { Request } from './request.ts';
import type { Outcome } from './search.ts';
import { centersOf, type Shape, structureOf } from './shape.ts';
import { problemOf, type Study } from './study.ts';
import { type Choice, Tuner } from './tuner.ts';

const HELD_OUT_SHARE = 0.2;
const FEWEST_ROWS = 10;
/** λ is chosen anew after each round of steps. */
const ROUNDS = 4;
const EVALUATIONS = { fewest: 40, usual: 150, most: 600 };
/** A round ends after this many steps that do not lower the held-out deviance by `NOTICEABLE`. */
const PATIENCE = 20;
const NOTICEABLE = 1e-3;

/** The logarithm of the least objective over the coefficients, as a function of the centers and widths. */
export function projectedObjective(study: Study, start: RadialStructure, rows: Rows, lambda: number, tol?: number) {
  const { job, response, chart } = study;
  const motion = motionOf(chart, start.radial);
  const latest: { structure: RadialStructure; coefficients?: Matrix } = { structure: start };
  const solve = (structure: RadialStructure) =>
    scoped(job, async () => {
      const problem = { ...problemOf(study, structure, 'ridge', tol), data: inMemory(rows), rough: true };
      const solver = await PrimalSolver.create(job, {
        ...problem,
        start: response.linear ? undefined : latest.coefficients?.data,
      });
      return (await solver.fit(lambda)).coefficients;
    });
  const evaluate = async (point: Float64Array): Promise<Slope> => {
    const structure = { ...start, radial: motion.radialAt(point) };
    const coefficients = await solve(structure);
    const slopes = await centerSlopes(job, response, structure, coefficients, rows);
    const penalized = pickColumns(coefficients, start.free, coefficients.columns).data;
    const objective = slopes.deviance + lambda * dot(penalized, penalized);
    Object.assign(latest, { structure, coefficients });
    return { value: Math.log(objective), gradient: motion.gradientAt(point, slopes).map((slope) => slope / objective) };
  };
  return { size: motion.size, evaluate, latest };
}

/** Descends on the judge's training rows, and gives the shape that did best on its held-out ones. */
async function descendFrom(study: Study, request: Request, judge: Judge, from: Choice, steps: number, cost: number) {
  const { job, response } = study;
  const [{ train, test }] = judge.folds;
  const start = structureOf(study, request, from.shape);
  const { size, evaluate, latest } = projectedObjective(study, start, train, from.lambda, request.tol);
  let best = from;
  let idle = 0;
  const afterStep = async () => {
    const { structure, coefficients } = latest;
    const { centers, widths } = structure.radial;
    const error = (await devianceOn(job, response, structure, coefficients as Matrix, test)) / weightOf(test);
    idle = improves(error, best.error, NOTICEABLE) ? 0 : idle + 1;
    if (improves(error, best.error)) best = { ...from, shape: { ...from.shape, centers, widths }, error };
    judge.budget.spend(cost);
    return idle >= PATIENCE;
  };
  await minimize(evaluate, new Float64Array(size), {
    evaluations: steps,
    tolerance: 1e-6,
    longestStep: 0.5,
    afterStep,
  });
  return best;
}

/** Moves the start's centers and gives each its own width, if held-out rows show that to be better. */
export async function refineCenters(study: Study, request: Request, start: Outcome): Promise<Outcome> {
  const { job, data, chart, response, intercepts, warnings } = study;
  const { effort, validation } = request;
  const everyRow = start.shape.centers === 'all' ? await study.sample.atMost(Infinity) : undefined;
  const centers = centersOf(study, start.shape, everyRow);
  const count = centers.rows;

  // The operations that one row adds to one evaluation: a solve, the predictions and the slopes.
  const solves = response.linear ? 1 : 3 * intercepts.length;
  const rowFlops = count * (solves * count + (solves + 2) * (60 + 4 * chart.columns));
  const flops = effort.fitFlops / 2;
  const wanted = clamp(flops / EVALUATIONS.usual / rowFlops, 4 * count, effort.searchRows);
  const rows = mergeCopies(await study.sample.take(wanted));
  if (rows.x.rows < FEWEST_ROWS) {
    warnings.push(`The centers were not refined: ${counted(rows.x.rows, 'row')} cannot spare any to judge that by.`);
    return start;
  }
  const [fold] = foldsOf(rows, validation ?? HELD_OUT_SHARE);
  const cost = rowFlops * (fold.train.x.rows + fold.test.x.rows / 3);
  const steps = Math.ceil(clamp(flops / cost, EVALUATIONS.fewest, EVALUATIONS.most) / ROUNDS);
  const judge = new Judge(study, [fold], new Budget(job, 1.5 * flops));
  const tuner = new Tuner(study, request, start.shape.space);

  const before = await tuner.score(judge, { ...start.shape, centers }, start.lambda, true);
  // The kernel among centers of unequal widths is no penalty, for it is not even symmetric.
  const ridge: Shape = { ...before.shape, penalty: 'ridge' };
  let best = await tuner.score(judge, ridge, start.shape.penalty === 'ridge' ? start.lambda : undefined);
  for (let round = 0; round < ROUNDS; round++) {
    const moved = await descendFrom(study, request, judge, best, steps, cost);
    if (moved === best) break;
    const { error } = best;
    const rescored = await tuner.score(judge, moved.shape, moved.lambda);
    best = rescored.error < moved.error ? rescored : moved;
    if (!improves(best.error, error, 5 * NOTICEABLE)) break;
  }

  // The step to stop at and λ were both chosen on the held-out rows, which flatters the result there.
  const flattery = 2 / fold.test.x.rows;
  const trials = [...start.trials, ...tuner.trials];
  if (!(best.error * Math.exp(2 * flattery) < before.error) || !best.shape.widths) {
    warnings.push('Refining the centers did not lower the error on held-out rows, so they were left as they were.');
    return { ...start, trials };
  }
  const { shape, lambda, error } = best;
  const tuned = start.tuned + flattery * data.count;
  return { shape, lambda, centers: shape.centers, trials, tuned, heldOutError: error };
}
