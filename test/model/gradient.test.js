import { expect, test } from 'vitest';
import { LINK_NAMES } from '../../src/formulas/links.ts';
import { fit, load } from '../../src/index.ts';
import { hill } from '../solve/naive.js';
import { draws, expectClose, NAIVE_KERNELS, range } from '../support/oracles.js';

const { points, uniform } = draws(22);
const inUnits = ([a, b, c]) => [60 * a, 40 * b, c];
const raw = points(80, 3);
const x = raw.map(inUnits);
const y = raw.map((point) => [0.5 + 0.15 * hill(point) + 0.1 * point[2], 0.4 + 0.1 * point[1] ** 2]);
// The last lies beyond the data, where a warp goes on as a line.
const query = [...points(4, 3), [1.3, -1.2, 1.4]].map(inUnits);
const base = { centers: points(10, 3).map(inUnits), kernel: 'matern52', width: 2, lambda: 1e-3 };

function expectFiniteDifferences(fitted) {
  const model = load(JSON.stringify(fitted));
  const steps = inUnits([1e-6, 1e-6, 1e-6]);
  const slopes = query.flatMap((point) => {
    const moved = (j, side) => model.predict(point.with(j, point[j] + side * steps[j]));
    return range(model.outputs).map((k) => range(3).map((j) => (moved(j, 1)[k] - moved(j, -1)[k]) / 2));
  });
  const changes = model.gradient(query).map((slope, at) => slope * steps[at % 3]);
  expectClose(changes, slopes, 1e-6);
}

const warped = {
  axes: [
    { coordinate: 0, shift: 0.5, factor: 3, warp: { low: -60, high: 60, polynomial: [0, 0.5, 0.3, 0.2] } },
    {
      coordinate: 1,
      shift: 0,
      factor: 2,
      warp: { low: -40, high: 40, bend: { center: 5, scale: 9 }, polynomial: [0, 1] },
    },
    { coordinate: 2, shift: 0, factor: 1 },
  ],
  mixing: [
    [1, 0.5, -0.2],
    [0, 0.8, 0.6],
  ],
};

const GEOMETRIES = {
  standard: { scale: 'standard' },
  unscaled: { scale: 'none', width: 90 },
  divisors: { scale: [30, 20, 0.5] },
  mahalanobis: { scale: 'mahalanobis' },
  'warped and mixed': { scale: warped },
  manhattan: { distance: 'manhattan', width: 5 },
  'warped and mixed manhattan': { scale: warped, distance: 'manhattan', width: 5 },
  sphere: { distance: 'sphere', degree: 1 },
  periodic: { periodic: { x1: 150, x3: 3 }, degree: 2 },
};

test.each(Object.keys(NAIVE_KERNELS).flatMap((kernel) => Object.keys(GEOMETRIES).map((name) => [kernel, name])))(
  'the %s kernel, %s',
  async (kernel, name) =>
    expectFiniteDifferences(await fit(x, y, { ...base, kernel, alpha: 0.7, ...GEOMETRIES[name] })),
);

test.each(LINK_NAMES)('the %s link', async (link) => expectFiniteDifferences(await fit(x, y, { ...base, link })));

test.each([
  { basis: 'linear' },
  { basis: 'polynomial', degree: 3, lambda: 0.1 },
  { basis: 'polynomial', intercept: false },
  { centers: 12, lambda: 1e-3 },
  { centers: 6, refine: true, lambda: 1e-3 },
])('%j', async (options) => expectFiniteDifferences(await fit(x, y, options)));

test('the softmax', async () => {
  const labels = raw.map(([a]) => 'abc'[Math.floor(0.75 * (a + 1 + 2 * uniform()))]);
  expectFiniteDifferences(await fit(x, labels, base));
});

test("the caller's functions", async () => {
  const basis = [([a]) => Math.sin(a / 30), ([, b, c]) => b * c];
  const model = await fit(
    x,
    x.map((row) => 2 * basis[0](row) - basis[1](row)),
    { basis },
  );
  expectClose(
    model.gradient(query),
    query.map(([a, b, c]) => [Math.cos(a / 30) / 15, -c, -b]),
    1e-7,
  );
});

test('a term adds 0 at its kink', async () => {
  const model = await fit([0, 1, 2], [1, 0, 1], { kernel: 'linear', centers: [1], scale: 'none', lambda: 0 });
  expect(Array.from(model.gradient([0, 1, 2]), Math.round)).toEqual([-1, 0, 1]);
});
