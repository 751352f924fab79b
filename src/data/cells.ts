import { asType, isEmptyWord, parseIsoDate, parseNumber, textColumn } from './columns.ts';
import type { Column } from './table.ts';
import { arrayRow, badData, show } from './wording.ts';

/** Digit strings with no more distinct values than this are codes, not amounts. */
const FEW_CODES = 20;

type Kind = Column['type'];

/** An array, or a view of one field in an array of objects. */
export interface Cells {
  length: number;
  at(row: number): unknown;
}

/** Gives the cells one type. What had to be decided is added to `notes`. */
export function cellsToColumn(cells: Cells, name: string, text: boolean, notes: string[] = []): Column {
  const plain = !text && plainColumn(cells, name);
  if (plain) return plain;

  let hasNumbers = false;
  const spelled = textColumn(cells.length, (i) => {
    const cell = cells.at(i);
    if (typeof cell === 'string') return cell.trim();
    const kind = kindOf(cell, name, i);
    hasNumbers ||= kind === 'number';
    return kind === 'date' ? (cell as Date).toISOString() : kind ? String(cell) : '';
  });
  const type = text ? 'text' : typeOfText(spelled, hasNumbers);
  if (type === 'number' && !hasNumbers) {
    notes.push(
      `Column ${show(name)} holds numbers as text, and was read as numbers. List it in categorical if they are codes.`,
    );
  }
  return asType(spelled, type, name, arrayRow);
}

/** The usual case: cells that are empty or of one type other than text. */
function plainColumn(cells: Cells, name: string): Column | undefined {
  if (cells instanceof Float64Array && !cells.includes(Infinity) && !cells.includes(-Infinity)) {
    return { type: 'number', values: cells };
  }
  const values = new Float64Array(cells.length);
  let type: Exclude<Kind, 'text'> | undefined;
  for (let i = 0; i < values.length; i++) {
    const cell = cells.at(i);
    const kind = Number.isFinite(cell) ? 'number' : kindOf(cell, name, i);
    if (kind === 'text' || (kind && type && kind !== type)) return undefined;
    type ??= kind;
    values[i] = kind === 'date' ? (cell as Date).getTime() : kind ? Number(cell) : Number.NaN;
  }
  return { type: type ?? 'number', values };
}

function kindOf(cell: unknown, name: string, row: number): Kind | undefined {
  if (cell === null || cell === undefined || Number.isNaN(cell)) return undefined;
  if (typeof cell === 'string') return cell.trim() === '' ? undefined : 'text';
  if (typeof cell === 'boolean') return 'boolean';
  if ((typeof cell === 'number' || typeof cell === 'bigint') && Number.isFinite(Number(cell))) return 'number';
  if (cell instanceof Date && !Number.isNaN(cell.getTime())) return 'date';
  throw badData(
    `Column ${show(name)} has ${cell instanceof Date ? 'an invalid date' : show(cell)} in ${arrayRow(row)}. ` +
      'A cell is a finite number, text, a boolean, a date or null.',
  );
}

/** The type of most cells. The others are then refused by name, so a stray word never turns numbers into a category. */
function typeOfText({ codes, levels }: Column & { type: 'text' }, hasNumbers: boolean): Kind {
  const kindOfLevel = levels.map((level): Kind | 'empty' => {
    if (!Number.isNaN(parseNumber(level))) return 'number';
    if (!Number.isNaN(parseIsoDate(level))) return 'date';
    return isEmptyWord(level) ? 'empty' : 'text';
  });
  const counts = { number: 0, date: 0, boolean: 0, text: 0, empty: 0 };
  for (const code of codes) if (code >= 0) counts[kindOfLevel[code]]++;

  if (counts.date > counts.number + counts.text) return 'date';
  if (counts.number <= counts.date + counts.text) return 'text';
  return hasNumbers || !areCodes(levels.filter((_, i) => kindOfLevel[i] === 'number')) ? 'number' : 'text';
}

/** Class numbers, postal codes and the like: digits only, and few, zero-padded or all of one length. */
function areCodes(levels: string[]): boolean {
  if (!levels.every((level) => /^\d+$/.test(level))) return false;
  const { length } = levels[0];
  const oneLength = length > 3 && levels.every((level) => level.length === length);
  return levels.length <= FEW_CODES || oneLength || levels.some((level) => /^0\d/.test(level));
}
