import { closest, distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?` if one of `known` is a likely spelling of `typed`, and otherwise nothing. */
export function didYouMean(typed: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const wanted = typed.toLowerCase();
  const lowered = known.map((name) => name.toLowerCase());
  const best = closest(wanted, lowered);
  const near = distance(wanted, best) <= Math.min(wanted.length - 1, Math.max(2, wanted.length / 3));
  return near || best === wanted ? ` Did you mean "${known[lowered.indexOf(best)]}"?` : '';
}
