import { expect, test } from 'vitest';
import { selectForward } from '../../src/centers/forward.ts';
import { upload } from '../../src/engine/engine.ts';
import { withJob } from '../../src/engine/start.ts';
import { fit } from '../../src/index.ts';
import { draws, flip, product, range, rmse, sum, toMatrix } from '../support/oracles.js';

const dot = (a, b) => sum(a.map((value, i) => value * b[i]));

/** The least ridge objective on the given columns, by Gram-Schmidt on columns lengthened by the penalty. */
function objective(columns, targets, free, lambda) {
  const lengthen = (column, j) => [...column, ...columns.map((_, k) => (k === j && j >= free ? Math.sqrt(lambda) : 0))];
  const basis = [];
  const rest = (vector) => basis.reduce((v, unit) => v.map((value, i) => value - dot(v, unit) * unit[i]), vector);
  for (const column of columns.map(lengthen)) {
    const left = rest(column);
    basis.push(left.map((value) => value / Math.hypot(...left)));
  }
  return sum(targets.map((target) => Math.hypot(...rest(lengthen(target, -1))) ** 2));
}

test.each([0, 3])('each step takes the column that a refit of every candidate would, at λ = %d', async (lambda) => {
  const [free, candidates, count] = [2, 14, 8];
  const columns = draws(1).points(free + candidates + 2, 25);
  const chosen = [];
  for (const _ of range(count)) {
    const open = range(candidates).filter((j) => !chosen.includes(j));
    const costs = open.map((j) => {
      const taken = [...columns.slice(0, free), ...[...chosen, j].map((k) => columns[free + k])];
      return objective(taken, columns.slice(-2), free, lambda);
    });
    chosen.push(open[costs.indexOf(Math.min(...costs))]);
  }
  const gram = toMatrix(product(columns, flip(columns)));
  const selection = { free, candidates, count, lambda };
  expect(await withJob({}, (job) => selectForward(job, upload(job.engine, gram), selection))).toEqual(chosen);
});

const { points, normal, uniform } = draws(2);
const x = points(400, 2);
const newX = points(2000, 2);
const spikes = ([a, b]) =>
  sum(x.slice(0, 3).map(([u, v], k) => (k + 2) * Math.exp(-((Math.hypot(a - u, b - v) / 0.25) ** 2))));
const noisy = (row) => spikes(row) + 0.05 * normal();
const [y, newY] = [x.map(noisy), newX.map(noisy)];
const greedy = (count) => ({ method: 'greedy', count });
/** The spikes are round in these units, and would not be in a learned space. */
const scale = 'none';

test('beats k-means with few centers, all of them rows, and can be repeated', async () => {
  const model = await fit(x, y, { centers: greedy(10), scale });
  const error = rmse(model.predict(newX), newY);
  expect(error).toBeLessThan(rmse((await fit(x, y, { centers: 10, scale })).predict(newX), newY) / 2);
  expect(model.centers.rows).toBe(10);
  for (const center of model.summary.options.centers) expect(x).toContainEqual(center);
  expect((await fit(x, y, model.summary.options)).predict(newX)).toEqual(model.predict(newX));
});

test('takes few centers when few made the data, and keeps what was given', async () => {
  const given = { kernel: 'gaussian', scale, width: 0.25, lambda: 1e-3 };
  const model = await fit(x, y, { centers: greedy(), ...given });
  expect(model.centers.rows).toBeLessThan(13);
  expect(rmse(model.predict(newX), newY)).toBeLessThan(0.06);
  expect(model.summary.options).toMatchObject(given);
});

test('does not take chance fits to noise for skill', async () => {
  const model = await fit(x, x.map(normal), { centers: greedy(80), kernel: 'gaussian', width: 0.1, lambda: 0.1 });
  const error = rmse(model.predict(newX), newX.map(normal));
  expect(Math.abs(model.summary.expectedError?.model / error - 1)).toBeLessThan(0.12);
});

test('serves labels', async () => {
  const label = (row) => ['low', 'middle', 'high'][Math.min(2, Math.floor(spikes(row) + 0.6 + 0.2 * uniform()))];
  const [labels, truth] = [x.map(label), newX.map(label)];
  const misses = async (centers) =>
    (await fit(x, labels, { centers, scale })).classify(newX).filter((guess, i) => guess !== truth[i]).length;
  expect(await misses(greedy(8))).toBeLessThan(await misses(8));
});

test('takes every distinct point when asked for more, and says so', async () => {
  const model = await fit([0, 1, 2, 3, 0, 1, 2, 3], [1, 2, 0, 1, 1.1, 2.1, 0.1, 1.1], { centers: greedy(10) });
  expect(model.centers.data.toSorted()).toEqual(Float64Array.of(0, 1, 2, 3));
  expect(model.summary.warnings.join()).toMatch(/only 4 distinct/);
});
