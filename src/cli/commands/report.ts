import { basename } from 'node:path';
import type { Command } from 'commander';
import { badOption } from '../../data/wording.ts';
import { addPredictFlags, examples, type PredictFlags, splitFlags } from '../flags.ts';
import { checkOutput, isStandardOutput, tell, warn, writeOutput } from '../output.ts';
import { withProgress } from '../progress.ts';

export function addReport(program: Command): void {
  const command = program
    .command('report')
    .summary('draw a model and its errors, as one HTML file')
    .description('Draw a model and its errors on a table that holds the target, as one HTML file.')
    .argument('<model>', 'a file that `rbfit fit -o` saved')
    .argument('<data...>', 'files, or - for standard input')
    .option('-o, --output <file>', 'write here, not to standard output');
  addPredictFlags(command)
    .addHelpText('after', examples('rbfit report model.json held-out.csv -o report.html'))
    .action(run);
}

async function run(modelPath: string, paths: string[], flags: PredictFlags & { output?: string }): Promise<void> {
  const { reading, quiet, rest } = splitFlags(flags);
  const { output, ...options } = rest;
  if (output === undefined && process.stdout.isTTY) throw badOption('The report is a web page. Add -o report.html.');
  checkOutput(output, [modelPath, ...paths]);
  if (output && /\.(pdf|png|svg|md|txt|csv|json|xlsx|docx)$/i.test(output)) {
    throw badOption(`The report is HTML, which the name ${output} would hide. Give -o a name that ends in .html.`);
  }
  const { readModel, readTable, watched } = await import('../inputs.ts');
  const { reportPage } = await import('../../report/page.ts');
  const model = await readModel(modelPath);
  const table = readTable(paths, reading);
  // A report is passed around, so it names no folder.
  const source = paths.length > 1 ? `${paths.length} files` : paths[0] === '-' ? 'standard input' : basename(paths[0]);
  const page = await withProgress(!quiet, (show) =>
    reportPage(model, watched(table, 'reading', show), source, options),
  );
  await writeOutput(output, [page]);
  if (quiet) return;
  warn(table.notes);
  if (!isStandardOutput(output)) tell(`Saved the report as ${output}.`);
}
