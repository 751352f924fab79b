import type { Pass, RowBlocks, Rows } from '../data/dataset.ts';
import { eachSlab } from '../data/slabs.ts';
import { addOffset, Features } from '../design/basis.ts';
import { type Block, download, rowBuffer, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { softmaxRows } from '../formulas/softmax.ts';
import { mirrorLower } from '../linalg/product.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { plusScaled, range } from '../support/vector.ts';
import type { Candidate } from './sweep.ts';

/** A multinomial model, and the combinations ψ of its features in which its curvature is taken. */
export interface Combined extends Candidate {
  combinations: Matrix;
}

export const labelPairs = (labels: number) => range(labels).flatMap((a) => range(a).map((b) => [a, b]));

/** Hands `visit` each slab of rows with its ψ and probabilities. */
export function eachCombinedSlab(
  job: Job,
  blocks: RowBlocks,
  { structure, coefficients, combinations }: Combined,
  visit: (slab: { rows: Rows; start: number; values: Block; shares: Float64Array }) => Promise<void>,
): Promise<void> {
  const { engine } = job;
  return scoped(job, async () => {
    const features = new Features(engine, structure);
    const [weights, toValues] = [coefficients, combinations].map((matrix) => upload(engine, matrix));
    const buffers = [features.count, coefficients.rows, combinations.rows].map((width) => rowBuffer(engine, width));
    await eachSlab(job, blocks, Math.min(1024, features.slabRows), (rows, start) => {
      const [design, predictors, values] = buffers.map((buffer) => buffer(rows.x.rows));
      features.fill(rows.x, design);
      engine.multiply(design, weights, predictors, { transposeB: true });
      engine.multiply(design, toValues, values, { transposeB: true });
      const eta = addOffset(download(engine, predictors), rows.offset);
      const shares = new Float64Array(eta.data.length);
      softmaxRows.means(eta, shares);
      return visit({ rows, start, values, shares });
    });
  });
}

/**
 * For each pair of labels, Σ weight · pₐ · p_b · ψψᵀ. The softmax's curvature is the sum of these, each acting on the
 * difference of its two labels, and so is found with no cancellation.
 */
export const PAIRS: Pass<Combined, Float64Array[]> = {
  name: 'pairs',
  run: (blocks, combined, job) =>
    scoped(job, async () => {
      const { engine } = job;
      const { coarse } = combined;
      const labels = combined.coefficients.rows;
      const order = combined.combinations.rows;
      const pairs = labelPairs(labels);
      const grams = pairs.map(() => engine.allocate(order, order));
      const buffer = rowBuffer(engine, order);
      await eachCombinedSlab(job, blocks, combined, async ({ rows: { weights }, values, shares }) => {
        const scaled = buffer(values.rows);
        const { data: roots } = zeros(values.rows, 1);
        for (const [pair, [a, b]] of pairs.entries()) {
          for (let i = 0; i < values.rows; i++)
            roots[i] = Math.sqrt((weights ? weights[i] : 1) * shares[i * labels + a] * shares[i * labels + b]);
          engine.copy(values, scaled);
          engine.scaleRows(scaled, roots);
          engine.multiply(scaled, scaled, grams[pair], { transposeA: true, lower: true, accumulate: true, coarse });
          await job.pause();
        }
      });
      return grams.map((gram) => {
        mirrorLower(engine, gram);
        return engine.read(gram);
      });
    }),
  merge: (first, second) => first.map((gram, pair) => plusScaled(gram, 1, second[pair])),
};
