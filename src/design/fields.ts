import { cellsToColumn } from '../data/cells.ts';
import { isList, toMatrix } from '../data/matrix-input.ts';
import type { Column } from '../data/table.ts';
import { arrayRow, badData, badOption, show } from '../data/wording.ts';
import { transpose } from '../support/matrix.ts';
import { type Field, type Layout, RecordReader, type Records } from './records.ts';

/** A column's name, one number for all rows, or one for each. */
export type Amount = string | number | ArrayLike<number>;

export function amountField(name: string, amount: Amount | undefined): Field | undefined {
  if (amount === undefined) return undefined;
  if (typeof amount === 'string') return { name: amount };
  if (typeof amount === 'number') return { name, given: amount };
  if (!isList(amount)) throw badOption(`${name} must be an array or a column's name, but it is ${show(amount)}.`);
  return { name, given: { type: 'number', values: toMatrix(amount, name, 1).data } };
}

export function groupsField(groups: string | ArrayLike<unknown> | undefined): Field | undefined {
  if (groups === undefined) return undefined;
  if (typeof groups === 'string') return { name: groups, type: 'text' };
  if (!isList(groups)) throw badOption(`groups must be an array or a column's name, but it is ${show(groups)}.`);
  return { name: 'groups', given: cellsToColumn(groups, 'groups', true) };
}

/** The columns of a `y` that is given beside the features: numbers, a matrix, or labels. */
export function givenTargets(y: unknown, name = 'y'): Field[] {
  if (isList(y) && (typeof y[0] === 'string' || typeof y[0] === 'boolean'))
    return [{ name, given: labelColumn(y, name) }];
  const matrix = toMatrix(y, name);
  if (matrix.columns === 1) return [{ name, given: { type: 'number', values: matrix.data } }];
  const { data, rows, columns } = transpose(matrix);
  return Array.from({ length: rows }, (_, k) => ({
    name: `${name}${k + 1}`,
    given: { type: 'number', values: data.subarray(k * columns, (k + 1) * columns) },
  }));
}

function labelColumn(y: readonly unknown[], name: string): Column {
  const type = typeof y[0];
  for (let i = 0; i < y.length; i++) {
    if (typeof y[i] === type && String(y[i]).trim() !== '') continue;
    throw badData(
      `${name} has ${show(y[i])} in ${arrayRow(i)}. Every row needs a label, of the same type as the first.`,
    );
  }
  return cellsToColumn(y, name, type === 'string');
}

/** The values that go with the rows of a matrix, which has no columns to name. */
export function readBesideMatrix(layout: Omit<Layout, 'features'>, rows: number): Records {
  for (const role of ['weights', 'offset', 'exposure', 'groups'] as const) {
    const field = layout[role];
    if (!field || field.given !== undefined) continue;
    throw badOption(`${role} names the column ${show(field.name)}, but a matrix has no names. Pass an array.`);
  }
  return new RecordReader({ ...layout, features: [] }, []).readAll({ rows, columns: [], locate: arrayRow });
}
