import { parseHTML } from 'linkedom';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { fit, interpolate, load } from '../../src/index.ts';
import { reportPage } from '../../src/report/page.ts';
import { draws, range } from '../support/oracles.js';

const { uniform, normal, poisson } = draws(7);
const rows = range(240).map((i) => {
  const [a, b, years] = [4 * uniform(), 2 * uniform(), 0.5 + 3 * uniform()];
  const y = Math.sin(a) + b + 0.1 * normal();
  return {
    ...{ a, b, y, years },
    other: a * b,
    day: new Date(Date.UTC(2020, 0, 1 + 5 * i)),
    site: ['north', 'red', '7'][i % 3],
    code: `c${i % 80}`,
    open: i % 2 === 0,
    gappy: i % 4 === 0 ? null : b,
    size: y < 0.6 ? 'low' : y < 1.5 ? 'middle' : 'high',
    high: Number(y + 0.3 * normal() > 1),
    share: 1 / (1 + Math.exp(-y)),
    claims: poisson(years * Math.exp(0.3 * a)),
    flat: 5,
  };
});
const QUICK = { kernel: 'gaussian', width: 1.5, lambda: 0.01, centers: 10 };

// Plot reports what it cannot draw on the console.
beforeEach(() => {
  vi.spyOn(console, 'warn').mockClear();
});
afterEach(() => expect(console.warn).not.toHaveBeenCalled());

async function report(model, table = rows, options = {}) {
  const html = await reportPage(await model, table, 'the table', options);
  expect(html).not.toMatch(/NaN|undefined|Infinity|\[object/);
  const { document } = parseHTML(html);
  const texts = (selector) => Array.from(document.querySelectorAll(selector), (node) => node.textContent);
  const card = (title) =>
    [...document.querySelectorAll('article')].find((node) => node.firstChild.textContent === title);
  return { html, texts, card };
}

const ERRORS = ['Predicted against actual', 'Residuals'];
const CLASSES = ['Calibration', 'Confusion matrix'];

test.each([
  ['a curve', { target: 'y', features: ['a'] }, ['y along a', ...ERRORS]],
  ['a curve in time', { target: 'y', features: ['day'] }, ['y along day']],
  ['a time as the target', { target: 'day', features: ['a'] }, ['day along a', ...ERRORS]],
  ['a surface', { target: 'y', features: ['a', 'b'] }, ['y', 'Where it is unsure', 'a', 'b', 'Which columns matter']],
  ['a flat surface', { target: 'flat', features: ['a', 'b'] }, ['flat']],
  [
    'mixed columns',
    { target: 'y', features: ['site', 'code', 'open', 'gappy', 'day'] },
    ['site', 'code', 'open', 'gappy', 'day'],
  ],
  ['one category', { target: 'y', features: ['site'] }, ['site', ...ERRORS]],
  ['two targets', { target: ['y', 'other'], features: ['a', 'b'] }, ['y', 'other']],
  ['three classes', { target: 'size', features: ['a', 'b'] }, ['size', ...CLASSES]],
  ['classes along a curve', { target: 'size', features: ['a'] }, ['size along a', ...CLASSES]],
  ['true or false', { target: 'open', features: ['a', 'site'] }, CLASSES],
  ['0 or 1', { target: 'high', features: ['a', 'b'], family: 'binomial' }, ['high', ...CLASSES]],
  ['proportions', { target: 'share', features: ['a'], family: 'binomial' }, ['Calibration', ...ERRORS]],
  ['an exposure', { target: 'claims', features: ['a'], exposure: 'years' }, ['claims along a', 'Calibration']],
  ['an offset and weights', { target: 'y', features: ['a', 'site'], offset: 'b', weights: 'years' }, ['a', ...ERRORS]],
])('draws %s', async (_, options, views) => {
  const { texts } = await report(fit(rows, { ...QUICK, ...options }));
  expect(texts('h3')).toEqual(expect.arrayContaining(views));
});

test('draws a dot for each row, a mark for each center and each candidate, and the bands', async () => {
  const model = await fit(rows, { target: 'y', features: ['a'], centers: 9 });
  const { card } = await report(model);
  expect(card('y along a').querySelectorAll('circle')).toHaveLength(rows.length);
  expect(card('y along a').querySelectorAll('[aria-description=centers] line')).toHaveLength(9);
  expect(card('y along a').querySelectorAll('[aria-label=area]')).toHaveLength(2);
  expect(card('Search for width').querySelectorAll('circle')).toHaveLength(model.summary.search.length);
  expect(card('Search for λ')).toBeDefined();

  const bare = await report(load(model.toJSON({ intervals: false })));
  expect(bare.html).not.toMatch(/band/);
});

test.each([
  ['size', undefined, ['high', 'low', 'middle']],
  ['open', false, [true, false]],
])('counts the confusions of %s', async (target, positive, order) => {
  const model = await fit(rows, { ...QUICK, target, positive, features: ['a'] });
  const guesses = model.classify(rows);
  const count = (actual, guess) => rows.filter((row, i) => row[target] === actual && guesses[i] === guess).length;
  const cells = (await report(model)).card('Confusion matrix').querySelectorAll('[aria-description=counts] text');
  expect(Array.from(cells, (cell) => Number(cell.textContent))).toEqual(
    order.flatMap((actual) => order.map((guess) => count(actual, guess))),
  );
});

test('draws no residuals where an interpolant passes through the rows, and does elsewhere', async () => {
  const spline = await interpolate(rows.slice(0, 100), { target: 'y', features: ['a', 'b'] });
  const own = await report(spline, rows.slice(0, 100));
  expect(own.html).toContain('passes through every one');
  expect(own.card('Residuals')).toBeUndefined();
  expect((await report(spline, rows.slice(100))).card('Residuals')).toBeDefined();
});

test('draws a local interpolant, which has no bands', async () => {
  const local = interpolate(rows.slice(0, 200), { target: 'y', features: ['a', 'b'], method: 'local' });
  const { texts, html } = await report(local, rows.slice(200));
  expect(texts('h3')).toEqual(expect.arrayContaining(['y', 'a', 'b', ...ERRORS]));
  expect(html).not.toMatch(/band/);
});

test('takes a model of a matrix, a linear model, a single row, and unseen levels when allowed', async () => {
  const [x1, x2, y] = ['a', 'b', 'y'].map((name) => rows.map((row) => row[name]));
  const matrix = await report(
    fit(
      x1.map((a, i) => [a, x2[i]]),
      y,
      QUICK,
    ),
    { x1, x2, y },
  );
  expect(matrix.texts('h3')).toEqual(expect.arrayContaining(['x1', 'x2', 'Which columns matter']));

  const linear = await fit(rows, { target: 'y', features: ['a', 'site'], basis: 'linear' });
  const unseen = [{ ...rows[0], site: 'south' }];
  await expect(report(linear, unseen)).rejects.toThrow('"south"');
  expect((await report(linear, unseen, { allowUnseen: true })).texts('h3')).toContain('Measured on 1 row of the table');
});

test('many classes and long names stay within bounds, and the page says what it left out', async () => {
  const named = rows.map(({ a, b }) => ({ a, ['b'.repeat(500)]: b, kind: `${Math.floor(5 * a)} ${'k'.repeat(200)}` }));
  const { html, card } = await report(fit(named, { ...QUICK, target: 'kind' }), named);
  expect(html).toContain('the 10 commonest of 20 labels');
  expect(card('Confusion matrix').textContent).toContain('(others)');
});

test('stays small for many rows, while its figures cover them all', async () => {
  const model = await fit(rows, { ...QUICK, target: 'y', features: ['a'] });
  const a = Float64Array.from(range(200_000), (i) => i / 50_000);
  // One wild row among them all sets the RMSE to 10.
  const y = model.predict({ a }).map((value, i) => value + (i === 123_456 ? 10 * Math.sqrt(a.length) : 1e-3));
  const { html, texts } = await report(model, { a, y });
  expect(texts('dd')[0]).toBe('10');
  expect(html.length).toBeLessThan(300_000);
});
