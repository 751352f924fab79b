import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { interpolate, load } from '../../src/index.ts';
import { draws, expectClose, range, rmse } from '../support/oracles.js';
import { differences, wave, worst } from './helpers.js';

const { points, normal, uniform } = draws(3);
const local = (x, y, options) => interpolate(x, y, { method: 'local', ...options });

const LAYOUTS = {
  even: points(1500, 2),
  clustered: [...points(300, 2), ...[1e-2, 1e-5].flatMap((size, k) => points(600, 2, () => 0.4 * k + size * normal()))],
  gridded: range(1521).map((i) => [(i % 39) / 19 - 1, Math.floor(i / 39) / 19 - 1]),
  tracks: range(1800).map((i) => [(i % 300) / 149.5 - 1, Math.floor(i / 300) / 2.5 - 1 + (i % 300) / 3000]),
  ring: points(2500, 2).filter((point) => Math.hypot(...point) > 0.6),
  line: points(600, 1),
  cube: points(1200, 3),
};

describe.each(Object.keys(LAYOUTS))('%s points', (name) => {
  const x = LAYOUTS[name];
  const y = x.map(wave);
  const query = points(1000, x[0].length);

  test('are passed through, about as accurately as by one system', async () => {
    const [model, dense] = [await local(x, y), await interpolate(x, y)];
    expect(model.summary).toMatchObject({ method: 'local', warnings: [] });
    expect(worst(model.predict(x), y)).toBeLessThan(1e-9);
    const truth = query.map(wave);
    expect(rmse(model.predict(query), truth)).toBeLessThan(1.6 * rmse(dense.predict(query), truth));
  });

  test('give a surface whose gradient integrates to it along a line from far outside', async () => {
    const model = await local(x, y, { kernel: 'cubic' });
    const steps = 12_000;
    const direction = [1, 0.83, -0.4].slice(0, x[0].length);
    const path = range(steps + 1).map((i) => direction.map((share) => 0.01 + share * ((6 * i) / steps - 3)));
    const [values, gradient] = [model.predict(path), model.gradient(path)];
    const slope = (i) => direction.reduce((total, share, j) => total + share * gradient[i * direction.length + j], 0);
    const gains = range(steps).map((i) => ((values[i + 1] - values[i]) * steps) / 6);
    expect(
      worst(
        gains,
        range(steps).map((i) => (slope(i) + slope(i + 1)) / 2),
      ),
    ).toBeLessThan(1e-3);
    expect(worst(gains.slice(1), gains)).toBeLessThan(0.05);
  });
});

test('far outside the points the surface follows their trend', async () => {
  const x = LAYOUTS.even;
  const plane = ([u, v]) => 2 + 3 * u - v;
  const model = await local(
    x,
    x.map((point) => plane(point) + 1e-3 * normal()),
  );
  const far = [
    [5, 0],
    [-40, 90],
    [1e6, 1e6],
  ];
  for (const point of far) expect(model.predict(point)[0] / plane(point)).toBeCloseTo(1, 1);
});

test.each([0.01, 30])('a smoothing of %f gives nearly the dense surface', async (smoothing) => {
  const x = LAYOUTS.even;
  const y = x.map((point) => wave(point) + 0.2 * normal());
  const [model, dense] = [await local(x, y, { smoothing }), await interpolate(x, y, { smoothing })];
  expect(rmse(model.predict(x), dense.predict(x))).toBeLessThan(0.01);
  expect(model.summary.deviance).toBeCloseTo(x.length * rmse(model.predict(x), y) ** 2, 6);
  expect(model.summary.looRmse / dense.summary.looRmse).toBeCloseTo(1, 1);
  expect(load(JSON.stringify(model)).predict(x)).toEqual(model.predict(x));
});

test("smoothing 'auto' finds a smoothing that spans many patches", async () => {
  const x = points(30_000, 2);
  const y = x.map((point) => wave(point) + 0.5 * normal());
  const query = points(2000, 2);
  const errorWith = async (smoothing) => rmse((await local(x, y, { smoothing })).predict(query), query.map(wave));
  const fixed = await Promise.all([1, 10, 100].map(errorWith));
  expect(await errorWith('auto')).toBeLessThan(1.25 * Math.min(...fixed));
}, 60_000);

test('the sphere with a periodic column, and two outputs, has the right gradient', async () => {
  const place = () => [360 * uniform() - 180, 160 * uniform() - 80, 24 * uniform()];
  const x = range(700).map(place);
  const y = x.map(([east, north, hour]) => [
    Math.sin(east / 57.3) * Math.cos(north / 57.3),
    north * Math.cos(hour / 3.82),
  ]);
  const model = await local(x, y, { distance: 'sphere', periodic: { 2: 24 }, scale: 'standard', kernel: 'cubic' });
  const query = range(20).map(place);
  expectClose(model.predict(x), y, 1e-9);
  expectClose(model.gradient(query), differences(model, query, 1e-4), 1e-6);
});

describe('a model of more than 8,000 points', async () => {
  const x = points(8100, 2);
  const model = await interpolate(x, x.map(wave));
  const query = points(300, 2).map((point) => point.map((value) => 3 * value));

  test('is local, and refuses what needs one basis', () => {
    expect(model.summary).toMatchObject({ method: 'local', centers: 8100, errorMethod: 'sample' });
    expect(model.centers.data.sort()).toEqual(Float64Array.from(x.flat()).sort());
    for (const use of [() => model.transform(query), () => model.coefficients, () => model.interval(query)]) {
      expect(use).toThrow(expect.objectContaining({ code: 'unavailable' }));
    }
  });

  test('predicts the same alone, in a batch, on threads and after loading', async () => {
    const batch = model.predict(query);
    const text = JSON.stringify(model);
    expect(Float64Array.from(query, (point) => model.predict(point)[0])).toEqual(batch);
    expect(await model.predictAsync(query)).toEqual(batch);
    expect(load(text).predict(query)).toEqual(batch);
    expect(load(text).gradient(query)).toEqual(model.gradient(query));
    expect(JSON.stringify(load(text).toJSON().surface)).toBe(JSON.stringify(model.toJSON().surface));
    expect(text.length / x.length).toBeLessThan(90);
  });

  test.each([
    ['coefficients', (text) => text.slice(32)],
    ['coefficients', (text) => `!${text.slice(1)}`],
    ['members', (text) => `////${text.slice(4)}`],
    ['sites', (text) => text.slice(64)],
    ['splits', (text) => text.replace('1', '0')],
    ['sizes', (sizes) => sizes.slice(1)],
    ['terms', () => [[], [0], [7]]],
    ['root', () => ({ middle: [0], half: [1] })],
  ])('with damaged %s does not load', (part, damage) => {
    const saved = model.toJSON();
    saved.surface[part] = damage(saved.surface[part]);
    expect(() => load(saved)).toThrow(expect.objectContaining({ code: 'invalid-model' }));
  });
});

test('a local model saved in format 1 still predicts what it did', () => {
  const { model, query, predictions } = JSON.parse(
    readFileSync(new URL('../fixtures/local-model-v1.json', import.meta.url), 'utf8'),
  );
  expectClose(load(model).predict(query), predictions, 1e-12);
});
