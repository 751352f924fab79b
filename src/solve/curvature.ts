import type { Pass, RowBlocks, Rows } from '../data/dataset.ts';
import { eachSlab } from '../data/slabs.ts';
import { addOffset, Features, featureCount } from '../design/basis.ts';
import { type Block, download, type ProductOptions, part, rowBuffer, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { createResponse } from '../formulas/response.ts';
import { countRivals } from '../formulas/softmax.ts';
import { multiply } from '../linalg/product.ts';
import { absorbRows } from '../linalg/qr.ts';
import { RbfitError } from '../support/errors.ts';
import { type Matrix, transpose, zeros } from '../support/matrix.ts';
import { dot, plusScaled } from '../support/vector.ts';
import { type Candidate, linearize } from './sweep.ts';
import { type PackedWhitening, Whitening } from './whitening.ts';

/**
 * The weighted least-squares problem whose solution is the step from a candidate. Its rows are √W [features, working
 * residual]. Least squares has one such system with a residual for each output; other fits have a system for each.
 */
export interface Linearization extends Candidate {
  /** Linearize about predictors near the targets, for when the candidate's own are out of range. */
  fromTargets?: Float64Array;
  /** Each label's curvature counts its rivals. */
  rivals?: boolean;
}

export function systemShape({ structure, response, coefficients }: Linearization) {
  const residuals = createResponse(response).linear ? coefficients.rows : 1;
  return { systems: coefficients.rows / residuals, residuals, order: featureCount(structure) + residuals };
}

/** Hands `absorb` each block of each system's rows. */
function eachSystemBlock(
  job: Job,
  blocks: RowBlocks,
  linearization: Linearization,
  whitening: Whitening | undefined,
  absorb: (system: number, rows: Block, end: number) => Promise<void>,
): Promise<void> {
  const { engine } = job;
  const { structure, coefficients, fromTargets, coarse, rivals, kept } = linearization;
  const { systems, residuals, order } = systemShape(linearization);
  const response = createResponse(linearization.response);
  const outputs = coefficients.rows;
  return scoped(job, async () => {
    const features = new Features(engine, structure, coarse);
    const weights = upload(engine, coefficients);
    const [buffer, copies, predictors] = [order, order, outputs].map((columns) => rowBuffer(engine, columns));
    // A first fit starts from a constant, and then the features need not be read.
    const used = coefficients.data.some((value, at) => value !== 0 && at % features.count > 0) ? features.count : 1;
    const visit = async (rows: Rows, start: number) => {
      const count = rows.x.rows;
      const block = buffer(count);
      if (kept) engine.copy(part(kept, start, count), part(block, 0, count, 0, features.count));
      else features.fill(rows.x, block);
      const options = { transposeB: true };
      engine.multiply(part(block, 0, count, 0, used), part(weights, 0, outputs, 0, used), predictors(count), options);
      const eta = addOffset(download(engine, predictors(count)), rows.offset);
      const about = fromTargets ? response.start(rows.y, fromTargets) : eta;
      const { score, curvature } = linearize(response, about, rows);
      if (rivals) countRivals(curvature, outputs);
      if (!kept) await whitening?.whiten(job, part(block, 0, count, 0, features.count));
      for (let system = 0; system < systems; system++) {
        const target = system < systems - 1 ? copies(count) : block;
        if (target !== block) engine.copy(block, target);
        const roots = new Float64Array(count);
        const working = new Float64Array(count * residuals);
        for (let i = 0; i < count; i++) {
          roots[i] = Math.sqrt(curvature[i * outputs + system]);
          for (let k = 0, at = i * outputs + system; k < residuals; k++, at++) {
            working[i * residuals + k] = score[at] / curvature[at] + (about.data[at] - eta.data[at]) || 0;
          }
        }
        engine.write(part(target, 0, count, features.count), working);
        if (rows.weights || !response.linear) engine.scaleRows(target, roots);
        await absorb(system, target, start + count);
      }
    };
    await eachSlab(job, blocks, 512 * Math.ceil(features.slabRows / 640), visit);
  });
}

export interface GramOptions extends Pick<ProductOptions, 'scale' | 'coarse'> {
  onRows?(done: number): void;
}

/** The fast route: adds `scale` times each system's products to the lower triangle of its block in `grams`. */
export function addGrams(
  job: Job,
  blocks: RowBlocks,
  linearization: Linearization,
  whitening: Whitening | undefined,
  grams: Block[],
  { onRows, ...options }: GramOptions = {},
): Promise<void> {
  return eachSystemBlock(job, blocks, linearization, whitening, (system, rows, end) => {
    onRows?.(end);
    return multiply(job, rows, rows, grams[system], { transposeA: true, lower: true, accumulate: true, ...options });
  });
}

type Packed = Linearization & { whitening?: PackedWhitening; count: number };

const unpack = ({ engine }: Job, { whitening }: Packed) => whitening && Whitening.unpack(engine, whitening);

export const GRAM: Pass<Packed, Float64Array[]> = {
  name: 'gram',
  run: (blocks, args, job) =>
    scoped(job, async () => {
      const { systems, order } = systemShape(args);
      const grams = Array.from({ length: systems }, () => job.engine.allocate(order, order));
      await addGrams(job, blocks, args, unpack(job, args), grams, { onRows: (done) => job.advance(done / args.count) });
      return grams.map((gram) => job.engine.read(gram));
    }),
  merge: (first, second) => first.map((gram, system) => plusScaled(gram, 1, second[system])),
};

/** The careful route: each system's triangular factor, by Householder reflections, which square no condition number. */
export const TRIANGLE: Pass<Packed, Matrix[]> = {
  name: 'triangle',
  run: (blocks, args, job) =>
    scoped(job, async () => {
      const { systems, order } = systemShape(args);
      const triangles = Array.from({ length: systems }, () => zeros(order, order));
      await eachSystemBlock(job, blocks, args, unpack(job, args), (system, rows) => {
        const values = download(job.engine, rows);
        if (!Number.isFinite(dot(values.data, values.data))) throw overflow();
        return absorbRows(job, triangles[system], values);
      });
      return triangles;
    }),
  async merge(first, second, job) {
    for (const [system, triangle] of first.entries()) await absorbRows(job, triangle, transpose(second[system]));
    return first;
  },
};

export const overflow = () =>
  new RbfitError(
    'invalid-data',
    'The basis values or targets are too large to compute with. Rescale them, or widen the kernel.',
  );
