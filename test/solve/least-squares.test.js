import { describe, expect, test } from 'vitest';
import { fit } from '../../src/index.ts';
import { draws, expectClose, flip, range, sum } from '../support/oracles.js';
import { hill, inner, kernelValues, omit, penalizedFit } from './naive.js';

const { points, normal, uniform } = draws(11);
const distinct = points(24, 2);
const x = [...distinct, ...distinct.slice(0, 4), distinct[0]];
const y = x.map((point) => hill(point) + 0.1 * normal());
const weights = x.map(() => 0.2 + 2 * uniform());
const query = points(5, 2);

const monomials = ([a, b], degree) => [1, a, b, a * a, a * b, b * b].slice(0, [0, 1, 3, 6][degree + 1]);

/** A function from rows to the naive fit's predictor. */
function naiveFit({ kernel, centers, degree, penalty, lambda, sign = 1 }) {
  const design = (rows) => kernelValues(rows, centers, kernel).map((row, i) => [...monomials(rows[i], degree), ...row]);
  const free = monomials([0, 0], degree).length;
  const gram = kernelValues(centers, centers, kernel);
  const entry = (a, b) => (penalty === 'kernel' ? sign * gram[a][b] : Number(a === b));
  const sides = penalty === 'kernel' && free ? flip(centers.map((center) => monomials(center, degree))) : [];
  const constraints = sides.map((side) => [...range(free).fill(0), ...side]);
  return (rows, targets, rowWeights) => {
    const cost = (a, b) => (a < free || b < free ? 0 : lambda * entry(a - free, b - free));
    const coefficients = penalizedFit(design(rows), targets, rowWeights, cost, constraints);
    return (at) => design(at).map((row) => inner(row, coefficients));
  };
}

describe.each([
  { kernel: 'gaussian', penalty: 'ridge', degree: 0, method: 'cholesky' },
  { kernel: 'cubic', penalty: 'ridge', degree: -1, method: 'cholesky' },
  { kernel: 'matern32', penalty: 'kernel', degree: -1, method: 'cholesky' },
  { kernel: 'multiquadric', penalty: 'kernel', degree: 0, sign: -1, method: 'cholesky' },
  { kernel: 'thin-plate', penalty: 'kernel', degree: 1, method: 'cholesky' },
  { kernel: 'matern12', penalty: 'kernel', degree: 0, method: 'dual' },
  { kernel: 'quintic', penalty: 'kernel', degree: 2, sign: -1, method: 'dual' },
])('$kernel, $penalty penalty, degree $degree, $method', ({ method, sign, ...shape }) => {
  const centers = method === 'dual' ? distinct : points(9, 2);
  const naive = naiveFit({ ...shape, sign, centers, lambda: 0.05 });
  const options = { ...shape, centers: method === 'dual' ? 'all' : centers, lambda: 0.05, width: 1, scale: 'none' };

  test('solves the weighted problem with repeated rows and an offset', async () => {
    const offset = x.map(normal);
    const shifted = y.map((value, i) => value + offset[i]);
    const model = await fit(x, shifted, { ...options, weights, offset });
    expect(model.summary.method).toBe(method);
    expectClose(model.predict(query, { offset: 0 }), naive(x, y, weights)(query), 1e-8);
  });

  test('has the leave-one-out error and degrees of freedom of brute force', async () => {
    const { summary } = await fit(x, y, { ...options, weights });
    const errors = x.map((row, i) => (y[i] - naive(omit(x, i), omit(y, i), omit(weights, i))([row])[0]) ** 2);
    const unit = (i) => x.map((_, j) => Number(i === j));
    const leverages = x.map((row, i) => naive(x, unit(i), weights)([row])[0]);
    expectClose([summary.looRmse], [Math.sqrt(inner(errors, weights) / sum(weights))], 1e-7);
    expectClose([summary.effectiveDof], [sum(leverages)], 1e-7);
  });
});

describe('rank', () => {
  test.each([0, 1e3, 1e6, 1e9])(
    'a column that is the sum of two others, all shifted by %d, adds none',
    async (shift) => {
      const spread = (rows) => rows.map(([a, b]) => [a + shift, b + shift, a + b + 2 * shift]);
      const model = await fit(spread(x), y, { basis: 'linear' });
      expect(model.summary.rank).toBe(3);
      expectClose(model.predict(spread(query)), (await fit(x, y, { basis: 'linear' })).predict(query), 1e-6);

      const spline = { kernel: 'thin-plate', penalty: 'kernel', centers: 'all', lambda: 0.1, scale: 'none' };
      const [near, far] = [([a, b]) => [a, b, a + b], (row) => spread([row])[0]];
      const [first, second] = await Promise.all([near, far].map((place) => fit(x.map(place), y, spline)));
      expectClose(second.predict(query.map(far)), first.predict(query.map(near)), 1e-5);
    },
  );

  test.each(['gaussian', 'poisson'])('tol drops a nearly repeated column of a %s fit', async (family) => {
    const twins = x.map(([a, b]) => [a, a + 1e-7 * b]);
    const options = { basis: 'linear', family };
    const targets = y.map(Math.exp);
    const model = await fit(twins, targets, { ...options, tol: 1e-5 });
    const single = await fit(flip(x)[0], targets, options);
    expect([model.summary.rank, (await fit(twins, targets, options)).summary.rank]).toEqual([2, 3]);
    expectClose(model.predict(twins), single.predict(flip(x)[0]), 1e-6);
  });
});

describe('tiny data', () => {
  const variants = [{}, { basis: 'linear' }, { family: 'poisson' }, { centers: 'all', lambda: 0 }];

  test.each([1, 2, 3].flatMap((rows) => variants.map((options) => [rows, options])))(
    '%d rows with %j predict within their targets',
    async (rows, options) => {
      const some = x.slice(0, rows);
      for (const value of (await fit(some, [2, 5, 3].slice(0, rows), options)).predict(some)) {
        expect(Math.abs(value - 3.5)).toBeLessThan(1.5 + 1e-6);
      }
    },
  );

  test.each(variants.slice(0, 3))('a constant target, or constant columns, give the mean with %j', async (options) => {
    expectClose((await fit(x, range(x.length).fill(3), options)).predict(query), range(5).fill(3), 1e-9);
    const counts = range(x.length).map((i) => i % 5);
    const model = await fit(range(x.length).fill([1, 2]), counts, options);
    expectClose(model.predict([[1, 2]]), [sum(counts) / x.length], 1e-9);
  });

  test('targets whose squares underflow are refused', async () => {
    const specks = y.map((value) => value * 1e-200);
    await expect(fit(x, specks)).rejects.toMatchObject({ code: 'invalid-data' });
  });
});
