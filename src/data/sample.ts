import type { Job } from '../engine/job.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { drawIndices, randomStream } from '../support/random.ts';
import { type Dataset, type Pass, type Rows, selectRows, sliceRows } from './dataset.ts';

export function joinRows(pieces: readonly Rows[]): Rows {
  const count = pieces.reduce((total, { x }) => total + x.rows, 0);
  const join = (columns: number, pick: (piece: Rows) => Float64Array | undefined): Matrix => {
    const all = zeros(count, columns);
    let at = 0;
    for (const piece of pieces) {
      all.data.set(pick(piece) ?? [], at * columns);
      at += piece.x.rows;
    }
    return all;
  };
  const [first] = pieces;
  const optional = (key: 'weights' | 'offset' | 'groups') => first[key] && join(1, (piece) => piece[key]).data;
  return {
    x: join(first.x.columns, ({ x }) => x.data),
    y: join(first.y.columns, ({ y }) => y.data),
    weights: optional('weights'),
    offset: optional('offset'),
    groups: optional('groups'),
  };
}

/** The rows at the given rising indices, in pieces. */
export const GATHER: Pass<Float64Array, Rows[]> = {
  name: 'gather',
  async run(blocks, indices, job) {
    const pieces: Rows[] = [];
    let next = 0;
    for await (const block of blocks) {
      const inside: number[] = [];
      for (; next < indices.length && indices[next] < block.start + block.x.rows; next++) {
        if (indices[next] >= block.start) inside.push(indices[next] - block.start);
      }
      if (inside.length > 0) pieces.push(selectRows(block, inside));
      await job.pause();
    }
    return pieces;
  },
  merge: (first, second) => [...first, ...second],
};

/** Rows outside memory cost a whole pass to reach, so this many numbers are fetched at once. */
const FETCHED_ENTRIES = 2 ** 20;

/** The rows of a dataset in one seeded random order, so that any first few are a fair sample of the whole. */
export class Sample {
  readonly #job: Job;
  readonly #data: Dataset;
  readonly #seed: number;
  readonly #columns: number;
  #drawn: Rows | undefined;

  constructor(job: Job, data: Dataset, columns: number, seed: number) {
    this.#job = job;
    this.#data = data;
    this.#columns = columns;
    this.#seed = seed;
  }

  /** The first `count` rows, or all if there are fewer. */
  async take(count: number): Promise<Rows> {
    const wanted = Math.min(Math.ceil(count), this.#data.count);
    if (!this.#drawn || this.#drawn.x.rows < wanted) this.#drawn = await this.#draw(wanted);
    return sliceRows(this.#drawn, 0, wanted);
  }

  /** Like `take`, but in the data's own order when that is every row. */
  async atMost(count: number): Promise<Rows> {
    if (count < this.#data.count) return this.take(count);
    const everyRow = () => Float64Array.from({ length: this.#data.count }, (_, i) => i);
    return this.#data.rows ?? joinRows(await this.#data.run(GATHER, everyRow(), this.#job));
  }

  async #draw(wanted: number): Promise<Rows> {
    const { count, rows } = this.#data;
    const size = rows ? wanted : Math.max(wanted, Math.floor(FETCHED_ENTRIES / (this.#columns + 2)));
    const indices = drawIndices(count, size, randomStream(this.#seed, 'sample'));
    if (rows) return selectRows(rows, indices);
    const rising = Float64Array.from(indices).sort();
    const rank = new Map(Array.from(rising, (index, position) => [index, position]));
    const gathered = joinRows(await this.#data.run(GATHER, rising, this.#job));
    return selectRows(
      gathered,
      indices.map((index) => rank.get(index) as number),
    );
  }
}
