import { badOption } from '../wording.ts';

export type DecimalMark = '.' | ',';
export type DateOrder = 'day-first' | 'month-first';

/** What is left out is worked out from the file. The command has a flag of the same name for each. */
export interface ReadOptions {
  /** Values that mean an empty cell, besides the usual spellings. */
  missing?: string | number | readonly (string | number)[];
  /** One character, `'tab'`, or `'space'` for any run of blanks. */
  delimiter?: string;
  decimal?: DecimalMark;
  /** How to read 03/04/2024. */
  dates?: DateOrder;
  /** Whether the table's first row holds the column names. */
  header?: boolean;
  /** Lines to pass over at the top. */
  skip?: number;
  /** A workbook's sheet, by name or by position from 1. */
  sheet?: string | number;
}

const isScalar = (value: unknown) => typeof value === 'string' || typeof value === 'number';

const RULES: Record<keyof ReadOptions, [expected: string, accepts: (value: unknown) => boolean]> = {
  missing: ['a value or a list of values', (value) => [value].flat().every(isScalar)],
  delimiter: ['one character, "tab" or "space"', (value) => /^(tab|space|\\t|[^"\d\r\n])$/.test(String(value))],
  decimal: ['"." or ","', (value) => value === '.' || value === ','],
  dates: ['"day-first" or "month-first"', (value) => value === 'day-first' || value === 'month-first'],
  header: ['true or false', (value) => typeof value === 'boolean'],
  skip: ['a number of lines', (value) => Number.isInteger(value) && Number(value) >= 0],
  sheet: ["a sheet's name or position", isScalar],
};

export const READ_OPTIONS = Object.keys(RULES) as (keyof ReadOptions)[];

export function checkReadOptions(options: ReadOptions): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(RULES, name)) {
      throw badOption(`readTable has no option "${name}". It takes ${READ_OPTIONS.join(', ')}.`);
    }
    const [expected, accepts] = RULES[name as keyof ReadOptions];
    if (value !== undefined && !accepts(value)) {
      throw badOption(`${name} must be ${expected}, not "${String(value)}".`);
    }
  }
}
