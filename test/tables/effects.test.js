import { expect, test } from 'vitest';
import { encodeInput } from '../../src/design/encoding.ts';
import { columnNames, prepare, range, uniform } from './helpers.js';

const LEVELS = 2000;
const shop = range(10_000, (i) => `shop ${i % LEVELS}`);

function correlation(a, b) {
  const mean = (term) => range(a.length, term).reduce((sum, value) => sum + value) / a.length;
  const covariance = (u, v) => mean((i) => u[i] * v[i]) - mean((i) => u[i]) * mean((i) => v[i]);
  return covariance(a, b) / Math.sqrt(covariance(a, a) * covariance(b, b));
}

test('thousands of levels become one column that carries their signal', async () => {
  const random = uniform(1);
  const truth = range(LEVELS, random);
  const clean = shop.map((_, i) => truth[i % LEVELS]);
  const y = clean.map((value) => 1e9 + value + 0.5 * random());
  const training = await prepare({ shop, y }, { target: 'y' });
  expect(columnNames(training)).toEqual(['shop (effect)']);
  expect(correlation(training.data.rows.x.data, clean)).toBeGreaterThan(0.95);
  expect(correlation(encodeInput(training.encoding, { shop }).x.data, clean)).toBeGreaterThan(0.96);
  expect([...encodeInput(training.encoding, { shop: ['new'] }, { allowUnseen: true }).x.data]).toEqual([0]);
});

test("a training row's own target does not leak into it", async () => {
  const y = range(shop.length, uniform(2));
  const { data, encoding } = await prepare({ shop, y }, { target: 'y' });
  expect(Math.abs(correlation(data.rows.x.data, y))).toBeLessThan(0.04);
  // The saved effects, which saw every row, show what the leak would be.
  expect(correlation(encodeInput(encoding, { shop }).x.data, y)).toBeGreaterThan(0.4);
});

test('nor does that of its group', async () => {
  const noise = range(shop.length / 2, uniform(3));
  const groups = shop.map((_, i) => i % 4000);
  const y = groups.map((group) => noise[group]);
  const { data } = await prepare({ shop, y }, { target: 'y', groups });
  expect(Math.abs(correlation(data.rows.x.data, y))).toBeLessThan(0.06);
});

test('effects on counts are rates', async () => {
  const years = shop.map((_, i) => 1 + (i % LEVELS));
  const { encoding } = await prepare(
    { shop, years, y: years.map((time) => 2 * time) },
    { target: 'y', exposure: 'years' },
  );
  expect(Math.max(...encoding.rules[0].effects[0].map(Math.abs))).toBeLessThan(1e-12);
});

test('common levels keep an indicator, and each label has an effect', async () => {
  const table = { shop: shop.map((name, i) => (i % 7 ? name : 'main')), y: shop.map((_, i) => 'abc'[i % 3]) };
  const names = columnNames(await prepare(table, { target: 'y' }));
  expect(names).toEqual(['shop=main', 'shop (effect 1)', 'shop (effect 2)', 'shop (effect 3)']);
});
