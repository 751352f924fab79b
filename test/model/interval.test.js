import { describe, expect, test } from 'vitest';
import { fit, load } from '../../src/index.ts';
import { hill, inner, kernelValues, solve } from '../solve/naive.js';
import { draws, expectClose, range, sum } from '../support/oracles.js';

const shape = { kernel: 'matern52', width: 2, scale: 'none' };
const FORMS = {
  'few centers': (noise) => ({ ...shape, centers: 15, lambda: noise ** 2 }),
  'many centers': (noise) => ({ ...shape, centers: 530, lambda: 1e-5 + noise ** 2 }),
  'many centers and the kernel penalty': (noise) => ({
    ...shape,
    centers: 530,
    penalty: 'kernel',
    lambda: 1e-7 + noise ** 2,
  }),
  'the dual form': (noise) => ({ ...shape, centers: 'all', penalty: 'kernel', lambda: noise ** 2 }),
};

/** The share of new observations inside their 95% intervals. */
async function coverage(seed, observe, options, rows = 1000) {
  const random = draws(seed);
  const [x, fresh] = [rows, 3000].map((count) => random.points(count, 2));
  const draw = (point) => observe(hill(point), random);
  const { lower, upper } = (await fit(x, x.map(draw), options)).interval(fresh);
  return sum(fresh.map(draw).map((value, i) => value >= lower[i] && value <= upper[i])) / fresh.length;
}

const gamma = (order, { uniform }) => -sum(range(order).map(() => Math.log(1 - uniform()))) / order;

describe('95% prediction intervals', () => {
  test.each(Object.keys(FORMS).flatMap((form) => [0.3, 0.01, 0].map((noise) => [form, noise])))(
    'with %s and noise %d, cover 93 to 97 in 100',
    async (form, noise) => {
      const share = await coverage(1, (value, { normal }) => value + noise * normal(), FORMS[form](noise));
      expect(Math.abs(share - 0.95)).toBeLessThan(0.02);
    },
  );

  test('cover 93-97% on average with default options, few rows and low noise', async () => {
    let total = 0;
    for (const seed of range(12))
      total += await coverage(seed, (value, { normal }) => value + 0.01 * normal(), {}, 120);
    expect(Math.abs(total / 12 - 0.95)).toBeLessThan(0.02);
  });

  test('cover 93-97% of gamma values', async () => {
    const options = { ...FORMS['few centers'](0.1), family: 'gamma' };
    const share = await coverage(2, (value, random) => Math.exp(value) * gamma(4, random), options);
    expect(Math.abs(share - 0.95)).toBeLessThan(0.02);
  });

  test.each([
    ['poisson', (value, { poisson }) => poisson(Math.exp(2 + value))],
    ['negative-binomial', (value, random) => random.poisson(Math.exp(2 + value) * gamma(3, random))],
    [
      'tweedie',
      (value, random) =>
        sum(range(random.poisson(2 * Math.exp(value / 2))).map(() => Math.exp(value / 2) * gamma(1, random))),
    ],
  ])('cover at least 93 in 100 %s values', async (family, observe) => {
    const share = await coverage(3, observe, { ...FORMS['few centers'](0.1), family });
    expect(share).toBeGreaterThan(0.93);
    expect(share).toBeLessThan(0.99);
  });
});

const { points, normal, uniform } = draws(4);
const x = points(600, 2);
const y = x.map((point) => hill(point) + 0.05 * normal());
const query = points(300, 2);
const meanErrors = (model, rows) => model.interval(rows, { kind: 'mean' }).standardError;

test.each(Object.keys(FORMS))('with %s, intervals survive saving and widen away from the data', async (form) => {
  const model = await fit(x, y, { ...FORMS[form](0.05), width: 0.5 });
  const interval = model.interval(query);
  expect(load(JSON.stringify(model)).interval(query)).toEqual(interval);
  expect(model.interval(query[299]).upper[0]).toBeCloseTo(interval.upper[299], 12);
  const [inside, edge, far] = meanErrors(model, [
    [0, 0],
    [1.5, 0],
    [30, 30],
  ]);
  expect(edge).toBeGreaterThan(2 * inside);
  expect(far).toBeGreaterThan(Math.max(edge, 0.5));
});

test('intervals widen in a gap of the data, even around a center', async () => {
  const times = range(200).map((i) => (i < 100 ? i / 100 : 4 + i / 100));
  const options = { kernel: 'gaussian', centers: [0, 0.5, 1, 3, 5, 5.5, 6], width: 0.6, scale: 'none', lambda: 1 };
  const model = await fit(
    times,
    times.map((time) => Math.sin(2 * time) + 0.05 * normal()),
    options,
  );
  const [inside, gap] = meanErrors(model, [0.5, 3]);
  expect(gap).toBeGreaterThan(10 * inside);
});

test.each([
  ['matern32', 0, 1],
  ['linear', 0, -1],
  ['thin-plate', 1, 1],
])('the dual form with the %s kernel has the variance of kriging', async (kernel, degree, sign) => {
  const [rows, near] = [x.slice(0, 40), x.slice(0, 6).map(([a, b]) => [a + 0.03, b])];
  const weights = rows.map(() => 0.5 + uniform());
  const options = { kernel, degree, weights, centers: 'all', penalty: 'kernel', lambda: 0.02, width: 1, scale: 'none' };
  const model = await fit(rows, y.slice(0, 40), options);
  const trend = (point) => [1, ...point].slice(0, 1 + 2 * degree);
  const sides = (at) => kernelValues(at, rows, kernel).map((row, i) => [...row.map((v) => sign * v), ...trend(at[i])]);
  const top = sides(rows).map((row, i) => row.with(i, row[i] + 0.02 / weights[i]));
  const bottom = trend(rows[0]).map((_, t) => [...rows.map((row) => trend(row)[t]), ...trend(rows[0]).fill(0)]);
  const prior = sign * kernelValues([[0]], [[0]], kernel)[0][0];
  const errors = sides(near).map((side) => Math.sqrt(prior - inner(side, solve([...top, ...bottom], side))));
  const found = meanErrors(model, near);
  expectClose(
    found,
    errors.map((error) => (error * found[0]) / errors[0]),
    1e-8,
  );
});

test.each([100, 600])('a fit through %d points has no width at them, and some between', async (count) => {
  const rows = x.slice(0, count);
  const model = await fit(rows, rows.map(hill), FORMS['the dual form'](0));
  expect(Math.max(...model.interval(rows).standardError)).toBe(0);
  expect(Math.min(...model.interval(query).standardError)).toBeGreaterThan(0);
});

test('a new row has the mean weight unless it is given one', async () => {
  const weights = x.map(() => 0.5 + uniform());
  const [light, heavy] = await Promise.all(
    [1, 1000].map((unit) => fit(x, y, { ...shape, centers: 15, lambda: unit, weights: weights.map((w) => unit * w) })),
  );
  expectClose(heavy.interval(query).upper, light.interval(query).upper, 1e-8);
  const noise = (options) => light.interval(x[0], options).standardError[0] ** 2 - meanErrors(light, x[0])[0] ** 2;
  expect(noise({ weights: 1 }) / noise({ weights: [4] })).toBeCloseTo(4, 9);
});

test.each([
  [2, 15],
  [3, 15],
  [3, 300],
])('%d labels and %d centers give intervals around each probability', async (count, centers) => {
  const labels = y.map((value) => 'abc'[Math.min(count - 1, Math.floor(Math.abs(2 * value + normal())))]);
  const model = await fit(x, labels, { ...shape, centers, lambda: 0.1 });
  const { lower, upper } = load(JSON.stringify(model)).interval(query);
  expect(model.predict(query).every((p, at) => 0 < lower[at] && lower[at] < p && p < upper[at] && upper[at] < 1)).toBe(
    true,
  );
  expect(model.interval(query, { kind: 'mean' }).upper).toEqual(upper);
});

test.each(['identity', 'sqrt', 'inverse'])(
  'far from the data, a mean stays in range under the %s link',
  async (link) => {
    const options = { basis: 'linear', family: 'gamma', link };
    const model = await fit(
      x.slice(0, 12),
      y.slice(0, 12).map((value) => 2 + value),
      options,
    );
    const { lower, upper } = model.interval(
      points(200, 2, () => 2 * normal()),
      { kind: 'mean' },
    );
    expect(lower.every((end, i) => end >= 0 && end <= upper[i])).toBe(true);
  },
);

test('what cannot be answered is refused', async () => {
  const model = await fit(x, y, { basis: 'linear' });
  const refusal = (code) => expect.objectContaining({ code });
  for (const options of [{ level: 95 }, { level: 0 }, { kind: 'confidence' }, { weights: [1, 2] }, { weights: 0 }]) {
    expect(() => model.interval(query, options)).toThrow(refusal('invalid-option'));
  }
  const slim = load(model.toJSON({ intervals: false }));
  expect(slim.predict(query)).toEqual(model.predict(query));
  expect(() => slim.interval(query)).toThrow(refusal('unavailable'));
  const exact = await fit([1, 2], [3, 5], { basis: 'linear' });
  expect(() => exact.interval([1])).toThrow(refusal('unavailable'));
});
