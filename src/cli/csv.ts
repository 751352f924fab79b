import { badOption } from '../data/wording.ts';

export type CsvColumn = readonly string[] | Float64Array;

const FORMULA = /^(\s*[=+\-@]|[\t\r])/;
const SIGNED_NUMBER = /^\s*[-+]\d*[.,]?\d[\d.,]*(e[-+]?\d+)?%?\s*$/i;

/** A leading apostrophe keeps a spreadsheet from running the text as a formula. */
function textCell(text: string): string {
  const safe = FORMULA.test(text) && !SIGNED_NUMBER.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

export const csvHeader = (names: readonly string[]) => `${names.map(textCell).join(',')}\n`;

/** Numbers are written with every digit that it takes to read them back exactly. */
export function csvRows(columns: readonly CsvColumn[]): string {
  let text = '';
  for (let row = 0; row < columns[0].length; row++) {
    for (let j = 0; j < columns.length; j++) {
      const cell = columns[j][row];
      text += (typeof cell === 'string' ? textCell(cell) : cell) + (j === columns.length - 1 ? '\n' : ',');
    }
  }
  return text;
}

/** Row-major values as one array for each column. */
export function splitColumns(values: Float64Array, count: number): Float64Array[] {
  if (count === 1) return [values];
  return Array.from({ length: count }, (_, j) =>
    new Float64Array(values.length / count).map((_, i) => values[i * count + j]),
  );
}

export function checkCsvName(path: string | undefined): void {
  if (path && /\.(xlsx?|parquet|jsonl?|tsv|gz)$/i.test(path)) {
    throw badOption(`The output is CSV, which the name ${path} would hide. Give -o a name that ends in .csv.`);
  }
}
