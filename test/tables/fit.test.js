import { expect, test } from 'vitest';
import { LocalTable } from '../../src/design/local-table.ts';
import { fit as fitModel, load } from '../../src/index.ts';
import { blockSource, range, uniform } from './helpers.js';

const rmse = (got, want) => Math.sqrt(want.reduce((sum, value, i) => sum + (got[i] - value) ** 2, 0) / want.length);

const random = uniform(5);
const rows = range(1200, (i) => {
  const [a, b] = [i / 1200, random()];
  const amount = Math.exp(Math.sin(4 * a) * b + (i % 3) / 4) * (0.5 + random());
  return {
    a,
    b,
    kind: 'uvw'[i % 3],
    amount,
    count: Math.floor(amount ** 2),
    large: amount > 1.5,
    grade: 'xyz'[Math.floor(amount) % 3],
  };
});

test.each([
  ['gaussian', 'amount'],
  ['gamma', 'amount'],
  ['tweedie', 'count', { power: 1.5 }],
  ['poisson', 'count'],
  ['negative-binomial', 'count', { theta: 5 }],
  ['binomial', 'large'],
  ['multinomial', 'grade'],
])('a %s fit from scratch storage equals that in memory', async (family, target, extra) => {
  const options = {
    family,
    target,
    features: ['a', 'b', 'kind'],
    kernel: 'matern52',
    width: 2,
    lambda: 0.1,
    centers: 20,
    ...extra,
  };
  const source = blockSource(rows, 100, { scratch: true });
  const streamed = await fitModel(new LocalTable(source, 0), options);
  expect(rmse(streamed.predict(rows), (await fitModel(rows, options)).predict(rows))).toBeLessThan(1e-9);
  expect([source.reads, source.openScratches]).toEqual([1, 0]);
});

test('a saved model keeps the signal of a large category', async () => {
  const effects = range(500, random);
  const make = (count) => range(count, (i) => ({ shop: `s${i % 500}`, a: random() }));
  const truth = ({ a }, i) => a + 3 * effects[i % 500];
  const training = make(4000).map((row, i) => ({ ...row, y: truth(row, i) + random() - 0.5 }));
  const model = load(JSON.stringify(await fitModel(training, { target: 'y', centers: 20 })));
  const fresh = make(500);
  // Ignoring the shop would give 0.87, and knowing each one's mean over its 8 rows 0.14.
  expect(rmse(model.predict(fresh), fresh.map(truth))).toBeLessThan(0.17);
});
