import { isEmptyAt } from '../data/columns.ts';
import { matchColumn } from '../data/names.ts';
import type { Column, TableBlock, TableSource } from '../data/table.ts';
import type { Encoding } from '../design/encoding.ts';
import { randomStream } from '../support/random.ts';

const MOST_ROWS = 50_000;
const MOST_CELLS = 1_000_000;

export type Cell = number | string | boolean | Date | null;
export type Table = Record<string, Cell[]>;

function cellAt(column: Column, row: number): Cell {
  if (isEmptyAt(column, row)) return null;
  if (column.type === 'text') return column.levels[column.codes[row]];
  const value = column.values[row];
  return column.type === 'number' ? value : column.type === 'date' ? new Date(value) : value === 1;
}

/**
 * Passes a table through unchanged, and keeps a uniform sample of the rows that count towards a model's error.
 * The sample is in random order, so any first few rows are a fair sample too.
 */
export class SamplingSource implements TableSource {
  sample: Table = {};
  readonly #source: TableSource;
  readonly #encoding: Encoding;

  constructor(source: TableSource, encoding: Encoding) {
    this.#source = source;
    this.#encoding = encoding;
  }

  columns() {
    return this.#source.columns();
  }

  async *blocks(...[request]: Parameters<TableSource['blocks']>): AsyncIterable<TableBlock> {
    const names = request.columns;
    const kept = names.map((): Cell[] => []);
    this.sample = Object.fromEntries(names.map((name, j) => [name, kept[j]]));
    const capacity = Math.min(MOST_ROWS, Math.ceil(MOST_CELLS / Math.max(names.length, this.#encoding.columns.length)));
    const random = randomStream(0, 'report');
    let seen = 0;
    for await (const block of this.#source.blocks(request)) {
      const counts = this.#countsIn(block, names);
      for (let row = 0; row < block.rows; row++) {
        if (!counts(row)) continue;
        const slot = Math.floor(random() * ++seen);
        for (let j = 0; slot < capacity && j < kept.length; j++) {
          if (seen <= capacity) kept[j].push(kept[j][slot]);
          kept[j][slot] = cellAt(block.columns[j], row);
        }
      }
      yield block;
    }
  }

  #countsIn({ columns }: TableBlock, names: readonly string[]): (row: number) => boolean {
    const { targets, weightsColumn } = this.#encoding;
    const named = (name: string) => columns[names.indexOf(matchColumn(name, names) as string)];
    const outcomes = targets.map(named);
    const weights = weightsColumn === undefined ? undefined : named(weightsColumn);
    return (row) => !outcomes.some((column) => isEmptyAt(column, row)) && !(weights && cellAt(weights, row) === 0);
  }
}
