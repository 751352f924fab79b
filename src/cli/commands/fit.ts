import { type Command, InvalidArgumentError } from 'commander';
import { badOption } from '../../data/wording.ts';
import { FAMILY_NAMES } from '../../formulas/families.ts';
import { LINK_NAMES } from '../../formulas/links.ts';
import type { FitOptions } from '../../model/options.ts';
import {
  addCommonFlags,
  type CommonFlags,
  examples,
  isNumber,
  number,
  numberList,
  numbers,
  splitFlags,
} from '../flags.ts';
import { addColumnFlags, addGeometryFlags, type ColumnFlags } from '../model-flags.ts';
import { checkOutput } from '../output.ts';
import { withProgress } from '../progress.ts';

/** A flag's value that names a file. */
class Path {
  readonly path: string;
  constructor(path: string) {
    this.path = path;
  }
}

interface FitFlags extends CommonFlags, ColumnFlags, Omit<FitOptions, keyof ColumnFlags | 'centers' | 'validation'> {
  output?: string;
  json?: boolean;
  intervals: boolean;
  redis?: string;
  centers?: FitOptions['centers'] | Path;
  validation?: number | Path;
}

function centers(text: string): FitFlags['centers'] {
  if (isNumber(text)) return Number(text);
  if (text === 'all') return text;
  const [, method, count] = /^(kmeans|random|greedy)(?::(\d+))?$/.exec(text) ?? [];
  if (method) return { method: method as 'kmeans', count: count ? Number(count) : undefined };
  if (/[./\\]/.test(text)) return new Path(text);
  throw new InvalidArgumentError('Give a count, all, kmeans:200, random:200, greedy:200, or a file of centers.');
}

const validation = (text: string) => (isNumber(text) ? Number(text) : new Path(text));

export function addFit(program: Command): void {
  const command = program
    .command('fit')
    .summary('fit a model to a table')
    .description('Fit a model to a table. The kernel, centers, scaling and penalty are chosen from the data.')
    .argument('<data...>', 'CSV, TSV, JSON, Parquet or xlsx files, or - for standard input')
    .option('-o, --output <file>', 'save the model here')
    .option('--no-intervals', 'save a smaller model, which cannot give intervals')
    .option('--json', 'print the summary as JSON');
  addColumnFlags(command)
    .option('--weights <column>', "each row's weight")
    .option('--exposure <column>', 'the time or size over which each count was made')
    .option('--offset <column>', 'a known part of the linear predictor')
    .option('--groups <column>', 'marks related rows, which are held out together');
  addGeometryFlags(
    command,
    'Model (what you leave out is chosen from the data):',
    'learned, standard, mahalanobis, none',
  )
    .option('--centers <choice>', 'a count, all, kmeans:N, random:N, greedy:N, or a file', centers)
    .option('--refine', 'move the centers, and give each its own width')
    .option('--widths <numbers>', 'a width for each center in the file', numberList)
    .option('--lambda <numbers>', "the penalty's weight, or candidates", numbers)
    .option('--penalty <name>', 'ridge or kernel')
    .option('--basis <name>', 'rbf, linear or polynomial')
    .option('--intercept', 'include an intercept (default)')
    .option('--no-intercept', 'leave the intercept out')
    .option('--smooth', 'search only twice-differentiable kernels, with no steps')
    .option('--effort <name>', 'how long to search: fast, balanced or best')
    .option('--validation <fraction|file>', 'choose by held-out rows, not by leave-one-out', validation)
    .option('--tol <number>', 'singular values below this share of the largest count as zero', number)
    .optionsGroup('Counts, labels and positive amounts:')
    .option('--family <name>', FAMILY_NAMES.join(', '))
    .option('--link <name>', LINK_NAMES.join(', '))
    .option('--positive <label>', 'the label whose probability a binomial model predicts')
    .option('--power <number>', "the tweedie family's variance power", number)
    .option('--theta <number>', "the negative binomial's θ", number);
  addCommonFlags(command)
    .option('--redis <url>', 'let the workers on this Redis server read the files')
    .addHelpText(
      'after',
      examples(
        'rbfit fit houses.csv --target price -o model.json',
        'rbfit fit 2023.csv 2024.csv --target claims --exposure years -o model.json',
        'rbfit fit sensors.csv --target ozone --missing -200 --exclude station',
        'rbfit fit runs.parquet --target yield --kernel gaussian --centers 500',
      ),
    )
    .action(run);
}

async function run(paths: string[], flags: FitFlags): Promise<void> {
  const { reading, quiet, rest } = splitFlags(flags);
  const { output, json, intervals, redis, exclude: _, centers, validation, ...options } = rest;
  if (json && output === '-') throw badOption('--json and -o - both write to standard output. Leave one out.');
  checkOutput(output, [...paths, ...[centers, validation].flatMap((flag) => (flag instanceof Path ? flag.path : []))]);
  const { fit } = await import('../../model/fit.ts');
  const { readTable, readWhole } = await import('../inputs.ts');
  const { finishModel, openTraining } = await import('../training.ts');

  const model = await withProgress(!quiet, async (show) => {
    const training = await (redis === undefined
      ? openTraining(paths, reading, flags, show)
      : (await import('../cluster.ts')).openCluster(paths, { redis, read: reading }, flags, show));
    const { roles, onProgress } = training;
    const read = ({ path }: Path) => readWhole(readTable(path, reading), roles.categorical);
    const given = {
      ...options,
      ...roles,
      centers: centers instanceof Path ? await read(centers) : centers,
      validation: validation instanceof Path ? { x: await read(validation) } : validation,
      onProgress,
    };
    return 'table' in training ? fit(training.table, given) : training.fit(given);
  });
  await finishModel(model, { output, json, quiet, intervals });
}
