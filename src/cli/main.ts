#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { RbfitError } from '../support/errors.ts';
import { addEvaluate } from './commands/evaluate.ts';
import { addExport } from './commands/export.ts';
import { addFit } from './commands/fit.ts';
import { addInspect } from './commands/inspect.ts';
import { addInterpolate } from './commands/interpolate.ts';
import { addPredict } from './commands/predict.ts';
import { addReport } from './commands/report.ts';
import { addWorker } from './commands/worker.ts';
import { examples } from './flags.ts';
import { tell } from './output.ts';

const BAD_DATA = 1;
const BAD_USAGE = 2;

const program = new Command('rbfit')
  .description('Fit radial basis function models to tables, and predict with them.')
  .version(manifest.version)
  .showHelpAfterError('Add --help to see how it is used.')
  .exitOverride()
  .addHelpText(
    'after',
    examples(
      'rbfit fit houses.csv --target price -o model.json',
      'rbfit evaluate model.json held-out.csv',
      'rbfit predict model.json new.csv --keep id -o prices.csv',
      'rbfit fit --help',
    ),
  );

// Each command loads the library only when it runs, so that help and usage errors come at once.
for (const add of [addFit, addPredict, addEvaluate, addInterpolate, addInspect, addReport, addExport, addWorker])
  add(program);

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` has all that it wants.
  if (error.code === 'EPIPE') process.exit(0);
  tell(`error: Cannot write to standard output (${error.code}).`);
  process.exit(BAD_DATA);
});
// With nobody left to read the notes, the results still matter.
process.stderr.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
  else if (error instanceof RbfitError) {
    tell(`error: ${error.message.replace('set allowUnseen', 'pass --allow-unseen')}`);
    process.exitCode = error.code === 'invalid-option' ? BAD_USAGE : BAD_DATA;
    // An open pipe that is no longer read would keep the process waiting.
    process.stdin.destroy();
  } else throw error;
}
