import type { Job } from '../engine/job.ts';
import { type RowBlock, type RowBlocks, type Rows, sliceRows } from './dataset.ts';

export const asBlocks = (rows: Rows): RowBlock[] => [{ ...rows, start: 0 }];

/** Hands `visit` at most `size` rows at a time, with a pause after each. */
export async function eachSlab(
  job: Job,
  blocks: RowBlocks,
  size: number,
  visit: (slab: Rows, start: number) => void | Promise<void>,
): Promise<void> {
  for await (const block of blocks) {
    const count = block.x.rows;
    for (let row = 0; row < count; row += size) {
      await visit(count <= size ? block : sliceRows(block, row, Math.min(row + size, count)), block.start + row);
      await job.pause();
    }
  }
}
