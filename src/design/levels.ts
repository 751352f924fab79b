import { parseNumber } from '../data/columns.ts';
import { counted, show } from '../data/wording.ts';
import type { Label } from './inputs.ts';
import { levelKey } from './rules.ts';
import type { Tally } from './tally.ts';

export interface Level {
  /** Its commonest spelling. */
  label: Label;
  count: number;
}

interface Spellings extends Level {
  key: string;
  /** How many cells are spelled as `label`. */
  best: number;
}

const compare = <T>(a: T, b: T) => Number(a > b) - Number(a < b);

/** A column's distinct values in sorted order. Spellings that differ only by case are one, and a warning says so. */
export function sortedLevels({ name, type, distinct }: Tally, warnings: string[]): Level[] {
  const byKey = new Map<string, Spellings>();
  for (const [value, code] of distinct?.codes ?? []) {
    const label = type === 'boolean' ? value === 1 : value;
    const count = distinct?.counts[code] ?? 0;
    const key = levelKey(label);
    const level = byKey.get(key) ?? { key, label, count: 0, best: 0 };
    level.count += count;
    if (count > level.best || (count === level.best && label > level.label))
      Object.assign(level, { label, best: count });
    byKey.set(key, level);
  }
  const levels = [...byKey.values()];
  const merged = levels.filter((level) => level.count > level.best);
  if (merged.length > 0) {
    const cells = merged.reduce((sum, level) => sum + level.count - level.best, 0);
    warnings.push(
      `Column ${show(name)}: ${counted(cells, 'cell')} took the usual spelling of a level, such as ${show(merged[0].label)}.`,
    );
  }
  levels.sort((a, b) => compare(a.key, b.key));
  if (levels.some(({ key }) => Number.isNaN(parseNumber(key)))) return levels;
  return levels.sort((a, b) => Number(a.key) - Number(b.key));
}
