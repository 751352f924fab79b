import { didYouMean } from '../support/suggest.ts';
import { badData, show, showList } from './wording.ts';

/** The same for spellings that differ only by padding, case or Unicode composition. */
export function fold(text: string): string {
  return text.trim().normalize('NFKC').toLowerCase();
}

/** The table's own spelling of `name`: the exact one, or else the only one that is alike. */
export function matchColumn(name: string, names: readonly string[]): string | undefined {
  if (names.includes(name)) return name;
  const key = fold(name);
  const alike = names.filter((other) => fold(other) === key);
  if (alike.length > 1) throw badData(`The column ${show(name)} could be any of ${showList(alike)}. Spell it exactly.`);
  return alike[0];
}

export function noSuchColumn(name: string, names: readonly string[]): string {
  return `The table has no column ${show(name)}.${didYouMean(name, names)} Its columns are ${showList(names) || 'none'}.`;
}
