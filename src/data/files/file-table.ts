import type { DecimalMark, ReadOptions } from './options.ts';

/** A value as its format holds it, before its column has a type. */
export type Cell = string | number | boolean | Date | null | undefined;

/** Cells of which most are numbers already. `rest` holds the text of the others, by row. */
export interface ScannedCells {
  values: Float64Array;
  rest: Map<number, string>;
}

export type Cells = readonly Cell[] | ScannedCells;

/** A column to read. Its reader fills in what it learns, so that later batches can take a faster route. */
export interface Wanted {
  index: number;
  numeric?: boolean;
  mark?: DecimalMark;
}

export interface Batch {
  rows: number;
  cells: Cells[];
  locate(row: number): string;
  /** The share of the file that has been read. */
  fraction?: number;
}

/** One file of any format, as named columns of untyped cells. */
export interface FileTable {
  name: string;
  columns: readonly string[];
  /** Set for delimited text only, where it hints at the decimal mark. */
  delimiter?: string;
  batches(wanted: readonly Wanted[]): AsyncIterable<Batch>;
}

export interface ReadContext {
  options: ReadOptions;
  /** Records a decision for the summary. A later note with the same key replaces an earlier one. */
  note(text: string, key?: string): void;
}

export const isScanned = (cells: Cells): cells is ScannedCells => 'rest' in cells;

/** The cells that still have to be interpreted. */
export const looseCells = (cells: Cells): readonly Cell[] => (isScanned(cells) ? [...cells.rest.values()] : cells);

export const isBlank = (cell: Cell) =>
  cell === null || cell === undefined || (typeof cell === 'string' && !cell.trim());

/** Trims, and evens out differences that cannot be seen. */
export function tidy(text: string): string {
  if (!/[^ -~]/.test(text)) return text.trim();
  return text
    .replace(/[\0\u200b\ufeff]/g, '')
    .replace(/[\u00a0\u202f]/g, ' ')
    .trim()
    .normalize('NFC');
}

export function cellText(cell: Cell): string {
  return cell instanceof Date ? (cell.toJSON()?.replace('T00:00:00.000Z', '') ?? '') : String(cell ?? '');
}
