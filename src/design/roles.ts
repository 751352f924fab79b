import { badData, counted } from '../data/wording.ts';
import { RbfitError } from '../support/errors.ts';
import { amountField, groupsField } from './fields.ts';
import type { Roles } from './inputs.ts';
import type { Layout } from './records.ts';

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
