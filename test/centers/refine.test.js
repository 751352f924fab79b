import { describe, expect, test } from 'vitest';
import { inMemory } from '../../src/data/dataset.ts';
import { coordinateCount, flatChart } from '../../src/design/chart.ts';
import { inputColumns } from '../../src/design/rules.ts';
import { withJob } from '../../src/engine/start.ts';
import { KERNEL_NAMES } from '../../src/formulas/kernels.ts';
import { createResponse } from '../../src/formulas/response.ts';
import { fit, load } from '../../src/index.ts';
import { projectionOf } from '../../src/tune/projection.ts';
import { structureOf } from '../../src/tune/shape.ts';
import { openStudy } from '../../src/tune/study.ts';
import { draws, expectClose, range, rmse, sum, toMatrix } from '../support/oracles.js';

const GAUSSIAN = { family: 'gaussian', link: 'identity' };

/** The analytic gradient and central differences, at a random point `reach` from the start. */
function gradients({ kernel = 'gaussian', manhattan = false, chart = flatChart(3), spec = GAUSSIAN, ...given }) {
  const { uniform, points } = draws(1);
  const { spread = 1, reach = 0.2, target = ([a, b]) => [Math.sin(a + b), a * b] } = given;
  const x = points(80, 3, () => spread * (2 * uniform() - 1));
  const [weights, offset] = [1, 0].map((least) => Float64Array.from(x, () => least + uniform() / 4));
  const y = toMatrix(
    x.map((row) =>
      target(
        row.map((value) => value / spread),
        uniform,
      ),
    ),
  );
  const rows = { x: toMatrix(x), y, weights, offset };
  const axes = range(coordinateCount(chart)).map((coordinate) => ({
    coordinate,
    shift: 0.1,
    factor: chart.sphere && [0, 1, 3].includes(coordinate) ? 1 : 1 / spread,
  }));
  const space = given.space?.(axes) ?? { axes };
  return withJob({}, async (job) => {
    const columns = inputColumns(['a', 'b', 'c']);
    const known = { job, data: inMemory(rows), seed: 0, chart, columns, response: createResponse(spec), warnings: [] };
    const study = await openStudy(known, []);
    const shape = { space, kernel, width: 1.6, penalty: 'ridge', centers: toMatrix(x.slice(0, 4)) };
    const start = structureOf(study, { alpha: 0.7, manhattan, intercept: true, degree: 1 }, shape);
    const { size, evaluate } = projectionOf(study, start, rows, 0.01, {});
    const point = Float64Array.from(range(size), () => reach * (2 * uniform() - 1));
    const { gradient } = await evaluate(point);
    const step = 1e-6;
    const differences = [];
    for (const k of range(size)) {
      const valueAt = async (change) => (await evaluate(point.with(k, point[k] + change))).value;
      differences.push(((await valueAt(step)) - (await valueAt(-step))) / (2 * step));
    }
    return [gradient, differences];
  });
}

describe('the gradient of the projected objective matches finite differences', () => {
  test.each(KERNEL_NAMES)('%s', async (kernel) => {
    for (const manhattan of [false, true]) expectClose(...(await gradients({ kernel, manhattan })), 1e-5);
  });

  test('through warps and a full metric', async () => {
    const warp = { low: -0.8, high: 0.9, bend: { center: 0.1, scale: 0.5 }, polynomial: [0, 1, 0.5, 0.2] };
    const mixing = [
      [1, 0.5, 0],
      [-0.3, 1, 2],
    ];
    const space = ([first, ...rest]) => ({ axes: [{ ...first, warp }, ...rest], mixing });
    expectClose(...(await gradients({ space })), 1e-5);
  });

  test('on the sphere, past the poles, and around a period', async () => {
    const chart = { columns: 3, sphere: true, periodic: [{ column: 2, period: 100 }] };
    expectClose(...(await gradients({ chart, spread: 85, reach: 1.5 })), 1e-5);
  });

  test.each([
    ['poisson', 'log', ([a, b]) => [Math.round(4 * Math.exp(-a * a - b))]],
    ['binomial', 'probit', ([a, b], uniform) => [Number(a * b + uniform() > 0.5)]],
    [
      'multinomial',
      'logit',
      ([a], uniform) =>
        [0, 1, 2].map(
          (
            (at) => (k) =>
              Number(k === at)
          )(Math.floor(a * a + 2 * uniform())),
        ),
    ],
  ])('%s', async (family, link, target) => {
    expectClose(...(await gradients({ spec: { family, link }, target })), 1e-5);
  });
});

const PEAKS = [
  { center: [-0.5, 0.3], width: 0.2, height: 2 },
  { center: [0.4, 0.4], width: 0.5, height: 1 },
  { center: [0.1, -0.5], width: 0.3, height: 1.5 },
];
const peaks = ([a, b]) =>
  sum(
    PEAKS.map(
      ({ center, width, height }) => height * Math.exp(-((Math.hypot(a - center[0], b - center[1]) / width) ** 2)),
    ),
  );

/** The peaks are round in these units, and would not be in a learned space. */
const scale = 'none';

function sample(seed, rows, noise = 0.05) {
  const { points, normal } = draws(seed);
  const x = points(rows, 2);
  return [x, x.map((row) => peaks(row) + noise * normal())];
}

describe('refine', () => {
  const [x, y] = sample(2, 400);
  const [newX, newY] = sample(3, 2000);

  test('finds the centers and widths that made the data', async () => {
    const centers = PEAKS.map(({ center }) => center.map((value) => value + 0.15));
    const model = await fit(...sample(4, 300, 0), { centers, scale, width: 0.4, lambda: 0, refine: true });
    expectClose(
      model.centers.data,
      PEAKS.map(({ center }) => center),
      1e-4,
    );
    expectClose(
      model.widths,
      PEAKS.map(({ width }) => width),
      1e-4,
    );
    expect(model.summary.lambda).toBe(0);
  });

  test('reaches the noise with few centers, says so, and can be repeated and saved', async () => {
    const model = await fit(x, y, { centers: 8, scale, refine: true });
    const error = rmse(model.predict(newX), newY);
    expect(error).toBeLessThan(0.06);
    expect(Math.abs(model.summary.expectedError.model / error - 1)).toBeLessThan(0.15);
    const again = await fit(x, y, JSON.parse(JSON.stringify(model.summary.options)));
    expect(again.predict(newX)).toEqual(model.predict(newX));
    expect(load(JSON.stringify(model)).predict(newX)).toEqual(model.predict(newX));
  });

  test('keeps its start, and promises nothing, on pure noise', async () => {
    const noise = x.map(draws(5).normal);
    const [plain, refined] = await Promise.all([false, true].map((refine) => fit(x, noise, { centers: 10, refine })));
    expect(refined.predict(newX)).toEqual(plain.predict(newX));
    expect(refined.summary.warnings.join()).toMatch(/left as they started/);
  });

  test.each([
    { kernel: 'cubic' },
    { kernel: 'wendland', distance: 'manhattan' },
    { kernel: 'matern12', scale: 'mahalanobis', lambda: 0.01 },
    { centers: { method: 'greedy', count: 6 }, degree: 1 },
    { centers: { method: 'random', count: 6 }, intercept: false },
    { periodic: { 0: 2 } },
    { scale: 'learned' },
  ])('lowers the validation error with %j, and keeps what was given', async (given) => {
    const options = { centers: 6, scale, validation: { x: newX, y: newY }, ...given };
    const [plain, refined] = await Promise.all([false, true].map((refine) => fit(x, y, { ...options, refine })));
    expect(rmse(refined.predict(newX), newY)).toBeLessThan(rmse(plain.predict(newX), newY));
    expect(refined.centers.rows).toBe(6);
    const { centers: _, scale: __, ...kept } = given;
    expect(refined.summary.options).toMatchObject(kept);
    expect((await fit(x, y, refined.summary.options)).predict(newX)).toEqual(refined.predict(newX));
  });

  test('serves counts with an exposure', async () => {
    const { poisson } = draws(6);
    const exposure = x.map((_, i) => 1 + (i % 5));
    const counts = x.map((row, i) => poisson(exposure[i] * Math.exp(peaks(row))));
    const errors = [];
    for (const refine of [false, true]) {
      const model = await fit(x, counts, { centers: 6, scale, exposure, refine });
      errors.push(rmse(model.predict(newX, { exposure: 1 }).map(Math.log), newX.map(peaks)));
    }
    expect(errors[1]).toBeLessThan(errors[0] / 2);
  });

  test('does no harm where a move takes the means out of the range of their link', async () => {
    const { poisson } = draws(10);
    const counts = x.map((row) => poisson(0.3 + 5 * peaks(row)));
    const options = { centers: 6, scale, family: 'poisson', link: 'identity' };
    const [plain, refined] = await Promise.all([false, true].map((refine) => fit(x, counts, { ...options, refine })));
    expect(refined.summary.deviance).toBeLessThanOrEqual(plain.summary.deviance);
  });

  test('is not fooled by related rows, given their groups', async () => {
    const { normal } = draws(7);
    const sites = x.slice(0, 60).map((point) => ({ point, level: normal() }));
    const groups = range(360).map((i) => i % 60);
    const near = groups.map((site) => sites[site].point.map((value) => value + 0.002 * normal()));
    const levels = groups.map((site) => sites[site].level + 0.01 * normal());
    const model = await fit(near, levels, { centers: 30, groups, refine: true });
    expect(model.summary.expectedError.model).toBeGreaterThan(0.75);
  });

  test('chooses a count, starts from every row, and copes with very few', async () => {
    expect(rmse((await fit(x, y, { scale, refine: true })).predict(newX), newY)).toBeLessThan(0.07);
    expect((await fit(x.slice(0, 30), y.slice(0, 30), { centers: 'all', refine: true })).centers.rows).toBe(30);
    const few = await fit(x.slice(0, 4), y.slice(0, 4), { refine: true });
    expect(few.summary.warnings).toEqual([expect.stringMatching(/at least 10/)]);
  });

  test('names what it cannot be combined with', async () => {
    await expect(fit(x, y, { refine: true, penalty: 'kernel' })).rejects.toThrow(/one width for all centers/);
    await expect(fit(x, y, { refine: true, basis: 'linear' })).rejects.toThrow(/refine is only for/);
    await expect(fit(x, y, { centers: x.slice(0, 3), widths: [1, 2] })).rejects.toThrow(/widths has 2 values/);
    await expect(fit(...sample(8, 3000), { centers: 'all', refine: true })).rejects.toMatchObject({
      code: 'too-large',
    });
  });
});

test('given widths are used exactly, and λ is chosen for them', async () => {
  const [x, y] = sample(9, 200);
  const widths = PEAKS.map(({ width }) => width);
  const model = await fit(x, y, {
    kernel: 'gaussian',
    scale,
    centers: PEAKS.map(({ center }) => center),
    widths,
  });
  expect(Array.from(model.widths)).toEqual(widths);
  expectClose(model.coefficients, [0, ...PEAKS.map(({ height }) => height)], 0.04);
});
