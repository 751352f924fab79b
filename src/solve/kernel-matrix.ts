import { placedBasis, type Radial, type Structure } from '../design/basis.ts';
import { embed } from '../design/chart.ts';
import { termNoise, termValues } from '../design/polynomial.ts';
import { type Block, diagonal, part, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { cholesky } from '../linalg/cholesky.ts';
import { addToDiagonal, multiply, productOf, slabRows } from '../linalg/product.ts';
import { svd } from '../linalg/svd.ts';
import { RbfitError } from '../support/errors.ts';
import { type Matrix, rowRange, zeros } from '../support/matrix.ts';
import { largest, plusScaled, sum } from '../support/vector.ts';

export type RadialStructure = Structure & { radial: Radial };

/** Polynomial terms that the centers tell apart less well than this are taken as repeats. */
const DEGENERATE = 1e-10;

/** The polynomial's values at the centers, to which the side condition makes the weights orthogonal. */
export interface SideCondition {
  /** Orthonormal rows E that span them. */
  span: Matrix;
  /** Turns a row of values at the centers, times Eᵀ, into the least polynomial coefficients that give them. */
  toCoefficients: Matrix;
}

export async function sideCondition(job: Job, { chart, polynomial, radial }: RadialStructure): Promise<SideCondition> {
  const terms = termValues(polynomial, embed(chart, radial.centers));
  if (terms.columns === 0) return { span: zeros(0, terms.rows), toCoefficients: zeros(0, 0) };
  const { values, left, right } = await svd(job, terms);
  const cut = Math.max(DEGENERATE, 2 * termNoise(polynomial)) * values[0];
  const rank = values.filter((value) => value > cut).length;
  const kept = rowRange(right, 0, rank);
  const data = kept.data.map((entry, at) => entry / values[Math.floor(at / kept.columns)]);
  return { span: rowRange(left, 0, rank), toCoefficients: { ...kept, data } };
}

/** Fills `out` with the kernel among the centers, with the sign that makes it conditionally positive definite. */
export function fillKernelMatrix(job: Job, { chart, radial }: RadialStructure, out: Block): Promise<void> {
  const { engine } = job;
  const basis = placedBasis(chart, radial);
  const size = slabRows(engine, out.columns * (3 * basis.centers.columns + 100));
  return scoped(job, async () => {
    const loaded = engine.loadBasis(basis);
    for (let row = 0; row < out.rows; row += size) {
      const slab = part(out, row, Math.min(size, out.rows - row));
      loaded.values(rowRange(basis.centers, row, row + slab.rows), slab);
      if (KERNELS[radial.kernel].sign) engine.scaleRows(slab, new Float64Array(slab.rows).fill(-1));
      await job.pause();
    }
  });
}

/**
 * With Π = I − EᵀE, writes the lower triangle of Π A Π + γ EᵀE over the symmetric A. That is positive definite
 * wherever A is so under the side condition. Gives γ, a typical eigenvalue.
 */
function project(job: Job, matrix: Block, span: Matrix): Promise<number> {
  const { engine, host } = job;
  const trace = sum(engine.read(diagonal(matrix)));
  if (span.rows === 0) return Promise.resolve(trace / matrix.rows);
  return scoped(job, async () => {
    const spanBlock = upload(engine, span);
    const imageBlock = engine.allocate(span.rows, span.columns);
    await multiply(job, spanBlock, matrix, imageBlock, { transposeB: true });
    const image = { ...span, data: engine.read(imageBlock) };
    const core = productOf(host, image, span, { transposeB: true });
    const inside = core.data.filter((_, at) => at % (span.rows + 1) === 0);
    const remaining = matrix.rows - span.rows;
    const typical = (remaining > 0 && Math.abs(trace - sum(inside)) / remaining) || largest(inside) || 1;
    for (let k = 0; k < span.rows; k++) core.data[k * (span.rows + 1)] += typical;
    engine.write(imageBlock, plusScaled(image.data, -0.5, productOf(host, core, span).data));
    const subtract = { transposeA: true, scale: -1, accumulate: true, lower: true };
    await multiply(job, spanBlock, imageBlock, matrix, subtract);
    await multiply(job, imageBlock, spanBlock, matrix, subtract);
    return typical;
  });
}

/**
 * Fills `out` with the Cholesky factor of the projected kernel matrix plus `nuggets` on its diagonal. Where rounding
 * makes that indefinite, `jitter` is added too: the least that is found to work.
 */
export async function factorKernelMatrix(
  job: Job,
  structure: RadialStructure,
  span: Matrix,
  out: Block,
  nuggets: Float64Array | number,
  leastJitter = 0,
): Promise<{ typical: number; jitter: number }> {
  const { engine } = job;
  for (let share = leastJitter; share < 1e-3; share = Math.max(30 * share, 4 * Number.EPSILON)) {
    await fillKernelMatrix(job, structure, out);
    const jitter = share * Math.sqrt(out.rows) * largest(engine.read(part(out, 0, 1)));
    addToDiagonal(
      engine,
      out,
      typeof nuggets === 'number' ? nuggets + jitter : nuggets.map((nugget) => nugget + jitter),
    );
    const typical = await project(job, out, span);
    if (await cholesky(job, out)) return { typical, jitter };
  }
  const advice = 'Scale the columns, or choose another kernel or width.';
  throw new RbfitError(
    'invalid-data',
    `The ${structure.radial.kernel} kernel's matrix is not definite here. ${advice}`,
  );
}
