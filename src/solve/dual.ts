import type { Rows } from '../data/dataset.ts';
import { findSites, mergeSites } from '../data/repeats.ts';
import { asBlocks, eachSlab } from '../data/slabs.ts';
import { addOffset, Features } from '../design/basis.ts';
import { embed } from '../design/chart.ts';
import { type Block, download, part, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { productOf } from '../linalg/product.ts';
import { inverseDiagonal, solveFactored } from '../linalg/triangular.ts';
import { type Matrix, stackRows, transpose, zeros } from '../support/matrix.ts';
import { plusScaled, sum } from '../support/vector.ts';
import { factorKernelMatrix, type RadialStructure, type SideCondition, sideCondition } from './kernel-matrix.ts';
import type { LeftOut, Solution, Solver } from './problem.ts';
import { checkMemory } from './systems.ts';

export interface DualSolution extends Solution {
  /** The target less the fitted value at each center. */
  residuals: Matrix;
  /** What had to be added to the diagonal for the matrix to be definite in floating point. */
  jitter: number;
}

/**
 * Least squares under the kernel penalty when the centers are the rows' distinct points, in the order met:
 * (K + λ/W) a + P b = y with Pᵀa = 0. It squares no condition number, and with λ = 0 it interpolates.
 */
export class DualSolver implements Solver {
  readonly #job: Job;
  readonly #structure: RadialStructure;
  readonly #sites: Rows;
  readonly #side: SideCondition;
  readonly #lower: Block;
  /** The sum of squares among the rows that share a point. */
  readonly #scatter: number;
  /** A search judges each λ on the same rows. */
  #judged?: { x: Matrix; siteOf: Int32Array };

  static async create(job: Job, structure: RadialStructure, rows: Rows): Promise<DualSolver> {
    checkMemory(job, structure.radial.centers.rows, 1.1, "Give centers a count, such as 2000, instead of 'all'.");
    return new DualSolver(job, structure, rows, await sideCondition(job, structure));
  }

  private constructor(job: Job, structure: RadialStructure, rows: Rows, side: SideCondition) {
    const y = addOffset(
      { ...rows.y, data: rows.y.data.slice() },
      rows.offset?.map((value) => -value),
    );
    const sites = findSites(embed(structure.chart, rows.x));
    this.#job = job;
    this.#structure = structure;
    this.#sites = mergeSites({ x: rows.x, y, weights: rows.weights }, sites);
    this.#side = side;
    this.#lower = job.engine.allocate(sites.firsts.length, sites.firsts.length);
    this.#scatter = y.data.reduce((total, value, at) => {
      const row = Math.floor(at / y.columns);
      const mean = this.#sites.y.data[sites.siteOf[row] * y.columns + (at % y.columns)];
      return total + (rows.weights?.[row] ?? 1) * (value - mean) ** 2;
    }, 0);
  }

  async fit(lambda: number): Promise<DualSolution> {
    const job = this.#job;
    const { y, weights = new Float64Array(y.rows).fill(1) } = this.#sites;
    const { span, toCoefficients } = this.#side;
    const nuggets = weights.map((weight) => lambda / weight);
    const { typical, jitter } = await factorKernelMatrix(job, this.#structure, span, this.#lower, nuggets);

    const targets = transpose(y);
    const mark = job.engine.mark();
    const block = upload(job.engine, this.#project(targets));
    solveFactored(job.engine, this.#lower, block);
    const duals = this.#project(download(job.engine, block));
    job.engine.release(mark);

    const sign = KERNELS[this.#structure.radial.kernel].sign ?? 1;
    const radial = transpose({ ...duals, data: duals.data.map((value) => sign * value) });
    const withPolynomial = (terms: Matrix) => transpose(stackRows(terms, radial));
    const unexplained = await this.#residuals(withPolynomial(zeros(this.#structure.free, y.columns)));
    const forPolynomial = unexplained.data.map((value, at) => {
      const site = Math.floor(at / y.columns);
      return value - (nuggets[site] + jitter) * sign * radial.data[at];
    });
    const along = productOf(job.host, span, { ...y, data: forPolynomial });
    const coefficients = withPolynomial(productOf(job.host, toCoefficients, along, { transposeA: true }));
    const polynomial = productOf(job.host, span, along, { transposeA: true });
    const residuals = { ...y, data: plusScaled(unexplained.data, -1, polynomial.data) };

    // The last centers' precisions come from the factor's last rows alone, so those are cheap by themselves.
    const precisions = new Float64Array(y.rows);
    let known = y.rows;
    const precision = async (first = 0) => {
      if (first >= known) return precisions;
      const entries = await inverseDiagonal(job, part(this.#lower, first, y.rows - first, first));
      for (const [i, entry] of entries.entries()) {
        let rest = entry;
        for (let at = first + i; at < span.data.length; at += y.rows) rest -= span.data[at] ** 2 / typical;
        // A center that the polynomial alone depends on has none left, but for rounding.
        precisions[first + i] = rest > 1e-12 * entry ? rest : 0;
      }
      known = first;
      return precisions;
    };
    const misfit = residuals.data.reduce(
      (total, value, at) => total + weights[Math.floor(at / y.columns)] * value ** 2,
      0,
    );
    return {
      coefficients,
      residuals,
      jitter,
      deviance: misfit + this.#scatter,
      converged: true,
      method: 'dual',
      rank: y.rows,
      effectiveDof: async () => y.rows - (lambda && sum((await precision()).map((entry, i) => entry * nuggets[i]))),
      leftOut: (rows) => this.#leftOut(rows, duals, precision, lambda),
    };
  }

  /** Π applied to each row. */
  #project(rows: Matrix): Matrix {
    const { host } = this.#job;
    const along = productOf(host, rows, this.#side.span, { transposeB: true });
    return { ...rows, data: plusScaled(rows.data, -1, productOf(host, along, this.#side.span).data) };
  }

  #residuals(coefficients: Matrix): Promise<Matrix> {
    const job = this.#job;
    const { y } = this.#sites;
    return scoped(job, async () => {
      const predict = new Features(job.engine, this.#structure).predictor(coefficients);
      const residuals = zeros(y.rows, y.columns);
      await eachSlab(job, asBlocks(this.#sites), 1024, (slab, start) => {
        residuals.data.set(plusScaled(slab.y.data, -1, predict(slab.x).data), start * y.columns);
      });
      return residuals;
    });
  }

  /** The site of each of some training rows. */
  #sitesOf(x: Matrix): Int32Array {
    const known = this.#sites.x;
    if (this.#judged?.x !== x) {
      const { siteOf } = findSites(embed(this.#structure.chart, stackRows(known, x)));
      this.#judged = { x, siteOf: siteOf.subarray(known.rows) };
    }
    return this.#judged.siteOf;
  }

  /** Blends what the other points predict for a row's point with the other rows at that point. */
  async #leftOut(
    rows: Rows,
    duals: Matrix,
    precisionsFrom: (first: number) => Promise<Float64Array>,
    lambda: number,
  ): Promise<LeftOut> {
    const { y, weights } = this.#sites;
    const siteOf = this.#sitesOf(rows.x);
    const precisions = await precisionsFrom(siteOf.reduce((a, b) => Math.min(a, b), y.rows));
    const eta = zeros(rows.x.rows, y.columns);
    const variances = new Float64Array(eta.data.length);
    for (let i = 0; i < eta.rows; i++) {
      const site = siteOf[i];
      const [total, own] = [weights?.[site] ?? 1, rows.weights?.[i] ?? 1];
      const others = total - own > 1e-12 * total ? total - own : 0;
      const uncertainty = 1 / precisions[site] - lambda / total;
      const trust = others && 1 / (1 + lambda / (others * uncertainty));
      for (let k = 0; k < y.columns; k++) {
        const mean = y.data[site * y.columns + k];
        const fromAfar = mean - duals.data[k * y.rows + site] / precisions[site];
        const target = rows.y.data[i * y.columns + k] - (rows.offset?.[i] ?? 0);
        const fromHere = others && mean + (own / others) * (mean - target);
        eta.data[i * y.columns + k] = trust === 1 ? fromHere : fromAfar + trust * (fromHere - fromAfar);
        variances[i * y.columns + k] = Math.max(0, others ? (trust * lambda) / others : uncertainty);
      }
    }
    return { ...addOffset(eta, rows.offset), variances };
  }
}
