import type { Command } from 'commander';
import { badOption } from '../../data/wording.ts';
import { examples } from '../flags.ts';
import { checkOutput, isStandardOutput, writeOutput } from '../output.ts';

export function addExport(program: Command): void {
  program
    .command('export')
    .summary('write a saved model as ONNX')
    .description('Write a saved model as ONNX, to predict from other languages.')
    .argument('<model>', 'a file that `rbfit fit -o` saved')
    .requiredOption('-o, --output <file>', 'where to write it, or - for standard output')
    .addHelpText('after', examples('rbfit export model.json -o model.onnx'))
    .action(run);
}

async function run(path: string, { output }: { output: string }): Promise<void> {
  if (isStandardOutput(output) && process.stdout.isTTY) throw badOption('ONNX is not text. Give -o a file name.');
  checkOutput(output, [path]);
  const { readModel } = await import('../inputs.ts');
  const { toOnnx } = await import('../../export/onnx.ts');
  await writeOutput(output, [toOnnx(await readModel(path))]);
}
