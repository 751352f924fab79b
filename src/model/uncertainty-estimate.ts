import { findNearest } from '../centers/kmeans.ts';
import { type Rows, selectRows } from '../data/dataset.ts';
import { placedBasis, type Structure } from '../design/basis.ts';
import { embed } from '../design/chart.ts';
import { placeIn } from '../design/space.ts';
import { type Job, scoped } from '../engine/job.ts';
import { createResponse, type Response } from '../formulas/response.ts';
import { absorbRows } from '../linalg/qr.ts';
import type { RadialStructure } from '../solve/kernel-matrix.ts';
import type { LeftOut, Penalty, Solution } from '../solve/problem.ts';
import { linearize } from '../solve/sweep.ts';
import { type Matrix, pickRows, transpose, zeros } from '../support/matrix.ts';
import { range, sum } from '../support/vector.ts';
import { weightOf } from '../tune/judge.ts';
import type { OutputSpread, Uncertainty } from './uncertainty.ts';
import { calibrated, followVariances, standardizedSquares } from './uncertainty-calibration.ts';
import { factorKriging, type Kriging, krigingVariances, processStructure } from './uncertainty-kriging.ts';
import { evenIndices, measureReach } from './uncertainty-reach.ts';

/** Up to this many centers, the variance is exact. Above, it follows a process on fewer anchors. */
const EXACT_CENTERS = 512;
const FEWER_ANCHORS = 256;
/** All covariance roots together hold no more than one of this order does. */
const LARGEST_ROOT = { radial: 768, terms: 2000 };
const CALIBRATING_ROWS = 3000;
const LEAST_SPARE_ROWS = 3;

/** What a fit has shown of its error. The solution is its solver's latest. */
export interface Evidence {
  structure: Structure;
  response: Response;
  penalty: Penalty;
  lambda: number;
  solution: Pick<Solution, 'coefficients' | 'method' | 'leftOut' | 'covarianceRoots'>;
  /** Training rows, and what the fit would be at each without it. */
  leftOut: { rows: Rows; eta: LeftOut };
  /** The count of all training rows, and their total weight. */
  count: number;
  weight: number;
  /** Pearson's, for each output or for all. NaN if no degree of freedom is left. */
  dispersions: number[];
  residualDof: number;
  /** How many times larger new squared errors are than the leave-one-out ones, which the search has seen. */
  optimism?: number;
  /** The solution's covariance roots, if they are at hand. */
  roots?: Matrix[];
}

/** The same for a dense interpolant, from the rows that it was solved on and its smoothing. */
export async function interpolantUncertainty(
  job: Job,
  structure: RadialStructure,
  solution: Evidence['solution'],
  rows: Rows,
  smoothing: number,
): Promise<Uncertainty | undefined> {
  return estimateUncertainty(job, {
    structure,
    response: createResponse({ family: 'gaussian', link: 'identity' }),
    penalty: 'kernel',
    lambda: smoothing,
    solution,
    leftOut: { rows, eta: await solution.leftOut(rows) },
    count: rows.x.rows,
    weight: weightOf(rows),
    dispersions: [Number.NaN],
    residualDof: 0,
  });
}

/** Gives nothing if the rows are too few to show any error. */
export async function estimateUncertainty(job: Job, evidence: Evidence): Promise<Uncertainty | undefined> {
  const { structure, response, lambda, solution, count, dispersions, residualDof } = evidence;
  const { radial } = structure;
  const dual = solution.method === 'dual';
  if (Number.isNaN(dispersions[0]) && (!radial || count < 2)) return undefined;

  const { rows, eta } = thinned(evidence.leftOut);
  // The logit of one label's probability moves further than its linear predictor, since the others move against it.
  const toLogit = response.coupled ? (eta.columns / (eta.columns - 1)) ** 2 : 1;
  const signals = range(eta.columns).map((k) => toLogit * signalOf(response.linear ? rows.y : eta, rows.offset, k));
  const reach = radial && measureReach(job.engine, { ...structure, radial }, rows.x, dual && lambda === 0);
  const roots = await exactRoots(job, evidence);
  const exact = roots !== undefined || (dual && (radial?.centers.rows as number) <= EXACT_CENTERS);
  const kriging = reach && !roots ? await anchoredProcess(job, evidence, exact, reach.fade, signals) : undefined;
  const shapes = exact ? undefined : await approximateShapes(job, structure, kriging, rows.x);

  const checked = radial !== undefined && response.linear;
  const classical = !checked || (!dual && lambda === 0);
  // With hardly a row to spare, errors can be small by chance or by force, and only the targets' spread is safe.
  const spare = dual || classical || count >= structure.free + LEAST_SPARE_ROWS;
  // The dual form's variances are in the units of the kernel, in which the noise is λ.
  const noise = dual ? lambda : 1;
  const optimism = checked ? (evidence.optimism ?? 1) : 1;
  const outputs = signals.map((signal, k): OutputSpread => {
    const line = shapes ? followVariances(shapes, eta, k) : { floor: 0, scale: 1 };
    const varianceAt = (i: number) =>
      shapes ? line.floor + line.scale * shapes[i] : eta.variances[i * eta.columns + k];
    const squares = checked ? standardizedSquares(rows, eta, k, noise, varianceAt) : new Float64Array();
    const pearson = dispersions[k % dispersions.length];
    const estimate = classical ? pearson : sum(squares) / squares.length;
    const unit = spare && Number.isFinite(estimate) ? optimism * calibrated(estimate, squares) : signal;
    const dispersion = noise > 0 ? unit * noise : pearson || 0;
    return { floor: unit * line.floor, scale: unit * line.scale, signal, dispersion };
  });
  const freedom = Math.max(classical ? residualDof : count - structure.free, 1);
  return { roots, kriging, reach, outputs, freedom, weight: evidence.weight / count };
}

/** The process's variance at each row. NaN where the row is an anchor, and so says nothing of how a new one fares. */
async function approximateShapes(job: Job, structure: Structure, kriging: Kriging | undefined, x: Matrix) {
  if (!kriging) return new Float64Array(x.rows);
  const { data } = await scoped(job, async () => krigingVariances(job.engine, structure, kriging)(x));
  const { squared } = await nearestAnchors(job, processStructure(structure, kriging), x);
  const unseen = data.map((shape, i) => (squared[i] > 0 ? shape : Number.NaN));
  return unseen.filter(Number.isFinite).length > x.rows / 8 ? unseen : data;
}

function thinned({ rows, eta }: Evidence['leftOut']): Evidence['leftOut'] {
  if (eta.rows <= CALIBRATING_ROWS) return { rows, eta };
  const kept = evenIndices(eta.rows, CALIBRATING_ROWS);
  const variances = pickRows({ ...eta, data: eta.variances }, kept).data;
  return { rows: selectRows(rows, kept), eta: { ...pickRows(eta, kept), variances } };
}

/** The variance of one output's finite values, less the offset. */
function signalOf({ data, rows, columns }: Matrix, offset: Float64Array | undefined, output: number): number {
  let [count, mean, squares] = [0, 0, 0];
  for (let i = 0; i < rows; i++) {
    const deviation = data[i * columns + output] - (offset ? offset[i] : 0) - mean;
    if (!(Math.abs(deviation) < 1e150)) continue;
    mean += deviation / ++count;
    squares += deviation * deviation * (1 - 1 / count);
  }
  return squares / Math.max(1, count - 1);
}

async function exactRoots(job: Job, { structure, response, solution, roots }: Evidence): Promise<Matrix[] | undefined> {
  const { radial } = structure;
  const { rows: outputs, columns } = solution.coefficients;
  const order = columns * (response.linear ? 1 : response.coupled ? outputs : Math.sqrt(outputs));
  const affordable = radial
    ? radial.centers.rows <= EXACT_CENTERS && order <= LARGEST_ROOT.radial
    : order <= LARGEST_ROOT.terms;
  if (!affordable || !solution.covarianceRoots) return undefined;
  const triangles: Matrix[] = [];
  for (const root of roots ?? (await solution.covarianceRoots())) triangles.push(await triangular(job, root));
  return triangles;
}

/** A lower triangle with the same BᵀB. */
async function triangular(job: Job, root: Matrix): Promise<Matrix> {
  const { data, rows, columns } = root;
  let isLower = rows === columns;
  for (let i = 0; isLower && i < rows; i++) {
    for (let j = i + 1; j < columns; j++) isLower &&= data[i * columns + j] === 0;
  }
  if (isLower) return root;
  // QR gives an upper triangle, which is a lower one when the rows and columns are read backward.
  const lower = zeros(columns, columns);
  await absorbRows(job, lower, { ...root, data: data.toReversed() });
  return { ...lower, data: transpose(lower).data.reverse() };
}

function nearestAnchors(job: Job, { chart, radial }: RadialStructure, x: Matrix) {
  return findNearest(job, placeIn(radial.space, embed(chart, x)), placedBasis(chart, radial).centers);
}

/** A process in which each anchor is observed as precisely as all the rows nearest to it are together. */
async function anchoredProcess(job: Job, evidence: Evidence, exact: boolean, fade: number, signals: number[]) {
  const { structure, response, penalty, lambda, leftOut, count, dispersions } = evidence;
  const { rows, eta } = leftOut;
  const anchors = evenIndices(structure.radial?.centers.rows ?? 0, exact ? EXACT_CENTERS : FEWER_ANCHORS);
  const process = penalty === 'kernel' ? { anchors } : { anchors, standInWidth: fade };
  const { index } = await nearestAnchors(job, processStructure(structure, process), rows.x);
  const { curvature } = linearize(response, eta, rows);
  const masses = new Float64Array(anchors.length);
  for (const [at, value] of curvature.entries()) masses[index[Math.floor(at / eta.columns)]] += value;
  // Rows whose labels are certain have no curvature, and nuggets too far apart would drown the kernel in rounding.
  const perRow = Math.max(sum(masses), 1e-9 * weightOf(rows)) / eta.rows;
  const share = count / eta.data.length;
  const noise = penalty === 'kernel' ? lambda : Math.min(dispersions[0] / signals[0], 1e6 * perRow) || 0;
  const nuggets = masses.map((mass) => noise / (share * (exact && mass ? mass : Math.max(mass, perRow / 2))));
  return factorKriging(job, structure, process, nuggets);
}
