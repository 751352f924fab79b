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
