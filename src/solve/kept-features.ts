import { asBlocks, eachSlab } from '../data/slabs.ts';
import { Features, featureCount } from '../design/basis.ts';
import { type Block, part } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import type { Problem } from './problem.ts';
import type { Whitening } from './whitening.ts';

/** Whitening costs more than the products do, so it repays more memory. */
const MOST_VALUES = { plain: 2 ** 22, whitened: 2 ** 24 };

/**
 * A new block with all rows' features, whitened if there is a whitening, for a fit that passes over them many times.
 * Nothing for least squares, or if they are too many.
 */
export async function keptFeatures(
  job: Job,
  { data, structure, response }: Problem,
  whitening: Whitening | undefined,
): Promise<Block | undefined> {
  const { rows } = data;
  const count = featureCount(structure);
  if (response.linear || !rows || data.count * count > MOST_VALUES[whitening ? 'whitened' : 'plain']) return undefined;
  const kept = job.engine.allocate(data.count, count);
  await scoped(job, () => {
    const features = new Features(job.engine, structure);
    return eachSlab(job, asBlocks(rows), Math.max(512, features.slabRows), async ({ x }, start) => {
      features.fill(x, part(kept, start, x.rows));
      await whitening?.whiten(job, part(kept, start, x.rows));
    });
  });
  return kept;
}
