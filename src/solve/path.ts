import type { Rows } from '../data/dataset.ts';
import { asBlocks, eachSlab } from '../data/slabs.ts';
import { Features, featureCount } from '../design/basis.ts';
import { download, rowBuffer, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { symmetricEigen } from '../linalg/eigen.ts';
import { mirrorLower, productOf } from '../linalg/product.ts';
import { type Matrix, pickColumns, rowRange, sideBySide, stackRows, zeros } from '../support/matrix.ts';
import { plusScaled, range, sum } from '../support/vector.ts';
import { withoutRow } from './left-out.ts';
import { PrimalSolver } from './primal.ts';
import type { Problem } from './problem.ts';

/** Least squares at every λ, from one eigendecomposition. */
export interface Path {
  features: number;
  /** λ has an effect between these. Below the first, HᵀH is too rounded to tell. */
  range: [number, number];
  /** The weighted sum of squared residuals. No λ's error on all training rows, left out in turn, is below its own. */
  residuals(lambda: number): number;
  /** The weighted sum of squared errors on `rows` at each λ. Training rows are left out one at a time. */
  errors(rows: Rows, lambdas: readonly number[], training: boolean): Promise<Float64Array>;
}

export async function ridgePath(job: Job, problem: Problem): Promise<Path> {
  const { engine, host } = job;
  const { structure, intercepts } = problem;
  const { free } = structure;
  const count = featureCount(structure);
  const outputs = intercepts.length;
  const solver = await PrimalSolver.create(job, problem);
  const [block] = await solver.systems.grams();
  mirrorLower(engine, block);
  const gram = download(engine, block);
  const piece = (row: number, end: number, column: number, last: number) =>
    pickColumns(rowRange(gram, row, end), column, last);

  // Orthonormal combinations of the free terms, then the principal directions of what they leave of the others.
  const freeRoot = await inverseRootOf(job, piece(0, free, 0, free));
  const overlap = productOf(host, freeRoot, piece(0, free, free, count));
  const rest = piece(free, count, free, count);
  const noise = Number.EPSILON * sum(range(rest.rows).map((j) => rest.data[j * (rest.rows + 1)]));
  rest.data = plusScaled(rest.data, -1, productOf(host, overlap, overlap, { transposeA: true }).data);
  const { values, vectors } = await symmetricEigen(job, rest);
  const compensation = productOf(host, productOf(host, vectors, overlap, { transposeB: true }), freeRoot, {
    scale: -1,
  });
  const directions = stackRows(
    sideBySide(freeRoot, zeros(freeRoot.rows, rest.rows)),
    sideBySide(compensation, vectors),
  );
  const loadings = productOf(host, directions, piece(0, count, count, gram.columns));
  const coefficients = solver.objective.restore(directions.data);
  const gainOf = (k: number, lambda: number) =>
    k < freeRoot.rows ? 1 : 1 / (Math.max(0, values[k - freeRoot.rows]) + lambda);
  const start = free > 0 && structure.polynomial.terms[0].length === 0 ? intercepts : new Float64Array(outputs);

  const total = sum(range(outputs).map((k) => gram.data[(count + k) * (gram.columns + 1)]));
  const residuals = (lambda: number) =>
    loadings.data.reduce((left, loading, at) => {
      const k = Math.floor(at / outputs);
      const gain = gainOf(k, lambda);
      return left - loading * loading * gain * (k < freeRoot.rows ? 1 : 1 + lambda * gain);
    }, total);

  const errors: Path['errors'] = (rows, lambdas, training) =>
    scoped(job, async () => {
      const gains = zeros(directions.rows, lambdas.length);
      gains.data = gains.data.map((_, at) => gainOf(Math.floor(at / lambdas.length), lambdas[at % lambdas.length]));
      const shrunk = zeros(directions.rows, lambdas.length * outputs);
      shrunk.data = shrunk.data.map((_, at) => {
        const pair = Math.floor(at / outputs);
        return gains.data[pair] * loadings.data[Math.floor(pair / lambdas.length) * outputs + (at % outputs)];
      });
      const features = new Features(engine, structure);
      const [toDirections, gainBlock, shrunkBlock] = [coefficients, gains, shrunk].map((each) => upload(engine, each));
      const buffers = [count, directions.rows, shrunk.columns, gains.columns].map((width) => rowBuffer(engine, width));
      const totals = new Float64Array(lambdas.length);
      await eachSlab(job, asBlocks(rows), features.slabRows, ({ x, y, weights, offset }) => {
        const [design, images, fittedBlock, varianceBlock] = buffers.map((buffer) => buffer(x.rows));
        features.fill(x, design);
        engine.multiply(design, toDirections, images, { transposeB: true });
        engine.multiply(images, shrunkBlock, fittedBlock);
        if (training) {
          engine.multiplyEntries(images, images);
          engine.multiply(images, gainBlock, varianceBlock);
        }
        const [fitted, variances] = [engine.read(fittedBlock), engine.read(varianceBlock)];
        for (let i = 0, at = 0; i < x.rows; i++) {
          const weight = weights ? weights[i] : 1;
          for (let l = 0; l < lambdas.length; l++) {
            for (let k = 0; k < outputs; k++, at++) {
              const residual = y.data[i * outputs + k] - (offset ? offset[i] : 0) - start[k] - fitted[at];
              const error = residual - withoutRow(0, variances[i * lambdas.length + l], weight * residual, weight);
              totals[l] += weight * error * error;
            }
          }
        }
      });
      return totals;
    });
  const least = Math.max(100 * noise, Number.MIN_VALUE ** 0.5);
  return { features: count, range: [least, Math.max(1000 * values[0], 10 * least)], residuals, errors };
}

/** Rows B with B G Bᵀ = I, over the directions in which G is not singular. */
async function inverseRootOf(job: Job, gram: Matrix): Promise<Matrix> {
  if (gram.rows === 0) return gram;
  const { values, vectors } = await symmetricEigen(job, gram);
  const kept = rowRange(vectors, 0, values.filter((value) => value > 1e-13 * values[0]).length);
  return { ...kept, data: kept.data.map((entry, at) => entry / Math.sqrt(values[Math.floor(at / kept.columns)])) };
}
