import { type ArrowTable, arrowCells, isArrowTable } from './arrow.ts';
import { type Cells, cellsToColumn } from './cells.ts';
import { isFlatMatrix, isList } from './matrix-input.ts';
import type { BlockRequest, Column, TableBlock, TableSource } from './table.ts';
import { arrayRow, badData, counted, show } from './wording.ts';

export type Cell = number | bigint | string | boolean | Date | null | undefined;

/** An array of row objects, an object of columns, or an Arrow table. */
export type MemoryTableInput = readonly object[] | { readonly [name: string]: ArrayLike<Cell> } | ArrowTable;
export type TableInput = MemoryTableInput | TableSource;

/** A table in memory, read as one block. */
export interface MemoryTable {
  names: readonly string[];
  read(request: BlockRequest): TableBlock;
  notes: string[];
}

type Fields = Record<string, unknown>;

function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !isList(value) && !(value instanceof Date);
}

export function isTableSource(input: unknown): input is TableSource {
  return isRecord(input) && typeof input.blocks === 'function' && typeof input.columns === 'function';
}

/** True for every kind of table, sources included. */
export function isTable(input: unknown): input is TableInput {
  return Array.isArray(input) ? isRecord(input[0]) : isRecord(input) && !isFlatMatrix(input);
}

export function openTable(input: TableInput): MemoryTable {
  if (isTableSource(input)) {
    throw badData('A table source is read in blocks, which this call cannot wait for. Pass rows that are in memory.');
  }
  const notes: string[] = [];
  const fromCells = (cells: Cells, name: string, text: boolean) => cellsToColumn(cells, name, text, notes);
  const table = (names: string[], rows: number, column: (name: string, text: boolean) => Column): MemoryTable => ({
    names,
    notes,
    read: ({ columns, text = [] }) => ({
      rows,
      columns: columns.map((name) => column(name, text.includes(name))),
      locate: arrayRow,
    }),
  });

  if (isArrowTable(input)) {
    const names = input.schema.fields.map((field) => field.name);
    return table(names, input.numRows, (name, text) => fromCells(arrowCells(input, name), name, text));
  }
  if (Array.isArray(input)) {
    return table(namesOfRows(input), input.length, (name, text) => fromCells(cellsOfRows(input, name), name, text));
  }
  const columns = input as unknown as Record<string, Cells>;
  return table(Object.keys(columns), commonLength(columns), (name, text) => fromCells(columns[name], name, text));
}

export function toSource(input: TableInput): TableSource {
  if (isTableSource(input)) return input;
  const { names, read, notes } = openTable(input);
  return {
    notes,
    columns: async () => names,
    async *blocks(request) {
      yield read(request);
    },
  };
}

/** Any row may leave out its empty cells, so every row is searched for names. */
function namesOfRows(rows: readonly unknown[]): string[] {
  const names = new Set<string>();
  const previous: string[] = [];
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (!isRecord(row)) throw badData(`The table has ${show(row)} as ${arrayRow(i)}. Every row must be an object.`);
    let position = 0;
    for (const name in row) {
      // Rows nearly always repeat the keys of the last one, and a comparison is cheaper than a set.
      if (previous[position] !== name) names.add(name);
      previous[position++] = name;
    }
  }
  return [...names];
}

function cellsOfRows(rows: readonly Fields[], name: string): Cells {
  // A row that lacks a cell such as `constructor` would otherwise give what it inherits.
  const inherited = name in Object.prototype;
  return { length: rows.length, at: (i) => (inherited && !Object.hasOwn(rows[i], name) ? undefined : rows[i][name]) };
}

function commonLength(columns: Fields): number {
  let first: { name: string; length: number } | undefined;
  for (const [name, cells] of Object.entries(columns)) {
    if (!isList(cells)) {
      throw badData(`Column ${show(name)} is ${show(cells)}, not an array. For a single row, pass [row].`);
    }
    first ??= { name, length: cells.length };
    if (cells.length !== first.length) {
      throw badData(
        `Column ${show(name)} has ${counted(cells.length, 'value')}, but ${show(first.name)} has ${first.length}. ` +
          'Give every column one value a row.',
      );
    }
  }
  if (!first) throw badData('The table has no columns. Pass an array of row objects or an object of arrays.');
  return first.length;
}
