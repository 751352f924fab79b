import { type Block, part } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { multiply } from './product.ts';
import { solveRows, splitPoint } from './triangular.ts';

/** Replaces the lower triangle by its Cholesky factor L. False, with the block spoiled, if it is not definite. */
export async function cholesky(job: Job, block: Block): Promise<boolean> {
  const order = block.rows;
  const leaf = job.engine.granularity.cholesky;
  if (order <= leaf) return job.engine.cholesky(block);
  const cut = Math.min(splitPoint(order, leaf), 8 * leaf);
  const head = part(block, 0, cut, 0, cut);
  const panel = part(block, cut, order - cut, 0, cut);
  const tail = part(block, cut, order - cut, cut);
  if (!(await cholesky(job, head))) return false;
  await solveRows(job, head, panel);
  await multiply(job, panel, panel, tail, { transposeB: true, scale: -1, accumulate: true, lower: true });
  return cholesky(job, tail);
}
