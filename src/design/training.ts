import { inMemory } from '../data/dataset.ts';
import { type MatrixInput, toMatrix } from '../data/matrix-input.ts';
import { isTable, type TableInput } from '../data/table-input.ts';
import { badData, badOption } from '../data/wording.ts';
import type { Job } from '../engine/job.ts';
import { pickRows } from '../support/matrix.ts';
import { withEffects } from './effects.ts';
import { encodeTargets } from './encode-cells.ts';
import { chooseFeatures } from './features.ts';
import { givenTargets, readBesideMatrix } from './fields.ts';
import type { Roles, Training } from './inputs.ts';
import { chooseLabels, isClassFamily } from './labels.ts';
import { LocalTable } from './local-table.ts';
import { checkColumnCount, describeRoles, leftOutRows, roleFields, tableLayout } from './roles.ts';
import { inputColumns } from './rules.ts';
import { addCells, emptyTally } from './tally.ts';
import { recipeFor, TrainingTable } from './training-table.ts';

export async function prepareTraining(
  x: MatrixInput | TableInput | TrainingTable,
  y: unknown,
  roles: Roles,
  job: Job,
): Promise<Training> {
  if (x instanceof TrainingTable) return prepareTable(x, y, roles, job);
  return isTable(x) ? prepareTable(new LocalTable(x), y, roles, job) : prepareMatrix(x, y, roles);
}

async function prepareTable(table: TrainingTable, y: unknown, roles: Roles, job: Job): Promise<Training> {
  try {
    const layout = tableLayout(await table.columns(job), y, roles);
    const survey = await table.survey(layout, job);
    const warnings = [...new Set(survey.notes), ...leftOutRows(survey)];
    const labels = chooseLabels(survey.targets, roles, warnings);
    const chosen = chooseFeatures(survey, roles.features !== undefined, warnings);
    const plain = { ...describeRoles(layout), ...labels };
    const recipe = await withEffects(recipeFor(chosen, plain), table, survey, roles, job);
    checkColumnCount(recipe.encoding.columns.length);
    const data = await table.encode(recipe, job);
    return { data, encoding: recipe.encoding, warnings, close: () => table.close() };
  } catch (error) {
    await table.close();
    throw error;
  }
}

function prepareMatrix(input: MatrixInput, y: unknown, roles: Roles): Training {
  const all = toMatrix(input, 'x');
  if (all.rows === 0) throw badData('The data has no rows. A fit needs at least one.');
  for (const option of ['target', 'features', 'categorical'] as const) {
    if (roles[option] === undefined) continue;
    throw badOption(`${option} names columns, but a matrix has no names. Pass a table, or leave ${option} out.`);
  }
  if (y === undefined) throw badData('y is missing. Call fit(x, y), or fit(table, { target }).');
  checkColumnCount(all.columns);

  const layout = { targets: givenTargets(y), ...roleFields(roles), usableOnly: true };
  const records = readBesideMatrix(layout, all.rows);
  const warnings = leftOutRows({ rows: records.rows, untargeted: 0, weightless: all.rows - records.rows });
  const targets = layout.targets.map(({ name }, k) => {
    const tally = emptyTally(name, isClassFamily(roles));
    addCells(tally, records.targets[k]);
    return tally;
  });
  const features = Array.from({ length: all.columns }, (_, j) => `x${j + 1}`);
  const encoding = {
    columns: inputColumns(features),
    features,
    ...describeRoles(layout),
    ...chooseLabels(targets, roles, warnings),
  };
  const { selection, weights, offset, groups } = records;
  const x = selection ? pickRows(all, selection.kept) : all;
  const data = inMemory({ x, y: encodeTargets(encoding, records), weights, offset, groups });
  return { data, encoding, warnings, close: async () => {} };
}
