// Naive formulas, written apart from the source.
import { expect } from 'vitest';
import { randomStream } from '../../src/support/random.ts';

export const NAIVE_KERNELS = {
  linear: (z) => z,
  cubic: (z) => z ** 3,
  'thin-plate': (z) => (z === 0 ? 0 : z * z * Math.log(z)),
  gaussian: (z) => Math.exp(-z * z),
  multiquadric: (z, a) => Math.hypot(z, a),
  'inverse-multiquadric': (z, a) => 1 / Math.hypot(z, a),
  cauchy: (z, a) => 1 / (z * z + a * a),
  quintic: (z) => z ** 5,
  matern12: (z) => Math.exp(-z),
  matern32: (z) => (1 + Math.sqrt(3) * z) * Math.exp(-Math.sqrt(3) * z),
  matern52: (z) => (1 + Math.sqrt(5) * z + (5 * z * z) / 3) * Math.exp(-Math.sqrt(5) * z),
  wendland: (z) => Math.max(0, 1 - z) ** 4 * (4 * z + 1),
};

export const range = (count) => Array.from({ length: count }, (_, i) => i);
export const sum = (values) => values.reduce((a, b) => a + b, 0);
export const rmse = (a, b) => Math.sqrt(sum(Array.from(a, (v, i) => (v - b[i]) ** 2)) / a.length);

export function draws(seed) {
  const uniform = randomStream(seed, 'test');
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const points = (rows, columns, draw = () => 2 * uniform() - 1) => range(rows).map(() => range(columns).map(draw));
  const poisson = (mean) => {
    let count = 0;
    for (let product = uniform(); product > Math.exp(-mean); product *= uniform()) count++;
    return count;
  };
  return { uniform, normal, points, poisson };
}

export const toMatrix = (rows) => ({
  data: Float64Array.from(rows.flat()),
  rows: rows.length,
  columns: rows[0].length,
});
export const flip = (a) => a[0].map((_, j) => a.map((row) => row[j]));
export const product = (a, b) => {
  const columns = flip(b);
  return a.map((row) => columns.map((column) => sum(row.map((v, k) => v * column[k]))));
};

/** Holds the largest error to a fraction of the largest expected value. NaN fails. */
export function expectClose(actual, expected, tolerance) {
  const want = Array.from(expected).flat();
  expect(actual.length).toBe(want.length);
  const size = want.reduce((most, v) => Math.max(most, Math.abs(v)), 0) || 1;
  expect(want.reduce((most, v, i) => Math.max(most, Math.abs(actual[i] - v)), 0) / size).toBeLessThanOrEqual(tolerance);
}
