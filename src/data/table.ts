/** One column of a block. An empty cell is NaN, or the code -1. */
export type Column =
  | { type: 'number'; values: Float64Array }
  | { type: 'date'; values: Float64Array /* milliseconds since 1970, UTC */ }
  | { type: 'boolean'; values: Float64Array /* 0 or 1 */ }
  | { type: 'text'; codes: Int32Array; levels: readonly string[] /* this block's own dictionary */ };

export interface TableBlock {
  rows: number;
  /** The requested columns, in the order of the request. */
  columns: Column[];
  /** Names a row of this block for a message, such as `row 12` or `line 14 of sales.csv`. */
  locate(row: number): string;
  /** The share of the table that has been read, where that is known. */
  fraction?: number;
}

export interface BlockRequest {
  /** Names from `TableSource.columns`. Other columns are not parsed, so their faults do not matter. */
  columns: readonly string[];
  /** Columns to give as text whatever they look like, so that a label such as 007 keeps its spelling. */
  text?: readonly string[];
}

/**
 * A table that can be read in blocks, any number of times. A column has one type throughout, except that a block in
 * which it is wholly empty may give it as numbers.
 */
export interface TableSource {
  columns(): Promise<readonly string[]>;
  blocks(request: BlockRequest): AsyncIterable<TableBlock>;
  /** Storage for encoded rows that outgrow memory, so that the text is parsed only once. */
  scratch?(): Promise<Scratch>;
  /** What a reader had to decide or leave out, for the summary. Complete after a full read. */
  readonly notes?: readonly string[];
}

/** An append-only list of arrays outside memory. Nothing of it remains after `close`, or after the process ends. */
export interface Scratch {
  append(values: Float64Array): Promise<void>;
  read(index: number): Promise<Float64Array>;
  close(): Promise<void>;
}
