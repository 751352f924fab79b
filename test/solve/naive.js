// Dense textbook solutions, written apart from the source.
import { flip, NAIVE_KERNELS, product, range, sum } from '../support/oracles.js';

/** Gauss-Jordan elimination with partial pivoting, for one right-hand side. */
export function solve(matrix, side) {
  const rows = matrix.map((row, i) => [...row, side[i]]);
  for (const k of rows.keys()) {
    const pivot = range(rows.length - k).reduce(
      (a, i) => (Math.abs(rows[k + i][k]) > Math.abs(rows[a][k]) ? k + i : a),
      k,
    );
    [rows[k], rows[pivot]] = [rows[pivot], rows[k]];
    for (const [i, row] of rows.entries()) {
      if (i !== k) rows[i] = row.map((v, j) => v - (row[k] / rows[k][k]) * rows[k][j]);
    }
  }
  return rows.map((row, i) => row.at(-1) / row[i]);
}

export const inner = (a, b) => sum(Array.from(a, (v, j) => v * b[j]));

export const kernelValues = (points, centers, kernel, width = 1) =>
  points.map((p) => centers.map((c) => NAIVE_KERNELS[kernel](Math.hypot(...p.map((v, j) => v - c[j])) / width, 1)));

/** Minimizes Σ weight · (y − design · b)² + bᵀ penalty b, subject to constraints · b = 0. */
export function penalizedFit(design, y, weights, penalty, constraints = []) {
  const weighted = flip(design.map((row, i) => row.map((v) => v * weights[i])));
  const normal = product(weighted, design).map((row, a) => row.map((v, b) => v + penalty(a, b)));
  const bordered = [
    ...normal.map((row, a) => [...row, ...constraints.map((constraint) => constraint[a])]),
    ...constraints.map((constraint) => [...constraint, ...constraints.map(() => 0)]),
  ];
  return solve(bordered, [...weighted.map((row) => inner(row, y)), ...constraints.map(() => 0)]).slice(
    0,
    normal.length,
  );
}

export const omit = (values, index) => values.filter((_, i) => i !== index);

/** A smooth surface over two columns. */
export const hill = ([a, b]) => Math.sin(3 * a) * Math.cos(2 * b) + a / 2;
