import { expect, test } from 'vitest';
import { fit } from '../../src/index.ts';
import { evaluate } from '../../src/model/evaluate.ts';

const x = Array.from({ length: 10_000 }, (_, i) => Math.sin(i));
const mean = (term, weights = x.map(() => 1)) =>
  x.reduce((sum, _, i) => sum + weights[i] * term(i), 0) / weights.reduce((sum, weight) => sum + weight);
const near = (figures) =>
  Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, expect.closeTo(value, 6)]));

async function fitted(table, options) {
  const model = await fit(table, { target: 'y', basis: 'linear', ...options });
  return { predicted: model.predict(table), result: await evaluate(model, table), labels: model.labels };
}

test('numbers, weighted and far from zero', async () => {
  const y = x.map((value, i) => 1e7 + value + Math.cos(7 * i));
  const w = x.map((_, i) => i % 4);
  const { predicted, result } = await fitted({ x, y, w }, { weights: 'w' });
  const squares = mean((i) => (y[i] - predicted[i]) ** 2, w);
  const center = 1e7 + mean((i) => y[i] - 1e7, w);
  const r2 = 1 - squares / mean((i) => (y[i] - center) ** 2, w);
  const mae = mean((i) => Math.abs(y[i] - predicted[i]), w);
  expect(result).toEqual(near({ rows: 7500, leftOut: 2500, meanDeviance: squares, rmse: Math.sqrt(squares), mae, r2 }));
});

test('counts', async () => {
  const y = x.map((value, i) => Math.round(Math.exp(value) * (i % 3)));
  const { predicted, result } = await fitted({ x, y }, { family: 'poisson' });
  const deviance = (i) => 2 * ((y[i] && y[i] * Math.log(y[i] / predicted[i])) - y[i] + predicted[i]);
  expect(result.meanDeviance).toBeCloseTo(mean(deviance), 9);
});

test('proportions', async () => {
  const y = x.map((value, i) => (value + 1 + (i % 3)) / 4);
  const { predicted: p, result } = await fitted({ x, y }, { family: 'binomial' });
  const logLoss = mean((i) => -y[i] * Math.log(p[i]) - (1 - y[i]) * Math.log(1 - p[i]));
  expect(result).toMatchObject(near({ logLoss, accuracy: mean((i) => (p[i] > 0.5 ? y[i] : 1 - y[i])) }));
});

test('three labels', async () => {
  const y = x.map((value, i) => 'aabbcc'[Math.floor(1.4 * (value + 1) + (i % 4))]);
  const { predicted, result, labels } = await fitted({ x, y });
  const share = (i) => predicted[3 * i + labels.indexOf(y[i])];
  const accuracy = mean((i) => Number(share(i) === Math.max(...predicted.subarray(3 * i, 3 * i + 3))));
  expect(result).toMatchObject(near({ logLoss: mean((i) => -Math.log(share(i))), accuracy }));
});
