import type { Scratch } from './table.ts';

const BLOCK_VALUES = 2 ** 18;
const BLOCK_ROWS = 2 ** 14;

/**
 * Regroups equally long columns into blocks of a fixed number of rows, each holding its columns one after another.
 * How a source happened to cut its rows then affects neither speed nor rounding.
 */
export async function* packColumns(parts: AsyncIterable<Float64Array[]>, width: number): AsyncIterable<Float64Array> {
  const capacity = Math.min(BLOCK_ROWS, Math.ceil(BLOCK_VALUES / width));
  let block = new Float64Array(capacity * width);
  let filled = 0;
  for await (const columns of parts) {
    for (let start = 0; start < columns[0].length; ) {
      const end = Math.min(columns[0].length, start + capacity - filled);
      for (let j = 0; j < width; j++) block.set(columns[j].subarray(start, end), j * capacity + filled);
      filled += end - start;
      start = end;
      if (filled < capacity) continue;
      yield block;
      block = new Float64Array(capacity * width);
      filled = 0;
    }
  }
  if (filled === 0) return;
  for (let j = 1; j < width; j++) block.copyWithin(j * filled, j * capacity, j * capacity + filled);
  yield block.subarray(0, filled * width);
}

/** Keeps blocks for later passes: in memory up to a budget, and past it all in scratch storage, if there is any. */
export class Spool {
  private readonly budget: number;
  private readonly openScratch: () => Promise<Scratch> | undefined;
  private held: Float64Array[] = [];
  private scratch?: Scratch;
  private count = 0;
  bytes = 0;

  constructor(budget: number, openScratch: () => Promise<Scratch> | undefined) {
    this.budget = budget;
    this.openScratch = openScratch;
  }

  /** False when the blocks outgrew memory and had nowhere to go. */
  get complete(): boolean {
    return this.scratch !== undefined || this.held.length === this.count;
  }

  async append(block: Float64Array): Promise<void> {
    this.held.push(block);
    this.count++;
    this.bytes += block.byteLength;
    if (this.bytes <= this.budget) return;
    this.scratch ??= await this.openScratch();
    for (const held of this.held.splice(0)) await this.scratch?.append(held);
  }

  async *blocks(): AsyncIterable<Float64Array> {
    for (let i = 0; i < this.count; i++) yield this.scratch ? await this.scratch.read(i) : this.held[i];
  }

  async close(): Promise<void> {
    const { scratch } = this;
    this.held = [];
    this.scratch = undefined;
    await scratch?.close();
  }
}
