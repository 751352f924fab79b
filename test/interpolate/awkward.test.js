import { describe, expect, test } from 'vitest';
import { interpolate } from '../../src/index.ts';
import { draws, expectClose, NAIVE_KERNELS, range, rmse } from '../support/oracles.js';
import { wave, worst } from './helpers.js';

const { points, normal } = draws(2);
const x = points(400, 2);
const y = x.map(wave);
const query = points(500, 2).map((point) => point.map((value) => 0.95 * value));

describe.each(['dense', 'local'])('%s interpolation', (method) => {
  const through = (at, values, options) => interpolate(at, values, { method, ...options });

  test('one site observed as 9, 10 and 11 is 10', async () => {
    const model = await through([...x, [0, 0], [0, 0], [0, 0]], [...y, 9, 10, 11]);
    expect(model.predict([0, 0])[0]).toBeCloseTo(10, 8);
    expect(model.summary).toMatchObject({ rows: 403, centers: 401, interpolation: { repeats: 2, merged: 0 } });
    expect(model.summary.deviance).toBeCloseTo(2, 8);
    expect(model.summary.warnings.join()).toMatch(/2 repeated points/);
  });

  test('a single site gives a constant, even with every column scaled away', async () => {
    const model = await through(
      [
        [1, 2],
        [1, 2],
      ],
      [3, 5],
      { scale: 'standard' },
    );
    expect([
      ...model.predict([
        [1, 2],
        [9, 9],
      ]),
    ]).toEqual([4, 4]);
  });

  test.each([1e-3, 1e-6, 1e-12])('noisy stations %f apart cause no overshoot', async (gap) => {
    const twins = x.slice(0, 6).map(([u, v]) => [u + gap, v]);
    const values = [...y, ...twins.map((point, i) => wave(point) + 0.2 * (-1) ** i)];
    const model = await through([...x, ...twins], values);
    expect(worst(model.predict(query), query.map(wave))).toBeLessThan(0.2);
    expect(model.summary.interpolation.merged).toBe(6);
    expect(model.summary.warnings.join()).toMatch(/Merged 6 points/);
    expect((await through([...x, ...twins], values, { smoothing: 0 })).summary.interpolation.merged).toBe(0);
  });

  test('a station with twenty jittered readings becomes one', async () => {
    const readings = range(20).map(() => x[0].map((value) => value + 1e-6 * normal()));
    const model = await through([...x, ...readings], [...y, ...readings.map(() => y[0] + 0.1 * normal())]);
    expect(model.summary.interpolation.merged).toBe(20);
    expect(worst(model.predict(query), query.map(wave))).toBeLessThan(0.1);
  });

  test('close points that agree, and small clusters with shapes of their own, are kept', async () => {
    const close = [...x, ...x.slice(0, 20).map(([u, v]) => [u + 1e-5, v])];
    const clusters = range(40).map((i) => [1000 * Math.floor(i / 10) + (i % 10) / 3]);
    for (const at of [close, clusters]) {
      const model = await through(at, at.map(wave));
      expect(model.summary.interpolation.merged).toBe(0);
      expect(worst(model.predict(at), at.map(wave))).toBeLessThan(1e-6);
    }
  });

  test('columns in very different units do as well as standardized ones', async () => {
    const stretch = (rows) => rows.map(([u, v]) => [u / 1e3, 1e3 * v]);
    const model = await through(stretch(x), y);
    expect(model.summary.options.scale).toBe('standard');
    const standard = await through(x, y, { scale: 'standard' });
    expectClose(model.predict(stretch(query)), standard.predict(query), 1e-6);
  });

  test('a long strip in one unit is left unscaled', async () => {
    const strip = points(900, 2).map(([u, v]) => [20 * u, v]);
    expect((await through(strip, strip.map(wave))).summary.options.scale).toBe('none');
  });

  test('a constant column changes nothing, and is named', async () => {
    const widen = (rows) => rows.map((row) => [...row, 0.1]);
    const model = await through(widen(x), y);
    expectClose(model.predict(widen(query)), (await through(x, y)).predict(query), 1e-8);
    expect(model.summary.warnings.join()).toMatch(/Constant.*x3/);
  });

  test('shifting the points by 1e9 and the values by 1,000 only moves the surface', async () => {
    const shift = (rows) => rows.map((row) => row.map((value) => value + 1e9));
    const moved = await through(
      shift(x),
      y.map((value) => value + 1000),
    );
    expect(
      worst(
        moved.predict(shift(query)).map((value) => value - 1000),
        (await through(x, y)).predict(query),
      ),
    ).toBeLessThan(1e-5);
  });

  test.each([
    [1, 0],
    [0.6, 0.8],
  ])('points on the line along (%f, %f) are passed through', async (east, north) => {
    const line = range(300).map((i) => [(east * i) / 100 + 1, (north * i) / 100 - 2]);
    const model = await through(line, line.map(wave));
    expect(worst(model.predict(line), line.map(wave))).toBeLessThan(1e-8);
    expect(
      worst(
        model.predict(query),
        query.map(() => 0),
      ),
    ).toBeLessThan(10);
  });

  test('a Gaussian that is far too wide says so, with the true residual', async () => {
    const rough = x.map(normal);
    const model = await through(x, rough, { kernel: 'gaussian', width: 50, smoothing: 0 });
    const { interpolation, warnings, converged } = model.summary;
    expect(interpolation.largestResidual / worst(model.predict(x), rough)).toBeCloseTo(1, 1);
    expect(warnings.join()).toContain(`largest residual is ${interpolation.largestResidual.toPrecision(3)}`);
    expect(converged).toBe(false);
  });

  test('longitudes 180 and -180 have equal values', async () => {
    const places = x.map(([u, v]) => [180 * u, (Math.asin(v) * 180) / Math.PI]);
    const field = ([longitude, latitude]) =>
      Math.cos((latitude * Math.PI) / 180) ** 2 * Math.sin((longitude * Math.PI) / 90 + 1);
    const model = await through(places, places.map(field), { distance: 'sphere' });
    const [east, west] = [180, -180].map((longitude) => range(19).map((i) => [longitude, 10 * i - 90]));
    expect(model.predict(east)).toEqual(model.predict(west));
    expect(rmse(model.predict(east), east.map(field))).toBeLessThan(0.01);
  });

  test.each(Object.keys(NAIVE_KERNELS))('%s is finite exactly on a point', async (kernel) => {
    const model = await through(x.slice(0, 150), y.slice(0, 150), { kernel, width: 0.3 });
    const on = x.slice(0, 5);
    expect(worst(model.predict(on), y)).toBeLessThan(1e-6);
    expect(model.gradient(on).every(Number.isFinite)).toBe(true);
    if (method === 'dense') expect(model.interval(on).upper.every(Number.isFinite)).toBe(true);
  });

  test('progress never falls, and an abort rejects with its reason', async () => {
    const fractions = [];
    await through(x, y, { smoothing: 'auto', onProgress: ({ fraction }) => fractions.push(fraction) });
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect(fractions.at(-1)).toBe(1);
    const controller = new AbortController();
    const onProgress = ({ stage }) => stage === 'solving' && controller.abort('enough');
    await expect(through(x, y, { signal: controller.signal, onProgress })).rejects.toBe('enough');
  });
});
