import { fold } from './names.ts';
import type { Column } from './table.ts';
import { badData, show } from './wording.ts';

export type TextColumn = Extract<Column, { type: 'text' }>;
export type Locate = (row: number) => string;

const EMPTY_WORDS = new Set(['na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-']);
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const ISO_DATE = /^(\d{4}-\d\d-(\d\d))(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** Among numbers or dates these words mean an empty cell. Among other words they are levels like any other. */
export function isEmptyWord(text: string): boolean {
  return EMPTY_WORDS.has(fold(text));
}

export function parseNumber(text: string): number {
  const number = DECIMAL.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(number) ? number : Number.NaN;
}

/** A time with no zone is UTC, so that a model does not depend on where it runs. */
export function parseIsoDate(text: string): number {
  const [, date, day, time = '00:00', zone = 'Z'] = ISO_DATE.exec(text) ?? [];
  // `Date` rolls 30 February over into March.
  if (!date || new Date(date).getUTCDate() !== Number(day)) return Number.NaN;
  return Date.parse(`${date}T${time}${zone}`);
}

function parseBoolean(text: string): number {
  const index = ['false', 'true', 'no', 'yes', '0', '1'].indexOf(fold(text));
  return index < 0 ? Number.NaN : index % 2;
}

const READERS = {
  number: { parse: parseNumber, noun: 'a number' },
  date: { parse: parseIsoDate, noun: 'a date' },
  boolean: { parse: parseBoolean, noun: 'true or false' },
};

/** Builds the dictionary of a text column. An empty string is an empty cell. */
export function textColumn(rows: number, cell: (row: number) => string): TextColumn {
  const known = new Map<string, number>();
  const codes = new Int32Array(rows);
  for (let i = 0; i < rows; i++) {
    const text = cell(i);
    let code = text === '' ? -1 : known.get(text);
    if (code === undefined) {
      code = known.size;
      known.set(text, code);
    }
    codes[i] = code;
  }
  return { type: 'text', codes, levels: [...known.keys()] };
}

export function isEmptyAt(column: Column, row: number): boolean {
  return column.type === 'text' ? column.codes[row] < 0 : Number.isNaN(column.values[row]);
}

/** The cells as text, spelled as JavaScript would. */
export function asText(column: Column): TextColumn {
  if (column.type === 'text') return column;
  const { type, values } = column;
  return textColumn(values.length, (i) => {
    if (Number.isNaN(values[i])) return '';
    if (type === 'date') return new Date(values[i]).toISOString();
    return String(type === 'boolean' ? values[i] === 1 : values[i]);
  });
}

/** The cells as numbers, times or 0 and 1. Throws at the first cell that is no such thing. */
export function asValues(column: Column, type: keyof typeof READERS, name: string, locate: Locate): Float64Array {
  if (column.type === type) return column.values;
  // A number may stand for a time, and a boolean for a number.
  if (column.type === 'number' && type === 'date') return column.values;
  if (column.type === 'boolean' && type === 'number') return column.values;

  const { codes, levels } = asText(column);
  const { parse, noun } = READERS[type];
  const parsed = levels.map((level) => parse(level.trim()));
  const values = new Float64Array(codes.length);
  for (let i = 0; i < codes.length; i++) {
    values[i] = codes[i] < 0 ? Number.NaN : parsed[codes[i]];
    if (Number.isNaN(values[i]) && codes[i] >= 0 && !isEmptyWord(levels[codes[i]])) {
      throw badData(
        `Column ${show(name)} has ${show(levels[codes[i]])} in ${locate(i)}, which is not ${noun}. ` +
          'Correct or empty the cell. If the column holds categories, list it in categorical when fitting.',
      );
    }
  }
  return values;
}

export function asType(column: Column, type: Column['type'], name: string, locate: Locate): Column {
  return type === 'text' ? asText(column) : { type, values: asValues(column, type, name, locate) };
}

export function sliceColumn(column: Column, start: number, end: number): Column {
  if (column.type === 'text') return { ...column, codes: column.codes.subarray(start, end) };
  return { ...column, values: column.values.subarray(start, end) };
}

export function pickValues(values: ArrayLike<number>, rows: Int32Array): Float64Array {
  const picked = new Float64Array(rows.length);
  for (let i = 0; i < rows.length; i++) picked[i] = values[rows[i]];
  return picked;
}

export function pickCells(column: Column, rows: Int32Array): Column {
  if (column.type === 'text') return { ...column, codes: rows.map((row) => column.codes[row]) };
  return { ...column, values: pickValues(column.values, rows) };
}
