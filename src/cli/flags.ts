import { type Command, InvalidArgumentError } from 'commander';
import type { ReadOptions } from '../data/files/options.ts';

export const isNumber = (text: string) => /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text.trim());

export function number(text: string): number {
  if (!isNumber(text)) throw new InvalidArgumentError('Give a number.');
  return Number(text);
}

/** One number, or a list of them. */
export function numbers(text: string): number | number[] {
  const parts = text.split(',');
  if (!parts.every(isNumber)) throw new InvalidArgumentError('Give a number, or several with commas between them.');
  return parts.length === 1 ? Number(text) : parts.map(Number);
}

export const numberList = (text: string) => [numbers(text)].flat();

/** For an option that takes either a name, which the library checks, or numbers. */
export const nameOrNumbers = (text: string) => (text.split(',').every(isNumber) ? numbers(text) : text);

/** For a flag that may be given more than once. */
export const repeated = (text: string, earlier: string[] = []) => [...earlier, text];

function sentinels(text: string, earlier: string[] = []): string[] {
  if (/^-?\d+,\d+$/.test(text)) {
    throw new InvalidArgumentError('Write one decimal number with a point, or give the flag once for each value.');
  }
  return [...earlier, ...text.split(',')];
}

export interface CommonFlags extends ReadOptions {
  threads?: number;
  backend?: 'cpu' | 'cuda';
  quiet?: boolean;
}

/** The flags of every command that reads a table. */
export function addCommonFlags(command: Command): Command {
  return command
    .optionsGroup('Reading files:')
    .option('--missing <values>', 'values that mean an empty cell, such as -200', sentinels)
    .option('--decimal <mark>', 'the decimal mark: . or ,')
    .option('--dates <order>', 'day-first or month-first')
    .option('--delimiter <character>', 'what separates cells: a character, tab or space')
    .option('--header', 'the first row holds names')
    .option('--no-header', 'the first row holds data')
    .option('--skip <lines>', 'lines to pass over at the top', number)
    .option('--sheet <name>', "a workbook's sheet, by name or position")
    .optionsGroup('Running:')
    .option('--threads <count>', 'cores to use (default: all)', number)
    .option('--backend <name>', 'cpu or cuda')
    .option('-q, --quiet', 'show no progress and no notes');
}

/** Sorts flags into those that say how to read, and the rest. */
export function splitFlags<Flags extends CommonFlags>(flags: Flags) {
  const { missing, decimal, dates, delimiter, header, skip, sheet, quiet = false, ...rest } = flags;
  return { reading: { missing, decimal, dates, delimiter, header, skip, sheet }, quiet, rest };
}

export const examples = (...lines: string[]) => `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;

export interface PredictFlags extends CommonFlags {
  offset?: string | number;
  exposure?: string | number;
  allowUnseen?: boolean;
}

/** The flags of the commands that apply a model to a table. */
export function addPredictFlags(command: Command): Command {
  const amount = (text: string) => (isNumber(text) ? Number(text) : text);
  return addCommonFlags(
    command
      .option('--allow-unseen', 'accept categories and empty cells that training did not have')
      .option('--exposure <column|number>', 'the exposure, if not in the column that the fit used', amount)
      .option('--offset <column|number>', 'the offset, if not in the column that the fit used', amount),
  );
}
