import { expect, test } from 'vitest';
import { fit } from '../../src/index.ts';
import { gatherEvidence } from '../../src/report/evidence.ts';
import { groupByPrediction } from '../../src/report/groups.ts';
import { Probe } from '../../src/report/probe.ts';
import { range, sum } from '../support/oracles.js';

const line = (count) => ({ x: range(count), y: range(count), w: range(count).map(() => 1) });
const model = await fit(line(10), { target: 'y', weights: 'w', basis: 'linear' });

test('the sample of a sorted table is fair, and so are its first rows', async () => {
  const { rows, dots, evaluation } = await gatherEvidence(model, line(200_000), {});
  expect([evaluation.rows, new Set(rows.x.data).size]).toEqual([200_000, 50_000]);
  expect(rows.y.data).toEqual(rows.x.data);
  for (const count of [dots, rows.x.rows]) {
    const standardError = 200_000 / Math.sqrt(12 * count);
    expect(Math.abs(sum(rows.x.data.subarray(0, count)) / count - 100_000)).toBeLessThan(4 * standardError);
  }
});

test('rows with no target or no weight are not sampled', async () => {
  const { rows } = await gatherEvidence(model, { x: [1, 2, 3, 4], y: [1, null, 3, 4], w: [1, 1, 0, 2] }, {});
  expect([...rows.x.data].sort()).toEqual([1, 4]);
});

test('an effect holds the other columns at their median or commonest value, and is for one unit of exposure', async () => {
  const rows = range(9).map((i) => ({ a: i % 4, b: i * i, site: i < 6 ? 'west' : 'east', years: 2 + i }));
  const rate = ({ a, b, site }) => Math.exp(0.2 * a + 0.01 * b + (site === 'west' ? 1 : 0));
  const table = rows.map((row) => ({ ...row, claims: row.years * rate(row) }));
  const rates = await fit(table, { target: 'claims', exposure: 'years', basis: 'linear' });
  const [effect] = new Probe(await gatherEvidence(rates, table, {})).predict({ a: [0, 3] });
  expect([...effect]).toEqual([0, 3].map((a) => expect.closeTo(rate({ a, b: 16, site: 'west' }), 6)));
});

test('calibration groups rows by their prediction, with weights', () => {
  const output = { predicted: [0.9, 0.1, 0.5, 0.2, 0.8, 0.5], actual: [1, 0, 1, 1, 1, 0] };
  const groups = groupByPrediction(output, [1, 3, 1, 1, 1, 1]);
  expect(groups.map(({ predicted }) => predicted)).toEqual([0.125, 0.5, 0.85].map((mean) => expect.closeTo(mean, 12)));
  expect(groups.map(({ actual }) => actual)).toEqual([0.25, 0.5, 1]);
  expect(groups[1].error).toBeCloseTo(0.5 / Math.SQRT2, 12);
});
