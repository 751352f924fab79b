// Many copies of a few rows take the coarse route. The few rows, with as much weight, take the exact one.
import { expect, test } from 'vitest';
import { fit } from '../../src/index.ts';
import { draws, expectClose, range } from '../support/oracles.js';
import { hill } from './naive.js';

const [FEW, COPIES] = [3000, 7];
const { points, normal, uniform, poisson } = draws(29);
const x = points(FEW, 4);
const y = x.map((point) => hill(point) + point[2] * point[3] + 0.3 * normal());
const query = points(50, 4);
const centers = points(220, 4);
const given = { kernel: 'gaussian', scale: 'none', width: 0.8, lambda: 1e-3, centers };
const copied = (values) => range(FEW * COPIES).map((i) => values[i % FEW]);

test.each([
  ['a Gaussian', {}],
  ['a narrow kernel', { width: 0.05 }],
  ['a wide kernel', { width: 3 }],
  ['a kernel too wide for coarse products', { width: 3, lambda: 1e-6 }],
  ['an unbounded kernel', { kernel: 'thin-plate', degree: 1 }],
  ['the kernel penalty', { kernel: 'matern32', penalty: 'kernel' }],
  ['uneven weights', { weights: x.map(() => Math.exp(12 * uniform())) }],
  ['a repeated center', { centers: [centers[1], ...centers.slice(1)], lambda: 1e-4 }],
  ['collinear terms', { x: x.map(([a, b, c]) => [a, b, c, a + 2 * b]), degree: 1 }],
  ['counts', { family: 'poisson', y: x.map((point) => poisson(Math.exp(hill(point)))) }],
  ['rare events', { family: 'binomial', lambda: 0.1, y: x.map((_, i) => +(i < 2)) }],
  ['three labels', { family: 'multinomial', centers: centers.slice(0, 60), y: y.map((v) => (v > 0.5) + (v > 0)) }],
])('many rows reach the float64 minimum: %s', async (_, { x: rows = x, y: targets = y, weights, ...more }) => {
  const options = { ...given, ...more };
  const large = await fit(copied(rows), copied(targets), { ...options, weights: weights && copied(weights) });
  const small = await fit(rows, targets, { ...options, weights: rows.map((_, i) => COPIES * (weights?.[i] ?? 1)) });
  expect(large.summary.converged).toBe(true);
  expectClose(large.coefficients, small.coefficients, 3e-8);
  expectClose(large.predict(query), small.predict(query), 1e-8);
  expectClose([large.summary.deviance], [small.summary.deviance], 1e-9);
  expectClose([large.summary.effectiveDof], [small.summary.effectiveDof], 2e-3);
});

test('the coarse route gives the same bits on any number of threads', async () => {
  const [one, three] = await Promise.all([1, 3].map((threads) => fit(copied(x), copied(y), { ...given, threads })));
  expect(JSON.stringify(three) === JSON.stringify(one)).toBe(true);
});
