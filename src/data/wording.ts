import { RbfitError } from '../support/errors.ts';

const LONGEST_QUOTE = 60;
const LONGEST_LIST = 12;

export const badData = (message: string) => new RbfitError('invalid-data', message);
export const badOption = (message: string) => new RbfitError('invalid-option', message);

/** A caller's value, short enough for a message. */
export function show(value: unknown): string {
  if (typeof value === 'string') {
    return JSON.stringify(value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}…` : value);
  }
  if (Array.isArray(value)) return 'an array';
  if (value instanceof Date) return 'a date';
  if (typeof value === 'function') return 'a function';
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}

export function showList(values: readonly unknown[]): string {
  const shown = values.slice(0, LONGEST_LIST).map(show).join(', ');
  return values.length > LONGEST_LIST ? `${shown} and ${values.length - LONGEST_LIST} more` : shown;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** People count rows from 1 and programs from 0, so a row of an array is named both ways. */
export function arrayRow(index: number): string {
  return `row ${index + 1} (index ${index})`;
}
