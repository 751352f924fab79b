import type { Pass, Rows } from '../data/dataset.ts';
import { eachSlab } from '../data/slabs.ts';
import { addOffset, Features, type Structure } from '../design/basis.ts';
import { type Block, download, overlap, part, rowBuffer, upload } from '../engine/engine.ts';
import { scoped } from '../engine/job.ts';
import type { ResponseSpec } from '../formulas/families.ts';
import { createResponse, type Response } from '../formulas/response.ts';
import { type Matrix, pickColumns } from '../support/matrix.ts';
import { dot, plusScaled, sum } from '../support/vector.ts';

/** A model as plain data. */
export interface Candidate {
  structure: Structure;
  response: ResponseSpec;
  coefficients: Matrix;
  /** Its basis values or their products may be coarse. */
  coarse?: boolean;
  /** All rows' features, where this engine holds them. If they are whitened, so are the coefficients. */
  kept?: Block;
}

const weighted = (values: Float64Array, weights?: Float64Array) => (weights ? dot(weights, values) : sum(values));

export function totalDeviance(response: Response, eta: Matrix, { y, weights }: Rows): number {
  const deviances = new Float64Array(y.rows);
  response.deviances(eta, y, deviances);
  return weighted(deviances, weights);
}

/** For each row and output, with the row's weight: −½ ∂deviance/∂η, and the expected information. */
export function linearize(response: Response, eta: Matrix, { y, weights }: Rows, deviances?: Float64Array) {
  const score = new Float64Array(eta.data.length);
  const curvature = new Float64Array(eta.data.length);
  if (response.linear) {
    for (let at = 0; at < score.length; at++) score[at] = y.data[at] - eta.data[at];
    curvature.fill(1);
    if (deviances) response.deviances(eta, y, deviances);
  } else response.linearize(eta, y, score, curvature, deviances);
  for (let i = 0, at = 0; weights && i < y.rows; i++) {
    for (let k = 0; k < y.columns; k++, at++) {
      score[at] *= weights[i];
      curvature[at] *= weights[i];
    }
  }
  return { score, curvature };
}

/** The deviance and −½ its gradient, at a cost of rows × features. */
export const SWEEP: Pass<Candidate, { deviance: number; descent: Float64Array }> = {
  name: 'sweep',
  run: (blocks, { structure, response: spec, coefficients, coarse, kept }, job) =>
    scoped(job, async () => {
      const { engine } = job;
      const response = createResponse(spec);
      const features = new Features(engine, structure, coarse);
      const weights = upload(engine, coefficients);
      const descent = engine.allocate(coefficients.rows, features.count);
      const widths = [coefficients.rows, features.count, features.count];
      const [perRow, ...designs] = widths.map((columns) => rowBuffer(engine, columns));
      let deviance = 0;
      let waiting: { rows: Rows; design: Block; eta: Matrix } | undefined;
      // The host scores each slab while the engine fills the next.
      const absorb = (fillNext: () => void) => {
        if (!waiting) return fillNext();
        const { rows, design, eta } = waiting;
        let score!: Float64Array;
        overlap(engine, fillNext, () => {
          const deviances = new Float64Array(eta.rows);
          score = linearize(response, eta, rows, deviances).score;
          deviance += weighted(deviances, rows.weights);
        });
        engine.write(perRow(eta.rows), score);
        engine.multiply(perRow(eta.rows), design, descent, { transposeA: true, accumulate: true });
        waiting = undefined;
      };
      for await (const block of blocks) {
        await eachSlab(job, [block], features.slabRows, (rows, start) => {
          const design = kept ? part(kept, start, rows.x.rows) : designs.reverse()[0](rows.x.rows);
          absorb(() => kept ?? features.fill(rows.x, design));
          engine.multiply(design, weights, perRow(design.rows), { transposeB: true });
          waiting = { rows, design, eta: addOffset(download(engine, perRow(design.rows)), rows.offset) };
        });
        // A block's rows last only until the next is read.
        absorb(() => undefined);
      }
      return { deviance, descent: engine.read(descent) };
    }),
  merge: (a, b) => ({ deviance: a.deviance + b.deviance, descent: plusScaled(a.descent, 1, b.descent) }),
};

/** With no dispersions, Pearson's χ² of each output, or of all if they are coupled. With them, the log-likelihood. */
export const ASSESS: Pass<Candidate & { dispersions: number[] }, { pearson: Float64Array; logLikelihood: number }> = {
  name: 'assess',
  run: (blocks, { structure, response: spec, coefficients, dispersions }, job) =>
    scoped(job, async () => {
      const response = createResponse(spec);
      const features = new Features(job.engine, structure);
      const predict = features.predictor(coefficients);
      const total = { pearson: new Float64Array(response.coupled ? 1 : coefficients.rows), logLikelihood: 0 };
      await eachSlab(job, blocks, 4 * features.slabRows, (rows) => {
        const both = [predict(rows.x, rows.offset), rows.y];
        for (let k = 0; k < total.pearson.length; k++) {
          const [eta, y] = total.pearson.length === 1 ? both : both.map((matrix) => pickColumns(matrix, k, k + 1));
          if (dispersions.length === 0) total.pearson[k] += response.pearson(eta, y, rows.weights);
          else if (dispersions[k] > 0)
            total.logLikelihood += response.logLikelihood(eta, y, rows.weights, dispersions[k]);
        }
      });
      return total;
    }),
  merge: (a, b) => ({ pearson: plusScaled(a.pearson, 1, b.pearson), logLikelihood: a.logLikelihood + b.logLikelihood }),
};
