import { NAIVE_KERNELS, range, sum } from '../support/oracles.js';

export const wave = ([u, v = 0, w = 0]) => Math.sin(2 * u + w) * Math.cos(1.5 * v) + 0.3 * v;

export const worst = (a, b) => Array.from(a).reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0);

function gaussJordan(rows) {
  for (const j of range(rows.length)) {
    const pivot = range(rows.length)
      .slice(j)
      .reduce((a, b) => (Math.abs(rows[b][j]) > Math.abs(rows[a][j]) ? b : a));
    [rows[j], rows[pivot]] = [rows[pivot], rows[j].slice()];
    for (const [i, row] of rows.entries()) {
      if (i !== j) rows[i] = row.map((value, k) => value - (row[j] / rows[j][j]) * rows[j][k]);
    }
  }
  return rows.map((row, i) => row.at(-1) / row[i]);
}

/** The contract's system, solved as it is written, for degrees up to 1. */
export function naiveInterpolant(x, y, { kernel = 'thin-plate', width = 1, smoothing = 0, degree = 1, distance }) {
  const sign = ['linear', 'multiquadric', 'quintic'].includes(kernel) ? -1 : 1;
  const norm = (gaps) => (distance === 'manhattan' ? sum(gaps.map(Math.abs)) : Math.hypot(...gaps));
  const terms = (p) => [[], [1], [1, ...p]][degree + 1];
  const row = (p) => [
    ...x.map((c) => sign * NAIVE_KERNELS[kernel](norm(p.map((v, j) => v - c[j])) / width, 1)),
    ...terms(p),
  ];
  const top = x.map((p, i) => [...row(p).map((value, j) => value + (i === j ? smoothing : 0)), y[i]]);
  const bottom = terms(x[0]).map((_, t, all) => [...x.map((p) => terms(p)[t]), ...all.map(() => 0), 0]);
  const solution = gaussJordan([...top, ...bottom]);
  return (p) => sum(row(p).map((value, j) => value * solution[j]));
}

/** Central differences of a model's predictions, in the layout of `gradient`. */
export function differences(model, points, step = 1e-6) {
  return points.flatMap((point) => {
    const moved = (j, by) => model.predict([point.with(j, point[j] + by)]);
    return range(model.outputs).flatMap((k) =>
      point.map((_, j) => (moved(j, step)[k] - moved(j, -step)[k]) / (2 * step)),
    );
  });
}
