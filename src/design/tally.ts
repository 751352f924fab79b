import type { TextColumn } from '../data/columns.ts';
import type { Column } from '../data/table.ts';
import { badData, show } from '../data/wording.ts';

/** Past this many distinct values a column is no category, and they are no longer listed. */
export const MAX_LEVELS = 200_000;

const TYPE_NAMES = { number: 'numbers', date: 'dates', boolean: 'booleans', text: 'text' };

/** What is known of one column. The tallies of consecutive parts of a table can be merged. */
export interface Tally {
  name: string;
  /** Absent while every cell has been empty. */
  type?: Column['type'];
  /** The cells that are not empty. */
  filled: number;
  weight: number;
  weightedSum: number;
  min: number;
  max: number;
  whole: boolean;
  /** The distinct values in order of appearance, and how many cells had each. Absent when there are too many. */
  distinct?: { codes: Map<string | number, number>; counts: number[] };
  /** Whether distinct numbers are listed, as text always is. */
  listsNumbers: boolean;
}

export function emptyTally(name: string, listsNumbers: boolean): Tally {
  const distinct = { codes: new Map(), counts: [] };
  return {
    name,
    filled: 0,
    weight: 0,
    weightedSum: 0,
    min: Infinity,
    max: -Infinity,
    whole: true,
    distinct,
    listsNumbers,
  };
}

function count(tally: Tally, value: string | number, times: number): number {
  if (!tally.distinct) return -1;
  const { codes, counts } = tally.distinct;
  let code = codes.get(value);
  if (code === undefined) {
    if (codes.size === MAX_LEVELS) {
      tally.distinct = undefined;
      return -1;
    }
    code = counts.push(0) - 1;
    codes.set(value, code);
  }
  counts[code] += times;
  return code;
}

function agreeOnType(tally: Tally, type: Tally['type']): void {
  tally.type ??= type;
  if (!type || !tally.type || type === tally.type) return;
  throw badData(
    `Column ${show(tally.name)} holds ${TYPE_NAMES[tally.type]} in one part of the data and ${TYPE_NAMES[type]} in ` +
      'another. Make them agree, or list it in categorical.',
  );
}

/** Adds the cells to the tally. Returns them as numbers: text as its code in `distinct`, and an empty cell as NaN. */
export function addCells(tally: Tally, column: Column, weights?: Float64Array): Float64Array {
  const before = tally.filled;
  const values = column.type === 'text' ? addText(tally, column) : addValues(tally, column.values, weights);
  if (tally.filled > before) agreeOnType(tally, column.type);
  if (column.type === 'boolean' || (column.type === 'number' && tally.listsNumbers)) {
    for (let i = 0; i < values.length && tally.distinct; i++) if (!Number.isNaN(values[i])) count(tally, values[i], 1);
  }
  return values;
}

function addValues(tally: Tally, values: Float64Array, weights?: Float64Array): Float64Array {
  let { min, max, whole } = tally;
  let filled = 0;
  let weight = 0;
  let sum = 0;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (Number.isNaN(value)) continue;
    const share = weights ? weights[i] : 1;
    filled++;
    weight += share;
    sum += share * value;
    if (value < min) min = value;
    if (value > max) max = value;
    whole &&= Number.isInteger(value);
  }
  addTotals(tally, { filled, weight, weightedSum: sum, min, max, whole });
  return values;
}

function addText(tally: Tally, { codes, levels }: TextColumn): Float64Array {
  const counts = new Int32Array(levels.length);
  for (let i = 0; i < codes.length; i++) if (codes[i] >= 0) counts[codes[i]]++;
  const recoded = counts.map((times, level) => {
    tally.filled += times;
    return times > 0 ? count(tally, levels[level].trim(), times) : -1;
  });
  const values = new Float64Array(codes.length);
  for (let i = 0; i < codes.length; i++) values[i] = codes[i] < 0 ? Number.NaN : recoded[codes[i]];
  return values;
}

function addTotals(tally: Tally, more: Omit<Tally, 'name' | 'listsNumbers'>): void {
  tally.filled += more.filled;
  tally.weight += more.weight;
  tally.weightedSum += more.weightedSum;
  tally.min = Math.min(tally.min, more.min);
  tally.max = Math.max(tally.max, more.max);
  tally.whole &&= more.whole;
}

/** Adds `more` to `tally`. */
export function mergeTally(tally: Tally, more: Tally): void {
  agreeOnType(tally, more.type);
  addTotals(tally, more);
  if (!more.distinct) tally.distinct = undefined;
  else for (const [value, code] of more.distinct.codes) count(tally, value, more.distinct.counts[code]);
}

/** The weighted mean of a column of numbers or times, and 0 if it is empty. */
export function meanOf({ weightedSum, weight, min, max }: Tally): number {
  // The bounds catch a sum that overflowed, and give a constant column its exact value.
  return weight > 0 ? Math.min(max, Math.max(min, weightedSum / weight || 0)) : 0;
}
