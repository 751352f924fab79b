import { matchColumn, noSuchColumn } from '../data/names.ts';
import { badData, badOption, counted, show, showList } from '../data/wording.ts';
import { RbfitError } from '../support/errors.ts';
import { amountField, givenTargets, groupsField } from './fields.ts';
import type { Roles } from './inputs.ts';
import { isClassFamily } from './labels.ts';
import type { Field, Layout } from './records.ts';

export const MAX_COLUMNS = 10_000;

export function checkColumnCount(count: number): void {
  if (count <= MAX_COLUMNS) return;
  throw new RbfitError(
    'too-large',
    `The model would have ${count} columns, and the limit is ${MAX_COLUMNS}. Choose fewer, in a table with features.`,
  );
}

export function roleFields(roles: Roles): Pick<Layout, 'weights' | 'offset' | 'exposure' | 'groups'> {
  return {
    weights: amountField('weights', roles.weights),
    offset: amountField('offset', roles.offset),
    exposure: amountField('exposure', roles.exposure),
    groups: groupsField(roles.groups),
  };
}

/** Says what each of a table's columns is for. Every name is spelled as the table spells it. */
export function tableLayout(names: readonly string[], y: unknown, roles: Roles): Layout {
  const find = (option: string, name: string) => {
    const found = matchColumn(name, names);
    if (found === undefined) throw badOption(`${option}: ${noSuchColumn(name, names)}`);
    return found;
  };
  const findAll = (option: string, list: string | readonly string[] = []) => {
    const found = [list].flat();
    checkColumnCount(found.length);
    return [...new Set(found.map((name) => find(option, name)))];
  };
  const categorical = new Set(findAll('categorical', roles.categorical));
  const targetNames = findAll('target', roles.target);
  if (y !== undefined && targetNames.length > 0) throw badOption('Both y and target are given. Leave one of them out.');
  if (y === undefined && targetNames.length === 0) {
    throw badOption(`target is missing. Name the column to predict, one of ${showList(names)}.`);
  }

  const others = roleFields(roles);
  const taken = new Set(targetNames);
  for (const [role, field] of Object.entries(others)) {
    if (!field || field.given !== undefined) continue;
    field.name = find(role, field.name);
    if (targetNames.includes(field.name))
      throw badOption(`${role} names the target, ${show(field.name)}. Name another column.`);
    taken.add(field.name);
  }

  const features = roles.features ? findAll('features', roles.features) : names.filter((name) => !taken.has(name));
  checkColumnCount(features.length);
  const leak = features.find((name) => targetNames.includes(name));
  if (leak !== undefined) throw badOption(`features lists the target, ${show(leak)}. Take it off the list.`);
  const repeated = features.find((name, j) => features.indexOf(name) !== j);
  if (repeated !== undefined) throw badData(`Two columns are named ${show(repeated)}. Rename one of them.`);
  // A column is read once, so reading the groups as text would turn a numeric feature into a category.
  if (others.groups && features.includes(others.groups.name)) others.groups.type = undefined;

  const needsNumbers = !isClassFamily(roles) && (roles.family !== undefined || roles.exposure !== undefined);
  const field = (name: string, type?: Field['type']): Field => ({ name, type: categorical.has(name) ? 'text' : type });
  const targets =
    y === undefined ? targetNames.map((name) => field(name, needsNumbers ? 'number' : undefined)) : givenTargets(y);
  return {
    features: features.map((name) => ({ ...field(name), listsNumbers: soundsLikeIdentifier(name) })),
    targets: targets.map((target) => ({ ...target, listsNumbers: isClassFamily(roles) })),
    ...others,
    usableOnly: true,
  };
}

/** Such as `id`, `customer_id`, `PassengerId`, and the names that pandas and R give to row numbers. */
function soundsLikeIdentifier(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean);
  return (
    words.includes('id') || /^(|index|idx|key|no|row ?(id|names?|number|num|no)?|unnamed \d+)$/.test(words.join(' '))
  );
}

/** What an encoding records of everything but the features. */
export function describeRoles(layout: Omit<Layout, 'features'>) {
  const columns: { offsetColumn?: string; exposureColumn?: string; weightsColumn?: string } = {};
  for (const role of ['offset', 'exposure', 'weights'] as const) {
    const field = layout[role];
    if (field && field.given === undefined) columns[`${role}Column`] = field.name;
  }
  return {
    targets: layout.targets.map((target) => target.name),
    needsOffset: layout.offset !== undefined,
    needsExposure: layout.exposure !== undefined,
    ...columns,
  };
}

export interface RowCounts {
  /** Those that remain. */
  rows: number;
  untargeted: number;
  weightless: number;
}

/** The warnings about rows that were left out. Throws if none remains. */
export function leftOutRows({ rows, untargeted, weightless }: RowCounts): string[] {
  const causes: string[] = [];
  if (untargeted > 0) causes.push(`${counted(untargeted, 'row')} with no target`);
  if (weightless > 0) causes.push(`${counted(weightless, 'row')} with a weight of 0`);
  if (rows > 0) return causes.map((cause) => `Left out ${cause}.`);
  throw badData(
    `The data has ${causes.length > 0 ? `only ${causes.join(' and ')}` : 'no rows'}. A fit needs at least one usable row.`,
  );
}
