import type { Rows } from '../data/dataset.ts';
import { findSites } from '../data/repeats.ts';
import { Features } from '../design/basis.ts';
import { dimensionsOf } from '../design/space.ts';
import { download, part, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { isDefinite, KERNELS } from '../formulas/kernels.ts';
import { symmetricEigen } from '../linalg/eigen.ts';
import { addToDiagonal, productOf } from '../linalg/product.ts';
import { RbfitError } from '../support/errors.ts';
import { type Matrix, pickColumns, sideBySide, stackRows, transpose, zeros } from '../support/matrix.ts';
import { dot, largest, plusScaled } from '../support/vector.ts';
import { DualSolver } from './dual.ts';
import { fillKernelMatrix, type RadialStructure, sideCondition } from './kernel-matrix.ts';
import type { Solution } from './problem.ts';
import type { Spline } from './spline.ts';

/** The eigenvalue route takes about half a minute here. */
const MOST_INDEFINITE_POINTS = 4000;

/** The solution of (K + smoothing / W) a + P b = y with Pᵀa = 0. */
export interface Interpolant extends Pick<Solution, 'coefficients' | 'method' | 'leftOut' | 'effectiveDof'> {
  /** The value less the surface at each point. */
  residuals: Matrix;
}

export function isDefiniteSystem({
  kernel,
  manhattan,
  space,
  degree,
}: Pick<Spline, 'kernel' | 'manhattan' | 'space' | 'degree'>): boolean {
  return degree >= (KERNELS[kernel].leastDegree ?? -1) && isDefinite(kernel, manhattan, dimensionsOf(space));
}

/** Interpolates distinct points, which are the structure's centers. `degree` is that of its polynomial. */
export async function solveInterpolant(
  job: Job,
  structure: RadialStructure,
  sites: Rows,
  { degree, smoothing }: { degree: number; smoothing: number },
): Promise<Interpolant> {
  if (isDefiniteSystem({ ...structure.radial, degree }))
    return (await DualSolver.create(job, structure, sites)).fit(smoothing);
  if (sites.x.rows <= MOST_INDEFINITE_POINTS) return solveIndefinite(job, structure, sites, smoothing);
  throw new RbfitError(
    'too-large',
    `The ${structure.radial.kernel} kernel is indefinite with this distance, degree and number of columns, so at most ` +
      `${MOST_INDEFINITE_POINTS} points can be solved together. Use kernel 'linear' or 'matern12', or method 'local'.`,
  );
}

/** Takes the whole bordered system apart into eigenvectors, which gives the least-squares answer if it is singular. */
async function solveIndefinite(
  job: Job,
  structure: RadialStructure,
  sites: Rows,
  smoothing: number,
): Promise<Interpolant> {
  const { engine, host } = job;
  const { y, weights } = sites;
  const count = y.rows;
  const { span, toCoefficients } = await sideCondition(job, structure);
  const order = count + span.rows;
  const nuggets = new Float64Array(count).map((_, i) => smoothing / (weights?.[i] ?? 1));
  const { system, border } = await scoped(job, async () => {
    const block = engine.allocate(order, order);
    const kernel = part(block, 0, count, 0, count);
    await fillKernelMatrix(job, structure, kernel);
    addToDiagonal(engine, kernel, nuggets);
    // The border is made as large as the kernel, so that one threshold suits all eigenvalues.
    const size = largest(engine.read(part(kernel, 0, 1))) || 1;
    const scaled = upload(engine, { ...span, data: span.data.map((entry) => size * entry) });
    engine.copy(scaled, part(block, count, span.rows, 0, count));
    return { system: download(engine, block), border: size };
  });
  const { values, vectors } = await symmetricEigen(job, system);
  const noise = 8 * Number.EPSILON * largest(values);
  const inverses = values.map((value) => (Math.abs(value) > noise ? 1 / value : 0));
  const targets = sideBySide(transpose(y), zeros(y.columns, span.rows));
  const along = productOf(host, targets, vectors, { transposeB: true });
  const solution = productOf(host, { ...along, data: along.data.map((v, at) => v * inverses[at % order]) }, vectors);

  const sign = KERNELS[structure.radial.kernel].sign ?? 1;
  const scaledColumns = (start: number, end: number, factor: number) => {
    const picked = pickColumns(solution, start, end);
    return { ...picked, data: picked.data.map((value) => factor * value) };
  };
  const terms = productOf(host, scaledColumns(count, order, border), toCoefficients);
  const coefficients = sideBySide(terms, scaledColumns(0, count, sign));
  const fitted = await scoped(job, async () => new Features(engine, structure).predictor(coefficients)(sites.x));
  const precisions = new Float64Array(count);
  for (const [k, inverse] of inverses.entries()) {
    for (let i = 0; i < count; i++) precisions[i] += inverse * vectors.data[k * order + i] ** 2;
  }
  return {
    coefficients,
    method: 'svd',
    residuals: { ...y, data: plusScaled(y.data, -1, fitted.data) },
    effectiveDof: async () => count - dot(precisions, nuggets),
    async leftOut(rows) {
      const siteOf = findSites(stackRows(sites.x, rows.x)).siteOf.subarray(count);
      const data = rows.y.data.map((value, at) => {
        const site = siteOf[Math.floor(at / y.columns)];
        const dual = solution.data[(at % y.columns) * order + site];
        return Math.abs(precisions[site]) * border > 1e-12 ? value - dual / precisions[site] : Number.NaN;
      });
      // An indefinite kernel is no covariance.
      return { ...rows.y, data, variances: data.map(() => Number.NaN) };
    },
  };
}

/** By how much the other points miss each of these. It is not finite where they cannot tell. */
export async function leftOutErrors(interpolant: Interpolant, sites: Rows): Promise<Matrix> {
  return { ...sites.y, data: plusScaled(sites.y.data, -1, (await interpolant.leftOut(sites)).data) };
}
