import { clockHours, possibleOrders } from './dates.ts';
import { type Cell, tidy } from './file-table.ts';
import { possibleMarks, splitNumber } from './numbers.ts';

export type Kind = 'number' | 'date' | 'clock' | 'boolean' | 'text';

const NO_VALUE =
  /^(|[-–—?.]|--+|n\.?\/?a\.?|-?nan|nat|null|none|nil|missing|<na>|\\n|#(n\/a|div\/0!|value!|num!|ref!|null!|name\?))$/i;
// Fewer spellings, in exact case: None, Na and - are all real labels.
const NO_LABEL = /^(|\?|NA|N\/A|n\/a|NaN|nan|NULL|null|<NA>|\\N|#N\/A)$/;
export const INFINITY = /^[-+]?(inf(inity)?|∞)$/i;

export const meansMissing = (text: string, kind: Kind) => (kind === 'text' ? NO_LABEL : NO_VALUE).test(text);

/** What a cell looks like by itself. A number is given by its unit, behind a `#`. */
function appearance(cell: Cell): Kind | `#${string}` | 'missing' {
  if (cell === null || cell === undefined) return 'missing';
  if (cell instanceof Date) return 'date';
  if (typeof cell !== 'string') return typeof cell === 'number' ? '#' : 'boolean';
  const text = tidy(cell);
  if (meansMissing(text, 'number')) return 'missing';
  if (/^(true|false)$/i.test(text)) return 'boolean';
  const number = splitNumber(text);
  if (number ? possibleMarks(number).length > 0 : INFINITY.test(text)) return `#${number?.unit ?? ''}`;
  if (possibleOrders(text).length > 0) return 'date';
  return Number.isNaN(clockHours(text)) ? 'text' : 'clock';
}

/** Whether a cell is a value such as a number or date, a word such as a column's name, or neither. */
export function roleOf(cell: Cell): 'value' | 'word' | 'missing' {
  const seen = appearance(cell);
  if (seen === 'missing') return seen;
  return seen === 'text' || /^#\p{L}+$/u.test(seen) ? 'word' : 'value';
}

/**
 * The kind of a column that holds these cells, or nothing if all are empty. Half of the cells are enough to make it a
 * number or a date, so that a stray word is reported and does not turn the column into labels.
 */
export function columnKind(cells: readonly Cell[]): { kind: Kind; unit: string } | undefined {
  const counts = new Map<string, number>();
  let filled = 0;
  for (const cell of cells) {
    const seen = appearance(cell);
    if (seen === 'missing') continue;
    counts.set(seen, (counts.get(seen) ?? 0) + 1);
    if (++filled === 1000) break;
  }
  const share = (seen: string) => (counts.get(seen) ?? 0) / filled;
  if (filled === 0) return undefined;
  // A word after the digits is a unit only when nearly all share it; otherwise these are codes such as 1A and 2B.
  const isUnit = (seen: string) => seen.length > 1 && share(seen) >= (/\p{L}/u.test(seen) ? 0.9 : 0.5);
  const unit = [...counts.keys()].find((seen) => seen[0] === '#' && isUnit(seen));
  if (unit || share('#') >= 0.5) return { kind: 'number', unit: unit?.slice(1) ?? '' };
  if (share('boolean') === 1) return { kind: 'boolean', unit: '' };
  if (share('date') + share('clock') < 0.5) return { kind: 'text', unit: '' };
  // 10.03.04 counts as a date, so a column of dotted times holds some of both.
  const clocks = cells.filter((cell) => typeof cell === 'string' && !Number.isNaN(clockHours(tidy(cell)))).length;
  const dates = share('date') * cells.filter((cell) => appearance(cell) !== 'missing').length;
  return { kind: counts.has('clock') && clocks > dates ? 'clock' : 'date', unit: '' };
}
