import type { DecimalMark } from './options.ts';

/** A number as people write it, taken apart. What its separators mean depends on the decimal mark. */
export interface WrittenNumber {
  negative: boolean;
  digits: string;
  exponent: string;
  /** A currency, percent sign or unit. */
  unit: string;
}

const LONGEST = 400;
const BARE = /^-?\d+(?:[.,]\d+)?$/;
const WRITTEN =
  /^([-+]?) ?((?:[A-Z]{0,2}\p{Sc})?) ?([-+]?)([.,]?\d(?:[\d.,'’ ]*\d)?\.?)(?:[eEdD]([-+]?\d+))? ?(-?)([\p{L}\p{Sc}%°][\p{L}\p{Sc}°/.]{0,11}[23]?)?$/u;

export function splitNumber(text: string): WrittenNumber | undefined {
  if (BARE.test(text)) return { negative: text[0] === '-', digits: text.replace('-', ''), exponent: '', unit: '' };
  if (text.length > LONGEST) return undefined;
  const plain = text.normalize('NFKC').replace(/[\u2212\u2013]/g, '-');
  const bracketed = plain.startsWith('(') && plain.endsWith(')');
  const match = WRITTEN.exec(bracketed ? plain.slice(1, -1) : plain);
  if (!match) return undefined;
  const [, before, currency, after, digits, exponent = '', trailing, unit = ''] = match;
  const sign = (bracketed ? '-' : '') + before + after + trailing;
  return sign.length > 1 ? undefined : { negative: sign === '-', digits, exponent, unit: currency + unit };
}

// Thousands go in threes, or in twos before the last three as in India.
const GRAMMAR: Record<DecimalMark, RegExp> = {
  '.': /^(?:\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?$/,
  ',': /^(?:\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d*)?$/,
};

/** NaN when the separators make no sense with this mark. */
export function numberValue({ negative, digits, exponent }: WrittenNumber, mark: DecimalMark): number {
  if (!GRAMMAR[mark].test(digits)) return Number.NaN;
  const plain = mark === '.' ? digits.replace(/[,'’ ]/g, '') : digits.replace(/[.'’ ]/g, '').replace(',', '.');
  const size = Number(exponent ? `${plain}e${exponent}` : plain);
  return negative ? -size : size;
}

/** The decimal marks under which this is a number. */
export function possibleMarks({ digits, exponent }: WrittenNumber): DecimalMark[] {
  const marks = (['.', ','] as const).filter((mark) => GRAMMAR[mark].test(digits));
  // Nobody groups thousands before an exponent.
  const written = marks.filter((mark) => exponent && digits.includes(mark));
  return written.length > 0 ? written : marks;
}
