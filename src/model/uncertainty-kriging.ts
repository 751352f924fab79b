import { placedBasis, type Radial, type Structure } from '../design/basis.ts';
import { embed } from '../design/chart.ts';
import { termValues } from '../design/polynomial.ts';
import { placeIn } from '../design/space.ts';
import { download, type Engine, rowBuffer, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { NUMBERS } from '../formulas/arithmetic.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { addToDiagonal, productOf } from '../linalg/product.ts';
import { substitute } from '../linalg/triangular.ts';
import { factorKernelMatrix, fillKernelMatrix, type RadialStructure, sideCondition } from '../solve/kernel-matrix.ts';
import { type Matrix, pickRows, zeros } from '../support/matrix.ts';

/** A Gaussian process that is observed at some of a model's centers, and has the model's polynomial as its trend. */
export interface Process {
  anchors: number[];
  /** Present if the model's kernel is no covariance. The process is then Matérn 3/2 with this width. */
  standInWidth?: number;
}

/** What its variance needs. A is the kernel among the anchors plus their nuggets, and Π = I − EᵀE. */
export interface Kriging extends Process {
  /** Orthonormal rows E that span the trend at the anchors. */
  span: Matrix;
  /** For each term, the least weights of the anchors that reproduce it, and their product with A. */
  trend: Matrix;
  trendImage: Matrix;
  /** The Cholesky factor of Π A Π + γ EᵀE. */
  lower: Matrix;
  /** Rounding hides any variance below this. */
  least: number;
}

export function processStructure(structure: Structure, { anchors, standInWidth }: Process): RadialStructure {
  const radial = structure.radial as Radial;
  const centers = pickRows(radial.centers, anchors);
  const widths = new Float64Array(anchors.length).fill(standInWidth ?? radial.widths[0]);
  const standIn = standInWidth !== undefined && ({ kernel: 'matern32', manhattan: false } as const);
  return { ...structure, radial: { ...radial, centers, widths, ...standIn } };
}

export function factorKriging(job: Job, model: Structure, process: Process, nuggets: Float64Array): Promise<Kriging> {
  const { engine, host } = job;
  const structure = processStructure(model, process);
  const order = nuggets.length;
  return scoped(job, async () => {
    const { span, toCoefficients } = await sideCondition(job, structure);
    const block = engine.allocate(order, order);
    const { typical, jitter } = await factorKernelMatrix(job, structure, span, block, nuggets);
    const lower = download(engine, block);
    for (let i = 0; i < order; i++) lower.data.fill(0, i * order + i + 1, (i + 1) * order);

    await fillKernelMatrix(job, structure, block);
    addToDiagonal(
      engine,
      block,
      nuggets.map((nugget) => nugget + jitter),
    );
    const trend = productOf(host, toCoefficients, span, { transposeA: true });
    const image = engine.allocate(trend.rows, order);
    engine.multiply(upload(engine, trend), block, image);
    const least = jitter + 4 * Number.EPSILON * Math.max(typical, Math.abs(priorVariance(structure.radial)));
    return { ...process, span, trend, trendImage: download(engine, image), lower, least };
  });
}

function priorVariance({ kernel, alpha }: Radial): number {
  return (KERNELS[kernel].sign ?? 1) * KERNELS[kernel].value(NUMBERS, 0, alpha * alpha);
}

/** A function that gives the process's variance at each row. It holds engine memory until the caller releases it. */
export function krigingVariances(engine: Engine, model: Structure, kriging: Kriging): (x: Matrix) => Matrix {
  const { chart, polynomial, radial } = processStructure(model, kriging);
  const { sign = 1 } = KERNELS[radial.kernel];
  const prior = priorVariance(radial);
  const basis = engine.loadBasis(placedBasis(chart, radial));
  const [span, trend, trendImage, lower] = [kriging.span, kriging.trend, kriging.trendImage, kriging.lower].map(
    (matrix) => upload(engine, matrix),
  );
  const buffers = [lower.rows, trend.rows, trend.rows, span.rows].map((columns) => rowBuffer(engine, columns));
  return (x) => {
    const [covariances, terms, loads, along] = buffers.map((buffer) => buffer(x.rows));
    const points = embed(chart, x);
    const values = termValues(polynomial, points);
    const variances = zeros(x.rows, 1);
    variances.data.fill(prior);
    basis.values(placeIn(radial.space, points), covariances);
    if (sign < 0) engine.scaleRows(covariances, new Float64Array(x.rows).fill(sign));

    // Weights a that reproduce the trend have the error k₀ − aᵀk − aᵀ(k − Aa). The best weights gain on that.
    const deductTrend = () => {
      engine.multiply(covariances, trend, loads, { transposeB: true });
      const products = engine.read(loads);
      for (let at = 0; at < products.length; at++)
        variances.data[Math.floor(at / values.columns)] -= products[at] * values.data[at];
    };
    if (span.rows > 0) {
      engine.write(terms, values.data);
      deductTrend();
      engine.multiply(terms, trendImage, covariances, { scale: -1, accumulate: true });
      deductTrend();
      engine.multiply(covariances, span, along, { transposeB: true });
      engine.multiply(along, span, covariances, { scale: -1, accumulate: true });
    }
    substitute(engine, lower, covariances);
    const gains = engine.rowSquares(covariances);
    for (let i = 0; i < x.rows; i++) variances.data[i] = Math.max(variances.data[i] - gains[i], kriging.least);
    return variances;
  };
}
