import type { Rows } from '../data/dataset.ts';
import { asBlocks, eachSlab } from '../data/slabs.ts';
import { addOffset, Features, type Structure } from '../design/basis.ts';
import { type Block, download, rowBuffer, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import type { Response } from '../formulas/response.ts';
import { countRivals, toLogitVariances } from '../formulas/softmax.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { clamp } from '../support/vector.ts';
import type { Factor } from './factor.ts';
import type { LeftOut } from './problem.ts';
import { linearize } from './sweep.ts';
import type { Whitening } from './whitening.ts';

/** A row with less of its leverage left than this is fitted by itself alone, and has no leave-one-out value. */
export const LEAST_REMAINDER = 1e-11;

/** One Newton step from a fit, without the row. `variance` is φᵀA⁻¹φ; the score and curvature include the weight. */
export function withoutRow(eta: number, variance: number, score: number, curvature: number): number {
  const remainder = 1 - variance * curvature;
  return remainder > LEAST_REMAINDER ? eta - (variance * score) / remainder : Number.NaN;
}

interface Fitted {
  structure: Structure;
  response: Response;
  coefficients: Matrix;
  factors: Factor[];
  /** The coefficients at which the factors' curvature was taken. */
  about: Matrix;
  whitening?: Whitening;
  /** The factors' curvature counts each label's rivals. */
  rivals: boolean;
}

/** Gives φᵀA⁻¹φ under each factor for rows of features, which it spoils. There will be `count` rows in all. */
async function varianceFunction(job: Job, { factors, whitening, coefficients: { columns } }: Fitted, count: number) {
  const { engine } = job;
  const [{ lower }] = factors;
  const hasRoom = 8 * columns ** 2 < engine.granularity.memory / 8;
  if (whitening && lower && factors.length === 1 && count > columns && hasRoom) {
    const solve = await whitening.followedBy(job, lower);
    return async (design: Block) => {
      await solve(design);
      return [engine.rowSquares(design)];
    };
  }
  const copies = rowBuffer(engine, columns);
  return async (design: Block) => {
    await whitening?.whiten(job, design);
    const variances: Float64Array[] = [];
    for (const factor of factors) {
      const spoilable = factor === factors.at(-1) ? design : copies(design.rows);
      if (spoilable !== design) engine.copy(design, spoilable);
      variances.push(await factor.variances(spoilable));
    }
    return variances;
  };
}

/** Each training row's linear predictors had it been left out. */
export function leftOut(job: Job, fitted: Fitted, rows: Rows): Promise<LeftOut> {
  const { engine } = job;
  const { structure, response, coefficients, factors, about, rivals } = fitted;
  const { rows: outputs, columns } = coefficients;
  return scoped(job, async () => {
    const features = new Features(engine, structure);
    const fittedWeights = upload(engine, coefficients);
    // Least squares has the same curvature everywhere.
    const earlierWeights = response.linear ? undefined : upload(engine, about);
    const [designs, predictors] = [columns, outputs].map((count) => rowBuffer(engine, count));
    const variancesOf = await varianceFunction(job, fitted, rows.x.rows);
    const result = { ...zeros(rows.x.rows, outputs), variances: new Float64Array(rows.x.rows * outputs) };
    let [low, high] = [Infinity, -Infinity];
    await eachSlab(job, asBlocks(rows), Math.max(512, features.slabRows), async (slab, start) => {
      const count = slab.x.rows;
      const design = designs(count);
      features.fill(slab.x, design);
      const predict = (weights: Block) => {
        engine.multiply(design, weights, predictors(count), { transposeB: true });
        return addOffset(download(engine, predictors(count)), slab.offset);
      };
      const eta = predict(fittedWeights);
      const { score, curvature: own } = linearize(response, eta, slab);
      // A row takes out the curvature that it put in. Its own at the solution can exceed all that the factors hold.
      const curvature = earlierWeights ? linearize(response, predict(earlierWeights), slab).curvature : own;
      if (rivals) countRivals(curvature, outputs);
      const variances = await variancesOf(design);
      for (let i = 0, at = 0; i < count; i++) {
        for (let k = 0; k < outputs; k++, at++) {
          const variance = variances[k % factors.length][i];
          low = Math.min(low, eta.data[at]);
          high = Math.max(high, eta.data[at]);
          result.data[start * outputs + at] = withoutRow(eta.data[at], variance, score[at], curvature[at]);
          // The predictor moves by its left-out variance for each unit of score.
          result.variances[start * outputs + at] = withoutRow(0, variance, -1, curvature[at]);
        }
      }
      if (rivals) toLogitVariances(eta, result.variances.subarray(start * outputs));
    });
    if (response.linear) return result;
    // For a row that is fitted almost alone, one step overshoots without limit, and a link would magnify that.
    return { ...result, data: result.data.map((value) => clamp(value, low - 1, high + 1)) };
  });
}
