import { type Matrix, zeros } from '../support/matrix.ts';

/** Weighted means, one row for each point, of what several patches give. */
export class Blend {
  readonly totals: Float64Array;
  readonly #sums: Matrix;

  constructor(points: number, columns: number) {
    this.totals = new Float64Array(points);
    this.#sums = zeros(points, columns);
  }

  /** `values` has one row for each of `rows`. */
  add(rows: Int32Array, weights: Float64Array, values: Float64Array): void {
    const { data, columns } = this.#sums;
    for (let i = 0; i < rows.length; i++) {
      if (weights[i] === 0) continue;
      this.totals[rows[i]] += weights[i];
      for (let k = 0; k < columns; k++) data[rows[i] * columns + k] += weights[i] * values[i * columns + k];
    }
  }

  finish(): Matrix {
    const { data, rows, columns } = this.#sums;
    for (let i = 0; i < rows; i++) for (let k = 0; k < columns; k++) data[i * columns + k] /= this.totals[i];
    return this.#sums;
  }
}
