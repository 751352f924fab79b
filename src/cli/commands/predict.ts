import type { Command } from 'commander';
import { checkCsvName } from '../csv.ts';
import { addPredictFlags, examples, number, type PredictFlags, repeated, splitFlags } from '../flags.ts';
import { checkOutput, isStandardOutput, warn, writeOutput } from '../output.ts';
import { withProgress } from '../progress.ts';

interface Flags extends PredictFlags {
  output?: string;
  keep?: string[];
  interval?: number;
  intervalKind?: 'prediction' | 'mean';
}

export function addPredict(program: Command): void {
  const command = program
    .command('predict')
    .summary('predict each row of a table')
    .description('Predict each row of a table, as CSV. The table may be larger than memory.')
    .argument('<model>', 'a file that `rbfit fit -o` saved')
    .argument('<data...>', 'files, or - for standard input')
    .option('-o, --output <file>', 'write here, not to standard output')
    .option('--keep <columns>', 'columns to copy to the output, or all', repeated)
    .option('--interval <level>', 'add the lower and upper ends of an interval, such as 0.95', number)
    .option('--interval-kind <name>', 'prediction, for a new observation (default), or mean');
  addPredictFlags(command)
    .addHelpText(
      'after',
      examples(
        'rbfit predict model.json new.csv',
        'rbfit predict model.json new.csv --keep id --interval 0.95 -o prices.csv',
      ),
    )
    .action(run);
}

async function run(modelPath: string, paths: string[], flags: Flags): Promise<void> {
  const { reading, quiet, rest } = splitFlags(flags);
  const { output, keep, interval: level, intervalKind: kind, ...options } = rest;
  const interval = level === undefined && kind === undefined ? undefined : { level, kind };
  checkOutput(output, [modelPath, ...paths]);
  checkCsvName(output);
  const { columnsIn, readModel, readTable } = await import('../inputs.ts');
  const { predictionCsv } = await import('../predictions.ts');
  const model = await readModel(modelPath);
  const table = readTable(paths, reading);
  const names = await table.columns();
  const kept = keep?.[0] === 'all' && !names.includes('all') ? names : columnsIn('--keep', keep, names);
  // A bar would be mixed up with rows that go to the same terminal.
  const showsBar = !quiet && !(isStandardOutput(output) && process.stdout.isTTY);
  await withProgress(showsBar, (show) =>
    writeOutput(output, predictionCsv(model, table, { kept: kept ?? [], interval }, options, show)),
  );
  if (!quiet) warn(table.notes);
}
