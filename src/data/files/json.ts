import { badData } from '../wording.ts';
import type { Batch, Cell, FileTable, ReadContext, Wanted } from './file-table.ts';
import { checkColumnCount, checkLimit, LIMITS } from './limits.ts';
import { sheetTable } from './sheet.ts';
import { type TextInput, wholeLines } from './text.ts';

const BATCH_ROWS = 16_384;

/** Parsed values, each of them one row. */
interface Records {
  values: unknown[];
  locate(row: number): string;
  fraction?: number;
}

const isNested = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** JSON Lines, read in blocks. */
export function openJsonLines(input: TextInput): Promise<FileTable> {
  return recordTable(input.name, async function* () {
    let line = 0;
    for await (const { data, fraction } of wholeLines(input)) {
      const values: unknown[] = [];
      const lines: number[] = [];
      for (const text of data.slice(0, -1).split('\n')) {
        line++;
        if (/^\s*($|\/\/|```)/.test(text)) continue;
        values.push(parse(text, () => `line ${line} of ${input.name}`));
        lines.push(line);
      }
      yield { values, fraction, locate: (row) => `line ${lines[row]} of ${input.name}` };
    }
  });
}

/** One JSON document, which has to fit in memory. */
export async function openJson(input: TextInput, context: ReadContext): Promise<FileTable> {
  const { name } = input;
  let text = '';
  for await (const { data } of input.chunks()) {
    text += data;
    checkLimit(text.length, LIMITS.jsonCharacters, `${name} has`, 'characters', 'Save it as JSON Lines or Parquet.');
  }
  const document = parse(text, () => name);
  const rows = findRows(document, name, context);
  if (rows.length > 0 && rows.every((row) => Array.isArray(row) && !row.some(isNested))) {
    return sheetTable(name, rows as Cell[][], context);
  }
  return recordTable(name, async function* () {
    for (let start = 0; start < rows.length; start += BATCH_ROWS) {
      const values = rows.slice(start, start + BATCH_ROWS);
      yield {
        values,
        fraction: (start + values.length) / rows.length,
        locate: (row) => `row ${start + row + 1} of ${name}`,
      };
    }
  });
}

/** A string, to be left alone, or what Python and people write that JSON does not allow. */
const LIBERTIES = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity|,(?=\s*[\]}])|(?:\/\/|```).*/g;

function mend(match: string): string {
  if (match[0] === '"') return match;
  return /^[-NI]/.test(match) ? `"${match}"` : '';
}

function parse(text: string, place: () => string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    try {
      return JSON.parse(text.replace(LIBERTIES, mend));
    } catch {
      const detail = (cause as Error).message.replace(/\s+/g, ' ');
      throw badData(`The JSON in ${place()} is not valid (${detail}). Mend it, or save it again.`);
    }
  }
}

/** The rows of a document in any of the usual shapes. */
function findRows(document: unknown, name: string, context: ReadContext): unknown[] {
  if (Array.isArray(document)) return document;
  if (!isNested(document)) return [document];
  if (Array.isArray(document.columns) && Array.isArray(document.data)) return [document.columns, ...document.data];
  const entries = Object.entries(document);
  const lists = entries.filter(([, value]) => Array.isArray(value) && value.some(isNested));
  if (lists.length > 1) {
    const keys = lists.map(([key]) => key).join(', ');
    throw badData(`${name} holds several lists of rows (${keys}). Save one of them by itself.`);
  }
  if (lists.length === 1) {
    context.note(`Read the rows under "${lists[0][0]}" in ${name}.`);
    return lists[0][1] as unknown[];
  }
  const isColumn = (value: unknown) => isNested(value) && !Object.values(value).some(isNested);
  if (entries.length === 0 || !entries.every(([, value]) => isColumn(value))) return [document];
  // What is left is an object of columns, each a list or, from pandas, an object keyed by row.
  const columns = entries as [string, Record<string, unknown>][];
  const keys = Object.keys(columns[0][1]);
  const uneven = columns.find(([, column]) => Object.keys(column).length !== keys.length);
  if (uneven) {
    const problem = `The columns "${columns[0][0]}" and "${uneven[0]}" of ${name} differ in length.`;
    throw badData(`${problem} Write null for an empty cell.`);
  }
  return keys.map((key) => Object.fromEntries(columns.map(([title, column]) => [title, column[key]])));
}

async function recordTable(name: string, read: () => AsyncIterable<Records>): Promise<FileTable> {
  // Any row may bring a new key, so all of them are looked at.
  const positions = new Map<string, number>();
  for await (const records of read()) {
    visitCells(records, (_, key) => {
      if (!positions.has(key)) checkColumnCount(positions.set(key, positions.size).size, name);
    });
  }
  const columns = [...positions.keys()];
  if (columns.length === 0) throw badData(`${name} is empty. Give a file that holds a table.`);
  async function* batches(wanted: readonly Wanted[]): AsyncGenerator<Batch> {
    for await (const records of read()) {
      const rows = records.values.length;
      const cells = new Map(wanted.map(({ index }) => [columns[index], new Array<Cell>(rows).fill(null)]));
      visitCells(records, (row, key, cell) => {
        const column = cells.get(key);
        if (column) column[row] = cell;
      });
      yield { ...records, rows, cells: wanted.map(({ index }) => cells.get(columns[index]) ?? []) };
    }
  }
  return { name, columns, batches };
}

/** Nested values are visited under their paths, such as `size.width`. */
function visitCells({ values, locate }: Records, visit: (row: number, key: string, cell: Cell) => void): void {
  const walk = (record: Record<string, unknown>, row: number, prefix: string, depth: number) => {
    if (depth > LIMITS.nesting) {
      checkLimit(depth, LIMITS.nesting, `The JSON at ${locate(row)} is nested`, 'levels deep', 'Flatten it.');
    }
    for (const key in record) {
      const value = record[key];
      if (isNested(value)) walk(value, row, `${prefix}${key}.`, depth + 1);
      else visit(row, prefix + key, value as Cell);
    }
  };
  for (const [row, value] of values.entries()) {
    if (!isNested(value)) throw badData(`The JSON at ${locate(row)} is not a row. Write rows like {"x": 1, "y": 2}.`);
    walk(value, row, '', 1);
  }
}
