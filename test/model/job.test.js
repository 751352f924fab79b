import { expect, test } from 'vitest';
import { fit } from '../../src/index.ts';
import { hill } from '../solve/naive.js';
import { draws, toMatrix } from '../support/oracles.js';

const { points, normal } = draws(23);
const x = points(400, 2);
const y = x.map((point) => hill(point) + 0.1 * normal());
const VARIANTS = [
  { centers: 30, scale: 'standard' },
  { centers: 'all', kernel: 'matern32', width: 1 },
  { centers: 30, kernel: 'gaussian', width: 1, link: 'sqrt' },
];

test('fits that run at once equal those that run in turn', async () => {
  const inTurn = [];
  for (const options of VARIANTS) inTurn.push(JSON.stringify(await fit(x, y, options)));
  const atOnce = await Promise.all(VARIANTS.map((options) => fit(x, y, options)));
  expect(atOnce.map((model, k) => JSON.stringify(model) === inTurn[k])).toEqual([true, true, true]);
});

test.each(['given', 'all'])('with %s centers, a model shares no memory with its caller', async (kind) => {
  const [matrix, centers] = [x, x.slice(0, 20)].map(toMatrix);
  const [targets, weights, scale] = [Float64Array.from(y), new Float64Array(400).fill(2), [1, 2]];
  const inputs = [matrix.data, centers.data, targets, weights, scale];
  const copies = structuredClone(inputs);
  const options = { centers: kind === 'all' ? kind : centers, kernel: 'cubic', lambda: 0.1, weights, scale };
  const model = await fit(matrix, targets, options);
  expect(inputs).toEqual(copies);

  const before = JSON.stringify(model);
  const saved = model.toJSON();
  const results = [model.centers.data, model.widths, model.coefficients, saved.surface.coefficients[0]];
  for (const values of [...inputs, ...results, saved.uncertainty.outputs]) values.fill(7);
  expect(JSON.stringify(model) === before).toBe(true);
});

test('progress never falls, and ends at 1', async () => {
  const fractions = [];
  await fit(x.slice(0, 100), y.slice(0, 100), { onProgress: ({ fraction }) => fractions.push(fraction) });
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect([fractions[0], fractions.at(-1)]).toEqual([0, 1]);
});

test.each(['reading', 'fitting', 'assessing'])('an abort while %s rejects with its reason', async (when) => {
  const controller = new AbortController();
  const reason = new Error('enough');
  const onProgress = ({ stage }) => stage === when && controller.abort(reason);
  await expect(fit(x, y, { ...VARIANTS[1], signal: controller.signal, onProgress })).rejects.toBe(reason);
});

test('a timer can abort a fit that would take minutes', async () => {
  const many = points(30_000, 2);
  const options = { centers: many.slice(0, 2500), kernel: 'gaussian', width: 1, lambda: 0, link: 'sqrt' };
  const signal = AbortSignal.timeout(100);
  await expect(fit(many, many.map(hill), { ...options, signal })).rejects.toMatchObject({ name: 'TimeoutError' });
});
