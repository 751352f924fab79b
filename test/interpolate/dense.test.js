import { describe, expect, test } from 'vitest';
import { interpolate, load } from '../../src/index.ts';
import { draws, expectClose, NAIVE_KERNELS, range, rmse, sum } from '../support/oracles.js';
import { differences, naiveInterpolant, wave, worst } from './helpers.js';

const { points, normal } = draws(1);
const x = points(40, 2);
const y = x.map(wave);
const query = points(30, 2);

describe('the system', () => {
  const kernels = Object.keys(NAIVE_KERNELS);
  const cases = kernels.flatMap((kernel) => ['euclidean', 'manhattan'].map((distance) => [kernel, distance]));
  test.each(cases)('%s under the %s distance matches a direct solution', async (kernel, distance) => {
    for (const [smoothing, degree] of [
      [0, 1],
      [0.05, 0],
      [0, -1],
    ]) {
      const options = { kernel, distance, width: 0.4, smoothing, degree };
      const model = await interpolate(x, y, options);
      expectClose(model.predict(query), query.map(naiveInterpolant(x, y, options)), 1e-7);
    }
  });

  test.each([{}, { smoothing: 0.1 }, { distance: 'manhattan' }])(
    'looRmse is that of refitting with %o',
    async (options) => {
      const without = (i) => naiveInterpolant(x.toSpliced(i, 1), y.toSpliced(i, 1), options)(x[i]);
      const { summary } = await interpolate(x, y, options);
      expect(summary.looRmse / rmse(range(x.length).map(without), y)).toBeCloseTo(1, 6);
      expect(summary).toMatchObject({ method: 'dense', errorMethod: 'exact', converged: true });
      expect(summary.warnings).toEqual(options.distance ? [expect.stringContaining('indefinite')] : []);
    },
  );

  test('a large set keeps its order, and estimates looRmse from a sample', async () => {
    const many = points(2100, 2);
    const noisy = many.map(normal);
    const model = await interpolate(many, noisy, { kernel: 'linear', smoothing: 0 });
    expect(model.centers.data).toEqual(Float64Array.from(many.flat()));
    expect(worst(model.predict(many), noisy)).toBeLessThan(1e-8);
    expect(model.summary.errorMethod).toBe('sample');
    expect(model.summary.looRmse).toBeGreaterThan(1);
    expect(model.summary.looRmse).toBeLessThan(1.4);
  });

  test('several outputs are interpolated as if apart', async () => {
    const other = x.map(([u, v]) => u * v);
    const both = await interpolate(
      x,
      x.map((_, i) => [y[i], other[i]]),
    );
    const apart = [y, other].map((values) => naiveInterpolant(x, values, {}));
    expectClose(
      both.predict(query),
      query.map((point) => apart.map((surface) => surface(point))),
      1e-9,
    );
    expectClose(both.gradient(query), differences(both, query), 1e-6);
  });

  test.each([1, 2, 3])('%i points are enough', async (count) => {
    for (const options of [{}, { kernel: 'gaussian' }, { smoothing: 'auto' }, { kernel: 'quintic' }]) {
      const model = await interpolate(x.slice(0, count), y.slice(0, count), options);
      expect(worst(model.predict(x.slice(0, count)), y)).toBeLessThan(1e-9);
      expect(load(JSON.stringify(model)).predict(query).every(Number.isFinite)).toBe(true);
    }
  });
});

describe('choices', () => {
  test.each([200, 1500])(
    'a width chosen for %i points beats the thin plate and still interpolates',
    async (count) => {
      const at = points(count, 2);
      const [plate, model] = await Promise.all(
        [{}, { kernel: 'gaussian' }].map((options) => interpolate(at, at.map(wave), options)),
      );
      expect(worst(model.predict(at), at.map(wave))).toBeLessThan(1e-5);
      expect(rmse(model.predict(query), query.map(wave))).toBeLessThan(rmse(plate.predict(query), query.map(wave)) / 5);
      expect(model.summary.warnings).toEqual([]);
    },
    20_000,
  );

  test.each(['thin-plate', 'cubic', 'gaussian', 'matern52'])(
    "smoothing 'auto' takes the noise out with %s",
    async (kernel) => {
      const at = points(250, 2).map((point) => point.map((value) => 1000 * value));
      const clean = at.map((point) => wave(point.map((value) => value / 1000)));
      const model = await interpolate(
        at,
        clean.map((value) => value + 0.2 * normal()),
        { kernel, smoothing: 'auto' },
      );
      expect(rmse(model.predict(at), clean)).toBeLessThan(0.09);
      expect(model.summary.dispersion).toBeCloseTo(0.04, 1);
    },
  );

  test.each([{}, { kernel: 'matern32' }, { smoothing: 'auto' }, { kernel: 'cauchy', width: [0.3, 1] }])(
    'summary.options repeats %o',
    async (options) => {
      const at = [...x, [x[0][0] + 1e-8, x[0][1]]].map(([u, v]) => [u, 100 * v]);
      const values = [...y, y[0] + 0.3];
      const model = await interpolate(at, values, options);
      const again = await interpolate(at, values, load(JSON.stringify(model)).summary.options);
      expect(again.coefficients).toEqual(model.coefficients);
      expect(again.summary.search).toEqual([]);
    },
  );
});

describe('inputs', () => {
  test('a table is read by name', async () => {
    const model = await interpolate(
      x.map(([east, north], i) => ({ east, height: y[i], north })),
      { target: 'height' },
    );
    const rows = query.map(([east, north]) => ({ north, east }));
    expectClose(model.predict(rows), query.map(naiveInterpolant(x, y, {})), 1e-9);
  });

  test('a periodic column wraps around', async () => {
    const hours = range(25);
    const daily = (hour) => Math.exp(Math.sin((Math.PI * hour) / 12));
    const model = await interpolate(hours, hours.map(daily), { periodic: { 0: 24 }, kernel: 'cubic' });
    expect(model.summary.centers).toBe(24);
    expect(worst(model.predict([23.5, -0.5, 47.5]), [23.5, 23.5, 23.5].map(daily))).toBeLessThan(1e-3);
  });

  test('the model keeps no hold on its input', async () => {
    const data = Float64Array.from(x.flat());
    const model = await interpolate({ data, rows: x.length, columns: 2 }, y);
    data.fill(0);
    expect(worst(model.predict(x), y)).toBeLessThan(1e-10);
  });

  test.each([
    [[x, y, { lambda: 1 }], 'invalid-option', /no option "lambda"/],
    [[x, y, { smoothing: -1 }], 'invalid-option', /smoothing must be/],
    [[x, y, { scale: 'learned' }], 'invalid-option', /scale must be/],
    [[x], 'invalid-data', /values are missing/],
    [[x, y.slice(1)], 'invalid-data', /39/],
    [[x, y.map((value) => (value > 0 ? 'up' : 'down'))], 'invalid-data', /labels/],
    [[points(20_001, 2), range(20_001), { method: 'dense', smoothing: 0 }], 'too-large', /method 'local'/],
    [[points(50, 8), range(50), { method: 'local' }], 'too-large', /method 'dense'/],
  ])('bad call %# is refused', async (args, code, message) => {
    await expect(interpolate(...args)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  });
});

describe('intervals', () => {
  test.each([{}, { kernel: 'matern52' }, { distance: 'manhattan' }])(
    'vanish at the points and grow away from them with %o',
    async (options) => {
      const model = load(JSON.stringify(await interpolate(x, y, options)));
      const [far] = model.interval([[3, 3]]).standardError;
      const between = sum(model.interval(query).standardError) / query.length;
      expect(Math.max(...model.interval(x).standardError)).toBeLessThan(between / 20);
      expect(far).toBeGreaterThan(3 * between);
    },
  );

  test.each([300, 2100])(
    'cover new noisy values, from %i points',
    async (count) => {
      const [at, fresh] = [points(count, 2), points(2000, 2)];
      const observe = (point) => wave(point) + 0.1 * normal();
      const { lower, upper } = (await interpolate(at, at.map(observe), { smoothing: 'auto' })).interval(fresh);
      const covered =
        fresh.map(observe).filter((value, i) => lower[i] <= value && value <= upper[i]).length / fresh.length;
      expect(Math.abs(covered - 0.95)).toBeLessThan(0.025);
    },
    20_000,
  );
});
