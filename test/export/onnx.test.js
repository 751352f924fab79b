import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { describe, expect, test } from 'vitest';
import { toOnnx } from '../../src/export/onnx.ts';
import { KERNEL_NAMES } from '../../src/formulas/kernels.ts';
import { LINK_NAMES } from '../../src/formulas/links.ts';
import { fit, interpolate } from '../../src/index.ts';
import { draws, expectClose, range } from '../support/oracles.js';

env.wasm.numThreads = 1;

/** The exported model's prediction. Each input is an array of numbers, of rows or of text. */
async function served(model, inputs) {
  const tensorOf = (values) =>
    typeof values[0] === 'string'
      ? new Tensor('string', values, [values.length])
      : new Tensor('float64', values.flat(), [values.length, ...(values[0].length ? [values[0].length] : [])]);
  const session = await InferenceSession.create(toOnnx(model));
  expect(session.inputNames).toEqual(Object.keys(inputs));
  const feeds = Object.fromEntries(Object.entries(inputs).map(([name, values]) => [name, tensorOf(values)]));
  const { prediction } = await session.run(feeds);
  await session.release();
  expect(prediction.dims).toEqual([Object.values(inputs)[0].length, model.outputs]);
  return prediction.data;
}

const { points, uniform, poisson } = draws(1);
const x = points(120, 3);
const y = x.map(([a, b, c]) => 2 + Math.sin(2 * a) + (b * c) / 2);
/** Some lie on centers, and some far outside the data. */
const newX = [...x.slice(0, 10), ...points(30, 3, () => 6 * uniform() - 3)];
const fixed = { kernel: 'matern32', centers: x.slice(0, 15), width: 1.5, lambda: 0.01 };

const agrees = async (model, rows = newX, tolerance = 1e-12) =>
  expectClose(await served(model, { x: rows }), model.predict(rows), tolerance);

describe('onnxruntime predicts what the model does', () => {
  test.each(KERNEL_NAMES)('with the %s kernel', async (kernel) => {
    for (const distance of ['euclidean', 'manhattan'])
      await agrees(await fit(x, y, { ...fixed, kernel, alpha: 0.7, distance }));
  });

  const warp = { low: -0.9, high: 0.8, polynomial: [0, 1, 0.4, 0.1] };
  const axes = [
    { coordinate: 0, warp, shift: 0.3, factor: 1.7 },
    { coordinate: 2, warp: { ...warp, bend: { center: 0.1, scale: 0.3 } }, shift: 0.1, factor: 0.9 },
  ];
  const step = { coordinate: 0, warp: { low: 0.1, high: 0.3, polynomial: [0, 0, 0, 10, -15, 6] }, shift: 0, factor: 1 };
  test.each([
    ['a polynomial part', { ...fixed, degree: 2 }],
    ['no intercept', { ...fixed, intercept: false }],
    ['the Mahalanobis distance', { ...fixed, scale: 'mahalanobis' }],
    ['warps', { ...fixed, scale: { axes } }],
    ['a step', { ...fixed, scale: { axes: [...axes, step] } }],
    [
      'warps and mixing',
      {
        ...fixed,
        scale: {
          axes,
          mixing: [
            [1, 0.3],
            [-0.7, 2],
          ],
        },
      },
    ],
    ['one center and one mixed axis', { ...fixed, centers: 1, scale: { axes: axes.slice(1), mixing: [[1.3]] } }],
    ['own widths', { ...fixed, widths: range(15).map((j) => 1 + j / 7) }],
    ['a linear basis', { basis: 'linear' }],
    ['a penalized polynomial basis', { basis: 'polynomial', degree: 3, lambda: 0.1 }],
  ])('with %s', async (_, options) => agrees(await fit(x, y, options)));

  // These have large coefficients that cancel, which magnifies rounding on both sides.
  test('with everything chosen from the data', async () => agrees(await fit(x, y), newX, 1e-7));
  test('for an interpolant', async () => agrees(await interpolate(x, y), newX, 1e-10));

  test('on the sphere with a periodic column, and NaN beyond a pole', async () => {
    const places = x.map(([a, b, c]) => [360 * a, 90 * b, 1000 * c]);
    const model = await fit(places, y, { ...fixed, centers: 15, distance: 'sphere', periodic: { 2: 24 }, degree: 1 });
    await agrees(model, [...places, [180, 90, 24], [-180, -90, 1e12]]);
    expect(await served(model, { x: [[0, 91, 0]] })).toEqual(Float64Array.of(Number.NaN));
  });

  test('for several targets, and for labels', async () => {
    await agrees(
      await fit(
        x,
        x.map(([a, b], i) => [y[i], a * b]),
        fixed,
      ),
    );
    await agrees(
      await fit(
        x,
        y.map((value) => 'abc'[Math.round(value) % 3]),
        fixed,
      ),
    );
  });

  test.each(LINK_NAMES)('under the %s link, entry by entry far into its tails', async (link) => {
    const share = ['logit', 'probit', 'cloglog'].includes(link);
    const options = { ...fixed, link, family: share ? 'binomial' : 'gaussian', offset: x.map(() => 0) };
    const model = await fit(
      x,
      y.map((value) => value / 4),
      options,
    );
    const offset = x.map((_, i) => (share ? i / 3 - 30 : i / 4));
    const expected = model.predict(x, { offset });
    const ratios = (await served(model, { x, offset })).map((mean, i) => mean / expected[i]);
    expectClose(
      ratios,
      x.map(() => 1),
      1e-11,
    );
  });
});

describe('a table', () => {
  const rows = range(600).map((i) => ({
    size: i % 4 === 0 ? null : uniform(),
    color: ['red', 'grün', 'blue', null][(i % 7) % 4],
    when: new Date(Date.UTC(2020, 0, i % 300)),
    shop: `shop ${i % 70}`,
    x: i % 5 === 0,
    years: 1 + (i % 3),
    claims: poisson(1 + (i % 70) / 20),
  }));
  const inputsOf = (table) => ({
    x: table.map(({ size, when }) => [size ?? Number.NaN, Number(when ?? Number.NaN)]),
    exposure: table.map(({ years }) => years),
    color: table.map(({ color }) => color ?? ''),
    shop: table.map(({ shop }) => shop),
    x_: table.map(({ x }) => String(x)),
  });
  const fitted = fit(rows, { ...fixed, target: 'claims', exposure: 'years', centers: 20, width: 4, degree: 1 });

  test('with categories, dates, empty cells and an exposure', async () => {
    const model = await fitted;
    expectClose(await served(model, inputsOf(rows)), model.predict(rows), 1e-12);
  });

  test('gives NaN for just the rows that predict refuses', async () => {
    const changes = [{ color: 'pink' }, { shop: '' }, { when: null }, { years: 0 }, {}];
    const means = await served(await fitted, inputsOf(changes.map((change) => ({ ...rows[1], ...change }))));
    expect(Array.from(means, Number.isNaN)).toEqual([true, true, true, true, false]);
  });
});

test('a model that cannot be exported says why', async () => {
  const custom = await fit(x, y, { basis: [([a]) => a] });
  expect(() => toOnnx(custom)).toThrow(/JavaScript functions/);
  expect(() => toOnnx({ format: 'rbfit' })).toThrow(/takes a model/);
});
