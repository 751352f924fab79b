import type { DateOrder } from './options.ts';

const HOUR = 3_600_000;
const MONTHS = 'january february march april may june july august september october november december'.split(' ');

const CLOCK = /^(\d\d?)(?::(\d\d)(?::(\d\d(?:[.,]\d+)?))?|\.(\d\d)\.(\d\d))(?: ?([ap])\.?m\.?)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)/;
const YEAR_MONTH = /^((?:1[89]|2[01])\d\d)-(\d\d)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)/;
const DAY_NAME = /^(?:[a-z]{3,9},? )?(\d\d?)(?:st|nd|rd|th|\.)?[- /]?([a-z]{3,9})[.,]?[- /]?(\d{4}|\d\d)(?!\d)/i;
const NAME_DAY = /^(?:[a-z]{3,9},? )?([a-z]{3,9})\.?[- ](\d\d?)(?:st|nd|rd|th)?,?[- ](\d{4})(?!\d)/i;
const TIME_AND_ZONE = /^(?:T|,? +)(\d.*?) ?(?:Z|UTC|GMT)?(?:([-+])(\d\d)(?::?(\d\d))?)?$/i;

/** A time of day, such as 18:30, 18.30.00 or 6:30 PM, in hours since midnight. NaN for other text. */
export function clockHours(text: string): number {
  const match = CLOCK.exec(text);
  if (!match) return Number.NaN;
  const half = match[6]?.toLowerCase();
  const hours = Number(match[1]);
  const minutes = Number(match[2] ?? match[4]);
  const seconds = Number((match[3] ?? match[5] ?? '0').replace(',', '.'));
  if (hours > (half ? 12 : 24) || minutes > 59 || seconds >= 61) return Number.NaN;
  return (half ? (hours % 12) + (half === 'p' ? 12 : 0) : hours) + minutes / 60 + seconds / 3600;
}

/** Milliseconds since 1970, or NaN. A time with no zone is UTC, so that no result depends on the machine. */
export function dateValue(text: string, order: DateOrder): number {
  const day = text.length < 64 ? splitDay(text, order) : undefined;
  if (!day) return Number.NaN;
  const [matched, year, month, date] = day;
  // Two-digit years turn over at 69, as in POSIX.
  const fullYear = year.length === 2 ? Number(year) + (Number(year) < 69 ? 2000 : 1900) : Number(year);
  const midnight = new Date(0);
  midnight.setUTCFullYear(fullYear, month - 1, Number(date));
  if (midnight.getUTCMonth() !== month - 1) return Number.NaN;
  if (matched.length === text.length) return midnight.getTime();
  const time = TIME_AND_ZONE.exec(text.slice(matched.length));
  if (!time) return Number.NaN;
  const offset = time[2] ? Number(`${time[2]}1`) * (Number(time[3]) + Number(time[4] ?? 0) / 60) : 0;
  return midnight.getTime() + Math.round((clockHours(time[1]) - offset) * HOUR);
}

function splitDay(text: string, order: DateOrder): [matched: string, year: string, month: number, day: string] | null {
  let match = YEAR_FIRST.exec(text);
  if (match) return [match[0], match[1], Number(match[3]), match[4]];
  match = YEAR_LAST.exec(text);
  if (match) {
    const [day, month] = order === 'day-first' ? [match[1], match[3]] : [match[3], match[1]];
    return [match[0], match[4], Number(month), day];
  }
  match = DAY_NAME.exec(text);
  if (match) return [match[0], match[3], monthNumber(match[2]), match[1]];
  match = NAME_DAY.exec(text);
  if (match) return [match[0], match[3], monthNumber(match[1]), match[2]];
  match = YEAR_MONTH.exec(text);
  return match && [match[0], match[1], Number(match[2]), '1'];
}

const monthNumber = (name: string) => MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;

/** The orders under which this is a date. */
export const possibleOrders = (text: string): DateOrder[] =>
  (['day-first', 'month-first'] as const).filter((order) => !Number.isNaN(dateValue(text, order)));
