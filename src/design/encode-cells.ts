import { asText, asValues, type Locate, type TextColumn } from '../data/columns.ts';
import type { Column } from '../data/table.ts';
import { badData, show, showList } from '../data/wording.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { didYouMean } from '../support/suggest.ts';
import type { Label } from './inputs.ts';
import type { Records } from './records.ts';
import {
  type CategoryRule,
  type Encoding,
  isCategory,
  levelKey,
  outputCount,
  ruleWidth,
  type ValueRule,
} from './rules.ts';

const UNSEEN = -1;

/** One feature's place in the encoded rows. */
interface Slot {
  name: string;
  x: Matrix;
  first: number;
  locate: Locate;
  allowUnseen: boolean;
}

const indexes = new WeakMap<readonly Label[], Map<string, number>>();
const translations = new WeakMap<readonly string[], { known: readonly Label[]; table: Int32Array }>();

/** For each level in a column's dictionary, its index in `known`. Blocks often share a dictionary, so that is kept. */
function translate({ levels }: TextColumn, known: readonly Label[]): Int32Array {
  const last = translations.get(levels);
  if (last?.known === known && last.table.length === levels.length) return last.table;
  const index = indexes.get(known) ?? new Map(known.map((level, i) => [levelKey(level), i]));
  indexes.set(known, index);
  const table = Int32Array.from(levels, (level) => index.get(levelKey(level)) ?? UNSEEN);
  translations.set(levels, { known, table });
  return table;
}

export function encodeFeatures(encoding: Encoding, records: Records, allowUnseen = false): Matrix {
  const x = zeros(records.rows, encoding.columns.length);
  let first = 0;
  records.features.forEach((column, j) => {
    const rule = encoding.rules?.[j] ?? { type: 'number', fill: 0, empty: 'refused' };
    // A model of a matrix knows nothing to fill a cell with.
    const lenient = allowUnseen && encoding.rules !== undefined;
    const slot = { name: encoding.features[j], x, first, locate: records.locate, allowUnseen: lenient };
    if (isCategory(rule)) writeCategory(rule, asText(column), slot);
    else writeValues(rule, asValues(column, rule.type, slot.name, slot.locate), slot);
    first += ruleWidth(rule);
  });
  return x;
}

function writeValues({ fill, empty }: ValueRule, values: Float64Array, slot: Slot): void {
  const { data, columns } = slot.x;
  for (let i = 0, at = slot.first; i < values.length; i++, at += columns) {
    data[at] = values[i];
    if (!Number.isNaN(values[i])) continue;
    if (empty === 'refused' && !slot.allowUnseen) throw unexpectedEmpty(slot, i);
    data[at] = fill;
    if (empty === 'marked') data[at + 1] = 1;
  }
}

/** Each row's index in the rule's levels, or -1. */
export function levelsOfRows(rule: CategoryRule, column: TextColumn): Int32Array {
  const table = translate(column, rule.levels);
  const { codes } = column;
  const levels = new Int32Array(codes.length);
  for (let i = 0; i < codes.length; i++) levels[i] = codes[i] < 0 ? (rule.fill ?? UNSEEN) : table[codes[i]];
  return levels;
}

function writeCategory(rule: CategoryRule, column: TextColumn, slot: Slot): void {
  const { data, columns } = slot.x;
  const { indicators, effects } = rule;
  const places = new Map(indicators.map(({ level }, k) => [level, k]));
  const levels = levelsOfRows(rule, column);
  for (let i = 0, at = slot.first; i < levels.length; i++, at += columns) {
    const level = levels[i];
    if (level === UNSEEN) {
      if (!slot.allowUnseen) throw unseenLevel(rule, column, slot, i);
      for (let k = 0; k < indicators.length; k++) data[at + k] = indicators[k].share;
      continue;
    }
    const place = places.get(level);
    if (place !== undefined) data[at + place] = 1;
    for (let k = 0; k < effects.length; k++) data[at + indicators.length + k] = effects[k][level];
  }
}

function unexpectedEmpty({ name, locate }: Slot, row: number): Error {
  return badData(
    `Column ${show(name)} is empty in ${locate(row)}, but had no empty cell in training. ` +
      'Fill it in, or set allowUnseen to use a typical value.',
  );
}

function unseenLevel(rule: CategoryRule, { codes, levels }: TextColumn, slot: Slot, row: number): Error {
  if (codes[row] < 0) return unexpectedEmpty(slot, row);
  const level = levels[codes[row]];
  return badData(
    `Column ${show(slot.name)} has ${show(level)} in ${slot.locate(row)}, which was not seen in training.` +
      `${didYouMean(level, rule.levels)} Correct it, or set allowUnseen to treat it as an average level.`,
  );
}

/** Numbers as they are, and labels as 0/1 outputs. An empty target gives NaN. */
export function encodeTargets(encoding: Encoding, { rows, targets, locate }: Records): Matrix {
  if (encoding.labels) return encodeLabels(encoding, encoding.labels, targets[0], locate);
  const values = targets.map((column, k) =>
    column.type === 'date' ? column.values : asValues(column, 'number', encoding.targets[k], locate),
  );
  if (values.length === 1) return { data: values[0], rows, columns: 1 };
  const y = zeros(rows, values.length);
  values.forEach((column, k) => {
    for (let i = 0; i < rows; i++) y.data[i * y.columns + k] = column[i];
  });
  return y;
}

function encodeLabels(encoding: Encoding, labels: Label[], target: Column, locate: Locate): Matrix {
  const column = asText(target);
  const table = translate(column, labels);
  const positive = encoding.positive === undefined ? undefined : labels.indexOf(encoding.positive);
  const y = zeros(column.codes.length, outputCount(encoding));
  column.codes.forEach((code, i) => {
    if (code < 0) y.data.fill(Number.NaN, i * y.columns, (i + 1) * y.columns);
    else if (table[code] === UNSEEN) {
      throw badData(
        `The target ${show(encoding.targets[0])} has ${show(column.levels[code])} in ${locate(i)}, ` +
          `but the labels in training were ${showList(labels)}. Correct the row or remove it.`,
      );
    } else if (positive === undefined) y.data[i * y.columns + table[code]] = 1;
    else y.data[i] = Number(table[code] === positive);
  });
  return y;
}
