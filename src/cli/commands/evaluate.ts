import type { Command } from 'commander';
import { counted } from '../../data/wording.ts';
import { addPredictFlags, examples, type PredictFlags, splitFlags } from '../flags.ts';
import { print, printJson, warn } from '../output.ts';
import { withProgress } from '../progress.ts';

export function addEvaluate(program: Command): void {
  const command = program
    .command('evaluate')
    .summary("measure a model's error on a table")
    .description("Measure a model's error on a table that holds the target.")
    .argument('<model>', 'a file that `rbfit fit -o` saved')
    .argument('<data...>', 'files, or - for standard input')
    .option('--json', 'print the figures as JSON');
  addPredictFlags(command).addHelpText('after', examples('rbfit evaluate model.json held-out.csv')).action(run);
}

async function run(modelPath: string, paths: string[], flags: PredictFlags & { json?: boolean }): Promise<void> {
  const { reading, quiet, rest } = splitFlags(flags);
  const { json, ...options } = rest;
  const { readModel, readTable, watched } = await import('../inputs.ts');
  const { evaluate } = await import('../../model/evaluate.ts');
  const { aligned, figure, METRIC_NAMES } = await import('../../model/describe.ts');
  const model = await readModel(modelPath);
  const table = readTable(paths, reading);
  const result = await withProgress(!quiet, (show) => evaluate(model, watched(table, 'evaluating', show), options));
  const leftOut = result.leftOut > 0 ? [`Left out ${counted(result.leftOut, 'row')} with no target or no weight.`] : [];
  if (!quiet) warn([...table.notes, ...leftOut]);
  if (json) return printJson(result);

  const { expectedError } = model.summary;
  const names = { ...METRIC_NAMES, mae: 'MAE', r2: 'R²', accuracy: 'accuracy' };
  const rows = (['rmse', 'mae', 'r2', 'logLoss', 'accuracy', 'meanDeviance'] as const).flatMap((metric) => {
    const value = result[metric];
    const expected = expectedError?.metric === metric ? `(the fit expected ${figure(expectedError.model)})` : '';
    return value === undefined ? [] : [[names[metric], figure(value), expected]];
  });
  await print(`Predicting ${model.targets.join(', ')} in ${counted(result.rows, 'row')}\n${aligned(rows)}`);
}
