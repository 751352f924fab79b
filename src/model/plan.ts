import { inMemory } from '../data/dataset.ts';
import { badOption } from '../data/wording.ts';
import type { Structure } from '../design/basis.ts';
import { embed } from '../design/chart.ts';
import type { Encoding } from '../design/encoding.ts';
import { polynomialOf, standardizedTerms } from '../design/polynomial.ts';
import { KERNELS } from '../formulas/kernels.ts';
import type { Problem } from '../solve/problem.ts';
import { toArrays } from '../support/matrix.ts';
import { foldsOf, mergeCopies } from '../tune/folds.ts';
import { Budget, Judge } from '../tune/judge.ts';
import { searchAndPlace } from '../tune/placement.ts';
import { EFFORTS } from '../tune/request.ts';
import { degreeOf, structureOf } from '../tune/shape.ts';
import { problemOf, type Study } from '../tune/study.ts';
import type { Trial } from '../tune/tuner.ts';
import type { FitOptions } from './options.ts';
import { candidates, resolveRequest, resolveValidation } from './resolve.ts';

/** A fit with nothing left to choose. */
export interface Plan {
  problem: Problem;
  lambda: number;
  /** The centers are the distinct points of the rows. */
  everyPoint: boolean;
  /** The options that say what was chosen. */
  chosen: FitOptions;
  trials: Trial[];
  /** How many numbers were tuned to the data. */
  tuned: number;
  /** The mean deviance on held-out groups or validation data, if the search measured it. */
  heldOutError?: number;
}

/** Standardizing the terms of a streamed polynomial uses this many rows. */
const SPREAD_ROWS = 200_000;

export function planFit(study: Study, options: FitOptions, encoding: Encoding): Promise<Plan> {
  return (options.basis ?? 'rbf') === 'rbf'
    ? planRadial(study, options, encoding)
    : planTerms(study, options, encoding);
}

async function planRadial(study: Study, options: FitOptions, encoding: Encoding): Promise<Plan> {
  const request = resolveRequest(options, encoding, study.chart);
  const { shape, lambda, centers, trials, tuned, heldOutError } = await searchAndPlace(study, request);
  const { kernel, width, penalty, space } = shape;
  const rows = shape.centers === 'all' ? await study.sample.atMost(Infinity) : undefined;
  const problem = problemOf(study, structureOf(study, request, shape, rows), penalty, request.tol);
  const chosen: FitOptions = {
    kernel,
    ...(KERNELS[kernel].usesAlpha && { alpha: request.alpha }),
    centers: centers === 'all' || 'method' in centers ? structuredCenters(centers) : toArrays(centers),
    scale: request.scale === 'learned' ? structuredClone(space) : structuredClone(options.scale ?? 'standard'),
    width,
    ...(shape.widths && { widths: Array.from(shape.widths) }),
    ...(request.refine && { refine: false }),
    lambda,
    penalty,
    degree: degreeOf(request, shape),
  };
  const everyPoint = rows !== undefined && penalty === 'kernel';
  return {
    problem: rows ? { ...problem, data: inMemory(rows) } : problem,
    lambda,
    everyPoint,
    chosen,
    trials,
    tuned,
    heldOutError,
  };
}

const structuredCenters = (centers: 'all' | { method: 'kmeans' | 'random' | 'greedy'; count?: number }) =>
  centers === 'all' ? centers : centers.method === 'kmeans' ? centers.count : { ...centers };

const RADIAL_OPTIONS = ['kernel', 'centers', 'width', 'widths', 'refine'] as const;

/** The structure of a linear or polynomial basis, or of the caller's functions. */
export function termStructure(
  { chart, columns, survey }: Study,
  { basis, degree, intercept = true }: FitOptions,
): Structure {
  const highest = basis === 'linear' ? 1 : basis === 'polynomial' ? (degree ?? 2) : (degree ?? 0);
  const polynomial = polynomialOf(columns, survey.x, highest, intercept);
  if (typeof basis === 'object') return { chart, polynomial, free: polynomial.terms.length, functions: [...basis] };
  if (polynomial.terms.length === 0) throw badOption('This basis has no terms. Raise degree, or keep the intercept.');
  return { chart, polynomial, free: Number(intercept) };
}

async function planTerms(study: Study, options: FitOptions, encoding: Encoding): Promise<Plan> {
  const { job, data, sample, chart } = study;
  const { basis, degree, tol } = options;
  const misplaced = RADIAL_OPTIONS.find((name) => (options[name] ?? false) !== false);
  if (misplaced) throw badOption(`${misplaced} is only for basis 'rbf'. Leave one of them out.`);
  if (options.penalty === 'kernel') throw badOption("penalty 'kernel' is only for basis 'rbf'. Use 'ridge'.");
  if (basis === 'linear' && (degree ?? 1) !== 1)
    throw badOption(`A linear basis has degree 1. For degree ${degree}, use basis 'polynomial'.`);

  const lambdas = candidates(options.lambda) ?? [0];
  const plain = termStructure(study, options);
  const structureFor = async (penalized: boolean) => {
    if (!penalized || plain.functions) return plain;
    const { x } = data.rows ?? (await sample.take(SPREAD_ROWS));
    return { ...plain, polynomial: standardizedTerms(plain.polynomial, embed(chart, x)) };
  };
  let [lambda] = lambdas;
  let heldOutError: number | undefined;
  const validation = resolveValidation(options, encoding);
  if (lambdas.length > 1) {
    const structure = await structureFor(true);
    const rows = mergeCopies(await sample.take(EFFORTS[options.effort ?? 'balanced'].searchRows));
    const judge = new Judge(study, foldsOf(rows, validation), new Budget(job, Infinity));
    const verdict = await judge.score({ structureFor: () => structure, penalty: 'ridge', tol, lambdas, start: lambda });
    lambda = verdict.lambda;
    if (!judge.folds[0].leaveOneOut) heldOutError = verdict.error;
  }
  const problem = problemOf(study, await structureFor(lambda > 0), 'ridge', tol);
  const chosen = { lambda, ...(basis === 'polynomial' && { degree: degree ?? 2 }) };
  return { problem, lambda, everyPoint: false, chosen, trials: [], tuned: 0, heldOutError };
}
