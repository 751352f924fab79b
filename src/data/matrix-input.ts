import type { Matrix } from '../support/matrix.ts';
import { badData, counted, show } from './wording.ts';

export interface FlatMatrix {
  data: ArrayLike<number>;
  rows: number;
  columns: number;
}

/** An array of rows, row-major values with their shape, or a flat array, which is one column. */
export type MatrixInput = readonly ArrayLike<number>[] | FlatMatrix | ArrayLike<number>;

/** An array or a typed array. */
export function isList(value: unknown): value is readonly unknown[] {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);
}

export function isFlatMatrix(input: unknown): input is FlatMatrix {
  const { data, rows, columns } = (input ?? {}) as Partial<FlatMatrix>;
  return data !== undefined && (typeof rows === 'number' || typeof columns === 'number');
}

/**
 * Checks that `input` holds finite numbers, in `columns` columns if that is given. The result shares the memory of a
 * Float64Array.
 */
export function toMatrix(input: unknown, name: string, columns?: number): Matrix {
  if (isList(input)) {
    return input.length > 0 && isList(input[0]) ? fromRows(input, name, columns) : fromList(input, name, columns);
  }
  if (isFlatMatrix(input)) return fromFlat(input, name, columns);
  throw badData(`${name} must be an array of rows, a flat array or { data, rows, columns }, but it is ${show(input)}.`);
}

function fromRows(input: ArrayLike<unknown>, name: string, wanted?: number): Matrix {
  const rows = input.length;
  const columns = (input[0] as ArrayLike<unknown>).length;
  checkWidth(name, columns, wanted);
  const data = new Float64Array(rows * columns);
  for (let i = 0, at = 0; i < rows; i++) {
    const row = input[i];
    if (!isList(row) || row.length !== columns) {
      const found = isList(row) ? `has ${counted(row.length, 'value')}` : `is ${show(row)}`;
      throw badData(
        `${name} ${found} in row ${i + 1} (${name}[${i}]), but every row needs ${columns}, as the first has.`,
      );
    }
    for (let j = 0; j < columns; j++) {
      const value = row[j];
      if (!Number.isFinite(value)) throw notFinite(value, name, i, j);
      data[at++] = value as number;
    }
  }
  return { data, rows, columns };
}

function fromList(input: ArrayLike<unknown>, name: string, columns = 1): Matrix {
  if (columns > 1 && input.length > 0 && input.length !== columns) {
    throw badData(
      `${name} is a flat array of ${counted(input.length, 'value')}, but a row has ${columns} columns. ` +
        'For several rows, pass an array of rows or { data, rows, columns }.',
    );
  }
  return { data: finiteValues(input, name, columns), rows: input.length / columns, columns };
}

function fromFlat({ data, rows, columns }: FlatMatrix, name: string, wanted?: number): Matrix {
  if (!isList(data) || !Number.isInteger(rows) || !Number.isInteger(columns) || rows < 0 || columns < 0) {
    throw badData(`${name} needs an array as its data, and whole numbers as its rows and columns.`);
  }
  if (data.length !== rows * columns) {
    throw badData(
      `${name} has ${counted(data.length, 'value')}, but ${rows} rows × ${columns} columns need ${rows * columns}.`,
    );
  }
  checkWidth(name, columns, wanted);
  return { data: finiteValues(data, name, columns), rows, columns };
}

function checkWidth(name: string, columns: number, wanted?: number): void {
  if (wanted !== undefined && columns !== wanted) {
    throw badData(`${name} has ${counted(columns, 'column')}, but needs ${wanted}.`);
  }
  if (columns === 0) throw badData(`${name} has no columns. Give each row at least one value.`);
}

function finiteValues(values: ArrayLike<unknown>, name: string, columns: number): Float64Array {
  for (let i = 0; i < values.length; i++) {
    if (!Number.isFinite(values[i])) throw notFinite(values[i], name, Math.floor(i / columns), i % columns);
  }
  return values instanceof Float64Array ? values : new Float64Array(values as ArrayLike<number>);
}

function notFinite(value: unknown, name: string, row: number, column: number): Error {
  return badData(
    `${name} has ${show(value)} in row ${row + 1}, column ${column + 1} (index [${row}][${column}]). ` +
      'A matrix holds only finite numbers: correct it, or pass a table, which may have text and empty cells.',
  );
}
