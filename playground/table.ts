import Papa from 'papaparse';

export type Cell = number | string | boolean | Date | null;
export type Table = Record<string, Cell[]>;

const MOST_MEGABYTES = 50;
const USE_COMMAND = 'The rbfit command reads more kinds of file, and of any size.';
/** Digits that start with a zero are a code, such as 007. */
const NUMBER = /^[+-]?(?!0\d)(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const COMMA_NUMBER = /^[+-]?[\d.]+(,\d+)+(\.\d+)?$/;
const UTC_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*)Z?)?$/;

/** Reads delimited text with a header, or a JSON array of rows. */
export async function readTable(file: File): Promise<Table> {
  if (file.size > MOST_MEGABYTES * 1e6) throw new Error(`${file.name} is over ${MOST_MEGABYTES} MB. ${USE_COMMAND}`);
  const text = await file.text();
  if (/[\0\ufffd]/.test(text)) throw new Error(`${file.name} is not UTF-8 text. Save it as CSV UTF-8. ${USE_COMMAND}`);
  const [names = [], ...rows] = /^\s*[[{]\s*[[{"]/.test(text) ? jsonRows(text) : delimitedRows(text);
  if (names.length < 2 || rows.length < 2) {
    throw new Error(`${file.name} needs a header, two columns and two rows at least. ${USE_COMMAND}`);
  }
  const ragged = rows.findIndex((row) => row.length !== names.length);
  if (ragged >= 0) {
    throw new Error(`Row ${ragged + 1} has ${rows[ragged].length} cells, but the header has ${names.length}.`);
  }
  if (names.every((name) => NUMBER.test(name))) throw new Error(`${file.name} has no header. Add a row of names.`);
  const repeated = names.find((name, j) => name && names.indexOf(name) < j);
  if (repeated) throw new Error(`Two columns are named "${repeated}". Rename one.`);
  // Unnamed columns are row numbers, or what a trailing delimiter leaves.
  const named = [...names.entries()].filter(([, name]) => name);
  return Object.fromEntries(named.map(([j, name]) => [name, rows.map((row) => toCell(row[j], name))]));
}

function jsonRows(text: string): string[][] {
  let rows: unknown;
  try {
    rows = JSON.parse(text);
  } catch (cause) {
    throw new Error(`The file is not valid JSON: ${(cause as Error).message}. ${USE_COMMAND}`);
  }
  if (!Array.isArray(rows) || rows.some((row) => typeof row !== 'object' || row === null || Array.isArray(row))) {
    throw new Error(`A JSON file must hold an array with one object for each row. ${USE_COMMAND}`);
  }
  const names = [...new Set(rows.flatMap(Object.keys))];
  return [names, ...rows.map((row) => names.map((name) => String(row[name] ?? '')))];
}

function delimitedRows(text: string): string[][] {
  const { data, errors, meta } = Papa.parse<string[]>(text, {
    skipEmptyLines: 'greedy',
    transform: (cell) => cell.trim(),
  });
  const fault = errors.find(({ type }) => type === 'Quotes');
  if (fault) throw new Error(`Row ${fault.row} has a quotation mark that is never closed.`);
  return meta.delimiter === ';' ? withDecimalPoints(data) : data;
}

/** Spreadsheets write semicolons where the comma is the decimal mark. */
function withDecimalPoints(rows: string[][]): string[][] {
  const hasComma = (cell: string) => /^[+-]?[\d.]+,\d+$/.test(cell);
  const pointed = rows.some((row) => row.some(hasComma)) && rows.flat().find((cell) => /^[+-]?\d+\.\d+$/.test(cell));
  if (pointed) throw new Error(`Numbers have both points and commas, so ${pointed} is unclear. Use only one mark.`);
  return rows.map((row) => row.map((cell) => (hasComma(cell) ? cell.replaceAll('.', '').replace(',', '.') : cell)));
}

/** Other words stay as they are: the library tells labels from empty cells and from slips among numbers. */
function toCell(text: string, name: string): Cell {
  if (NUMBER.test(text)) return Number(text);
  if (COMMA_NUMBER.test(text)) throw new Error(`Column "${name}" has ${text}. Write numbers without commas.`);
  const [, day, time = '00:00'] = UTC_DATE.exec(text) ?? [];
  return day ? new Date(`${day}T${time}Z`) : text || null;
}
