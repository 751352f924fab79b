import { badData, counted, show } from '../data/wording.ts';
import { RbfitError } from '../support/errors.ts';
import { type Level, sortedLevels } from './levels.ts';
import type { CategoryRule, ValueRule } from './rules.ts';
import { MAX_LEVELS, meanOf, type Tally } from './tally.ts';
import type { Feature, Survey } from './training-table.ts';

/** A category with more levels than this is described by their effects, and by indicators for only the commonest. */
export const MAX_INDICATORS = 64;
const COMMON_LEVELS = { count: 16, share: 0.02 };
/** With this many empty cells, being empty may itself say something. */
const MANY_EMPTY = { count: 10, share: 0.05 };

/** Decides which columns to use and how. `listed` keeps those that would be left out, because the caller named them. */
export function chooseFeatures({ features: tallies, rows }: Survey, listed: boolean, warnings: string[]): Feature[] {
  const features: Feature[] = [];
  const leftOut: string[] = [];
  for (const [source, tally] of tallies.entries()) {
    const notes: string[] = [];
    const categorical = tally.type === 'text' || tally.type === 'boolean';
    const rule = categorical ? categoryRule(tally, rows, notes) : valueRule(tally, rows, notes);
    const fault = listed ? undefined : whyUseless(tally, rule, rows);
    if (fault) {
      leftOut.push(`Left out column ${show(tally.name)}: ${fault}.`);
      continue;
    }
    if (categorical && !tally.distinct) {
      const message = `Column ${show(tally.name)} has over ${MAX_LEVELS} levels. Group them, or take it off features.`;
      throw new RbfitError('too-large', message);
    }
    features.push({ name: tally.name, source, rule });
    warnings.push(...notes);
  }
  if (features.length === 0) {
    throw badData(
      ['No column is left to predict from.', ...leftOut.slice(0, 5), 'Add one, or name one in features.'].join(' '),
    );
  }
  warnings.push(...leftOut);
  return features;
}

function whyUseless(tally: Tally, rule: ValueRule | CategoryRule, rows: number): string | undefined {
  const { filled, distinct, min, max } = tally;
  if (filled === 0) return `it is empty in all ${counted(rows, 'row')}`;
  if (tally.type === 'text' && !distinct) return `it has over ${MAX_LEVELS} distinct values, as an identifier has`;
  const constant = 'levels' in rule ? rule.levels.length === 1 : min === max && rule.empty !== 'marked';
  if (constant) return `it is constant in ${counted(filled, 'row')}`;

  // Numbers too many to list may all differ if their range has room for them.
  const allDiffer = distinct ? distinct.codes.size === filled : max - min + 1 >= filled;
  const identifier = tally.type === 'text' || (tally.type === 'number' && tally.listsNumbers && tally.whole);
  return identifier && allDiffer ? `its ${counted(filled, 'value')} never repeat, so it is an identifier` : undefined;
}

function manyEmpty(empty: number, rows: number): boolean {
  return empty >= Math.max(MANY_EMPTY.count, MANY_EMPTY.share * rows);
}

function valueRule(tally: Tally, rows: number, notes: string[]): ValueRule {
  const empty = rows - tally.filled;
  const marked = manyEmpty(empty, rows);
  if (empty > 0) {
    const marks = marked ? ', and added a column that marks them' : '';
    notes.push(`Column ${show(tally.name)}: filled in ${counted(empty, 'empty cell')} with the mean${marks}.`);
  }
  return {
    type: tally.type === 'date' ? 'date' : 'number',
    fill: meanOf(tally),
    empty: marked ? 'marked' : empty > 0 ? 'filled' : 'refused',
  };
}

function categoryRule(tally: Tally, rows: number, notes: string[]): CategoryRule {
  const levels = sortedLevels(tally, notes);
  const column = `Column ${show(tally.name)}`;
  const empty = rows - tally.filled;
  const rule: CategoryRule = {
    type: tally.type === 'boolean' ? 'boolean' : 'text',
    levels: [],
    indicators: [],
    effects: [],
  };
  if (manyEmpty(empty, rows)) {
    rule.fill = levels.push({ label: '', count: empty }) - 1;
    notes.push(`${column}: filled in ${counted(empty, 'empty cell')} with a level of their own.`);
  } else if (empty > 0 && levels.length > 0) {
    [rule.fill] = byFrequency(levels);
    levels[rule.fill].count += empty;
    notes.push(
      `${column}: filled in ${counted(empty, 'empty cell')} with the commonest level, ${show(levels[rule.fill].label)}.`,
    );
  }

  let shown = levels.length === 2 ? [1] : [...levels.keys()];
  if (levels.length > MAX_INDICATORS) {
    const common = (level: number) => levels[level].count >= COMMON_LEVELS.share * rows;
    shown = byFrequency(levels).slice(0, COMMON_LEVELS.count).filter(common);
    notes.push(
      `${column} has ${levels.length} levels, so each is represented by its mean target, shrunk where it is rare.`,
    );
  }
  rule.levels = levels.map(({ label }) => String(label));
  rule.indicators = shown.map((level) => ({ level, share: levels[level].count / rows }));
  return rule;
}

function byFrequency(levels: Level[]): number[] {
  return [...levels.keys()].sort((a, b) => levels[b].count - levels[a].count);
}
