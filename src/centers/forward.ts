import { type Block, diagonal, part } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { mirrorLower } from '../linalg/product.ts';

/** What is left of a column below this share of its square is rounding. */
const ROUNDING = 1e-11;

export interface Selection {
  /** The leading columns, which are always in the model and carry no penalty. */
  free: number;
  /** The columns after those, among which to choose. All later ones are targets. */
  candidates: number;
  count: number;
  lambda: number;
}

/**
 * Orthogonal least squares: the candidates in the order in which each lowers the ridge objective most, given those
 * before it. That is a Cholesky factorization which pivots on the gain. `gram` holds the products among all columns.
 */
export function selectForward(job: Job, gram: Block, { free, candidates, count, lambda }: Selection) {
  const { engine } = job;
  const features = free + candidates;
  const targets = gram.rows - features;
  return scoped(job, async () => {
    mirrorLower(engine, gram);
    const squares = engine.read(diagonal(gram));
    const remaining = squares.slice();
    const overlaps = engine.read(part(gram, features, targets, 0, features));
    const norm = (j: number) => Math.max(remaining[j], 0) + ROUNDING * (squares[j] || 1) + (j < free ? 0 : lambda);
    const gain = (j: number) => {
      let total = 0;
      for (let k = 0; k < targets; k++) total += overlaps[k * features + j] ** 2;
      return total / norm(j);
    };

    const factor = engine.allocate(free + Math.min(count, candidates), gram.columns);
    const taken = new Set<number>();
    for (let step = 0; step < factor.rows; step++) {
      let [pivot, most] = [step, -1];
      for (let j = free; step >= free && j < features; j++) {
        if (!taken.has(j) && gain(j) > most) [pivot, most] = [j, gain(j)];
      }
      taken.add(pivot);
      const row = part(factor, step, 1);
      engine.copy(part(gram, pivot, 1), row);
      const subtract = { transposeA: true, scale: -1, accumulate: true };
      if (step > 0) engine.multiply(part(factor, 0, step, pivot, 1), part(factor, 0, step), row, subtract);
      engine.scaleRows(row, Float64Array.of(1 / Math.sqrt(norm(pivot))));
      const shares = engine.read(row);
      for (let j = 0; j < features; j++) {
        remaining[j] -= shares[j] ** 2;
        for (let k = 0; k < targets; k++) overlaps[k * features + j] -= shares[j] * shares[features + k];
      }
      await job.pause();
    }
    return [...taken].slice(free).map((j) => j - free);
  });
}
