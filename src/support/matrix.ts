/** Row-major numbers in ordinary memory. */
export interface Matrix {
  data: Float64Array;
  rows: number;
  columns: number;
}

export function zeros(rows: number, columns: number): Matrix {
  return { data: new Float64Array(rows * columns), rows, columns };
}

/** Rows `start` up to `end`, sharing memory with `matrix`. */
export function rowRange({ data, columns }: Matrix, start: number, end: number): Matrix {
  return { data: data.subarray(start * columns, end * columns), rows: end - start, columns };
}

export function pickRows({ data, columns }: Matrix, indices: ArrayLike<number>): Matrix {
  const picked = zeros(indices.length, columns);
  for (let i = 0; i < indices.length; i++) {
    for (let j = 0; j < columns; j++) picked.data[i * columns + j] = data[indices[i] * columns + j];
  }
  return picked;
}

export function transpose({ data, rows, columns }: Matrix): Matrix {
  const flipped = zeros(columns, rows);
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < columns; j++) flipped.data[j * rows + i] = data[i * columns + j];
  }
  return flipped;
}

export function columnOf({ data, rows, columns }: Matrix, column: number): Float64Array {
  const values = new Float64Array(rows);
  for (let i = 0; i < rows; i++) values[i] = data[i * columns + column];
  return values;
}

export function stackRows(top: Matrix, bottom: Matrix): Matrix {
  const both = zeros(top.rows + bottom.rows, top.columns);
  both.data.set(top.data);
  both.data.set(bottom.data, top.data.length);
  return both;
}

export function toArrays({ data, rows, columns }: Matrix): number[][] {
  const arrays: number[][] = [];
  for (let i = 0; i < rows; i++) {
    const row: number[] = [];
    for (let j = 0; j < columns; j++) row.push(data[i * columns + j]);
    arrays.push(row);
  }
  return arrays;
}

export function fromArrays(rows: readonly (readonly number[])[], columns = rows[0]?.length ?? 0): Matrix {
  return { data: Float64Array.from(rows.flat()), rows: rows.length, columns };
}

/** A copy of columns `start` up to `end`. */
export function pickColumns({ data, rows, columns }: Matrix, start: number, end: number): Matrix {
  const picked = zeros(rows, end - start);
  for (let i = 0; i < rows; i++) {
    for (let j = start; j < end; j++) picked.data[i * picked.columns + j - start] = data[i * columns + j];
  }
  return picked;
}

export function sideBySide(left: Matrix, right: Matrix): Matrix {
  const both = zeros(left.rows, left.columns + right.columns);
  for (let i = 0, at = 0; i < both.rows; i++) {
    for (let j = 0; j < left.columns; j++) both.data[at++] = left.data[i * left.columns + j];
    for (let j = 0; j < right.columns; j++) both.data[at++] = right.data[i * right.columns + j];
  }
  return both;
}
