import type { Command } from 'commander';
import type { Rule } from '../../design/rules.ts';
import { examples } from '../flags.ts';
import { print } from '../output.ts';

export function addInspect(program: Command): void {
  program
    .command('inspect')
    .summary('describe a saved model')
    .description('Describe a saved model, and list the columns that it needs.')
    .argument('<model>', 'a file that `rbfit fit -o` saved')
    .option('--json', 'print the summary as JSON')
    .addHelpText('after', examples('rbfit inspect model.json'))
    .action(run);
}

async function run(path: string, { json }: { json?: boolean }): Promise<void> {
  const { readModel } = await import('../inputs.ts');
  const { showModel } = await import('../training.ts');
  const { aligned, figure } = await import('../../model/describe.ts');
  const { Model } = await import('../../model/model.ts');
  const model = await readModel(path);
  await showModel(model, { json });
  if (json) return;

  const { features, rules, offsetColumn, exposureColumn } = Model.partsOf(model).encoding;
  const needed = features.map((name, j) => [name, holds(rules?.[j])]);
  if (offsetColumn) needed.push([offsetColumn, 'the offset']);
  if (exposureColumn) needed.push([exposureColumn, 'the exposure']);
  if (needed.length > 0) await print(`\nColumns needed to predict\n${aligned(needed)}`);

  const { basis, standardErrors = [] } = model.summary;
  if (basis === 'rbf') return;
  const { coefficients, coefficientNames } = model;
  const error = (j: number) => (standardErrors[j] === undefined ? '' : `± ${figure(standardErrors[j])}`);
  await print(
    `\nCoefficients\n${aligned(coefficientNames.map((name, j) => [name, figure(coefficients[j]), error(j)]))}`,
  );
}

function holds(rule: Rule | undefined): string {
  if (rule?.type !== 'text') return rule?.type === 'boolean' ? 'true or false' : `a ${rule?.type ?? 'number'}`;
  const levels = rule.levels.filter(Boolean);
  return levels.length > 6 ? `one of ${levels.length} labels` : `one of ${levels.join(', ')}`;
}
