import type { Rows } from '../data/dataset.ts';
import { Features } from '../design/basis.ts';
import { dimensionsOf } from '../design/space.ts';
import { download, part, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { isDefinite, KERNELS } from '../formulas/kernels.ts';
import { symmetricEigen } from '../linalg/eigen.ts';
import { addToDiagonal, productOf } from '../linalg/product.ts';
import { RbfitError } from '../support/errors.ts';
import { type Matrix, pickColumns, sideBySide, transpose, zeros } from '../support/matrix.ts';
import { largest, plusScaled } from '../support/vector.ts';
import { DualSolver } from './dual.ts';
import { fillKernelMatrix, type RadialStructure, sideCondition } from './kernel-matrix.ts';

/** The eigenvalue route takes about half a minute here. */
const MOST_INDEFINITE_POINTS = 4000;

/** The solution of (K + smoothing / W) a + P b = y with Pᵀa = 0. */
export interface Interpolant {
  /** One row an output: b, then a. */
  coefficients: Matrix;
  /** The value less the surface at each point. */
  residuals: Matrix;
  /**
   * The diagonal of the system's inverse from the point `first` on, which is cheap near the end. It works until the
   * caller's scope ends.
   */
  precisions(first?: number): Promise<Float64Array>;
}

/** Interpolates distinct points, which are the structure's centers. `degree` is that of its polynomial. */
export async function solveInterpolant(
  job: Job,
  structure: RadialStructure,
  sites: Rows,
  { degree, smoothing }: { degree: number; smoothing: number },
): Promise<Interpolant> {
  const { kernel, manhattan, space } = structure.radial;
  if (degree >= (KERNELS[kernel].leastDegree ?? -1) && isDefinite(kernel, manhattan, dimensionsOf(space))) {
    return (await DualSolver.create(job, structure, sites)).fit(smoothing);
  }
  if (sites.x.rows <= MOST_INDEFINITE_POINTS) return solveIndefinite(job, structure, sites, smoothing);
  throw new RbfitError(
    'too-large',
    `The ${kernel} kernel is indefinite with this distance, degree and number of columns, so at most ` +
      `${MOST_INDEFINITE_POINTS} points can be solved together. Use kernel 'linear' or 'matern12', or method 'local'.`,
  );
}

/** By how much the other points miss each one from `first` on. It is NaN where they cannot tell. */
export async function leftOutErrors(interpolant: Interpolant, { radial, free }: RadialStructure, first = 0) {
  const { data, rows: outputs, columns } = interpolant.coefficients;
  const precisions = await interpolant.precisions(first);
  const sign = KERNELS[radial.kernel].sign ?? 1;
  const errors = zeros(precisions.length, outputs);
  for (const [i, precision] of precisions.entries()) {
    for (let k = 0; k < outputs; k++) {
      errors.data[i * outputs + k] = precision ? (sign * data[k * columns + free + first + i]) / precision : Number.NaN;
    }
  }
  return errors;
}

/** Takes the whole bordered system apart into eigenvectors, which gives the least-squares answer if it is singular. */
async function solveIndefinite(job: Job, structure: RadialStructure, sites: Rows, smoothing: number) {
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
  return {
    coefficients,
    residuals: { ...y, data: plusScaled(y.data, -1, fitted.data) },
    async precisions(first = 0) {
      const entries = new Float64Array(count - first);
      for (const [k, inverse] of inverses.entries()) {
        for (let i = first; i < count; i++) entries[i - first] += inverse * vectors.data[k * order + i] ** 2;
      }
      return entries.map((entry) => (Math.abs(entry) * border > 1e-12 ? entry : 0));
    },
  };
}
