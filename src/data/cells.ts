import { asType, isEmptyWord, parseIsoDate, parseNumber, textColumn } from './columns.ts';
import type { Column } from './table.ts';
import { arrayRow, badData, show } from './wording.ts';

/** Digit strings with no more distinct values than this are codes, not amounts. */
const FEW_CODES = 20;

type Kind = Column['type'];

/** Gives the cells of an array one type. What had to be decided is added to `notes`. */
export function cellsToColumn(cells: ArrayLike<unknown>, name: string, text: boolean, notes: string[] = []): Column {
  const plain = !text && plainNumbers(cells);
  if (plain) return { type: 'number', values: plain };

  const kinds = { number: 0, date: 0, boolean: 0, text: 0 };
  for (let i = 0; i < cells.length; i++) {
    const kind = kindOf(cells[i], name, i);
    if (kind) kinds[kind]++;
  }
  if (!text && kinds.text === 0) {
    const [type, other] = (['number', 'date', 'boolean'] as const).filter((kind) => kinds[kind] > 0);
    if (!other)
      return { type: type ?? 'number', values: new Float64Array(cells.length).map((_, i) => value(cells[i])) };
  }

  const spelled = textColumn(cells.length, (i) => spell(cells[i]));
  const type = text ? 'text' : typeOfText(spelled, kinds.number > 0);
  if (type === 'number' && kinds.number === 0) {
    notes.push(
      `Column ${show(name)} holds numbers as text, and was read as numbers. List it in categorical if they are codes.`,
    );
  }
  return asType(spelled, type, name, arrayRow);
}

/** The usual case, in one quick loop. */
function plainNumbers(cells: ArrayLike<unknown>): Float64Array | undefined {
  for (let i = 0; i < cells.length; i++) {
    const cell = cells[i];
    if (typeof cell !== 'number' || Math.abs(cell) === Infinity) return undefined;
  }
  return cells instanceof Float64Array ? cells : new Float64Array(cells as ArrayLike<number>);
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

function value(cell: unknown): number {
  return cell === null || typeof cell === 'string' ? Number.NaN : Number(cell);
}

function spell(cell: unknown): string {
  if (cell === null || cell === undefined || Number.isNaN(cell)) return '';
  return cell instanceof Date ? cell.toISOString() : String(cell).trim();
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
