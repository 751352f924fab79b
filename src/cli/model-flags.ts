import { type Command, InvalidArgumentError } from 'commander';
import { KERNEL_NAMES } from '../formulas/kernels.ts';
import { isNumber, nameOrNumbers, number, numbers, repeated } from './flags.ts';

export interface ColumnFlags {
  target?: string[];
  features?: string[];
  exclude?: string[];
  categorical?: string[];
}

function periods(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const pairs = text.split(',').map((pair) => /^(.+)=(.+)$/.exec(pair) ?? []);
  if (!pairs.every(([, , period = '']) => isNumber(period))) throw new InvalidArgumentError('Write it like hour=24.');
  return { ...earlier, ...Object.fromEntries(pairs.map(([, name, period]) => [name, Number(period)])) };
}

export function addColumnFlags(command: Command): Command {
  return command
    .optionsGroup('Columns (lists take commas):')
    .option('-t, --target <columns>', 'what to predict (required)', repeated)
    .option('--features <columns>', 'what to predict from (default: all the others)', repeated)
    .option('--exclude <columns>', 'columns to leave out', repeated)
    .option('--categorical <columns>', 'columns of labels that look like numbers', repeated);
}

/** The flags that `fit` and `interpolate` share. */
export function addGeometryFlags(command: Command, heading: string, scales: string): Command {
  return command
    .optionsGroup(heading)
    .option('--kernel <name>', KERNEL_NAMES.join(', '))
    .option('--width <numbers>', "the kernel's width, or candidates", numbers)
    .option('--alpha <number>', 'the α of the multiquadrics and cauchy', number)
    .option('--distance <name>', 'euclidean, manhattan, or sphere for longitude and latitude')
    .option('--scale <name|numbers>', `${scales}, or a divisor for each column`, nameOrNumbers)
    .option('--periodic <column=period>', 'a column that wraps around, such as hour=24', periods)
    .option('--degree <number>', 'the degree of the polynomial part', number)
    .option('--seed <number>', 'the seed of every random choice', number);
}
