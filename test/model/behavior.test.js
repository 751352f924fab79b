import { describe, expect, test } from 'vitest';
import { fit } from '../../src/index.ts';
import { hill, inner, kernelValues, solve } from '../solve/naive.js';
import { draws, expectClose, flip, NAIVE_KERNELS, product, range, rmse, sum } from '../support/oracles.js';

const { points, normal, uniform, poisson } = draws(21);
const x = points(120, 2);
const y = x.map((point) => hill(point) + 0.1 * normal());
const query = points(20, 2);
const fixed = { kernel: 'gaussian', centers: x.slice(0, 10), width: 1, scale: 'none', lambda: 0 };
const usual = await fit(x, y);
const kernels = Object.keys(NAIVE_KERNELS);

describe('default options', () => {
  const predictionsAfter = async (change) => (await fit(x.map(change), y)).predict(query.map(change));

  test('a constant column changes nothing, and is named', async () => {
    const withConstant = (row) => [...row, 0.1];
    const model = await fit(x.map(withConstant), y);
    expectClose(model.predict(query.map(withConstant)), usual.predict(query), 1e-9);
    expect(model.summary.warnings).toEqual([expect.stringContaining('x3')]);
  });

  test.each([1e-12, 1e6])('a column multiplied by %d changes nothing', async (factor) => {
    expectClose(await predictionsAfter(([a, b]) => [a * factor, b]), usual.predict(query), 1e-6);
  });

  test('a shift of 1e9 changes nothing, to the precision left', async () => {
    const shifted = (row) => row.map((value) => value + 1e9);
    expectClose(await predictionsAfter(shifted), usual.predict(query), 1e-4);
    const [near, far] = await Promise.all([x, x.map(shifted)].map((rows) => fit(rows, y, { basis: 'linear' })));
    expectClose(far.summary.standardErrors.slice(1), near.summary.standardErrors.slice(1), 1e-6);
    expectClose(far.interval(query.map(shifted)).standardError, near.interval(query).standardError, 1e-6);
  });

  test('1,000 added to y raises the predictions by 1,000', async () => {
    const raised = (
      await fit(
        x,
        y.map((value) => value + 1000),
      )
    ).predict(query);
    expectClose(
      raised.map((value) => value - 1000),
      usual.predict(query),
      1e-6,
    );
  });

  test('far outliers with weight 0 have no effect', async () => {
    const model = await fit([[1e6, -1e6], ...x], [1e9, ...y], { weights: [0, ...y.map(() => 1)] });
    expect(model.summary.lambda).toBeCloseTo(usual.summary.lambda, 9);
    expectClose(model.centers.data, usual.centers.data, 1e-12);
    expectClose(model.predict(query), usual.predict(query), 1e-9);
  });

  test('a noisy sine is fitted closer to the clean one than the noise is', async () => {
    const times = range(150).map((i) => i / 15);
    const clean = times.map(Math.sin);
    const model = await fit(
      times,
      clean.map((value) => value + 0.3 * normal()),
    );
    expect(rmse(model.predict(times), clean)).toBeLessThan(0.15);
  });

  test.each([2, 3])('%d classes that separate are finite, and warn only at λ = 0', async (classes) => {
    const labels = x.map(([a]) => 'abc'[Math.floor(((a + 1) * classes) / 2)]);
    const model = await fit(x, labels);
    expect([...model.coefficients, ...model.interval(query).lower].every(Number.isFinite)).toBe(true);
    expect(model.summary.warnings).toEqual([]);
    expect(model.classify(x).filter((label, i) => label !== labels[i]).length).toBeLessThan(4);
    expect((await fit(x, labels, fixed)).summary.warnings).toEqual([expect.stringMatching(/separate/)]);
  });

  test('summary.options gives the same model', async () => {
    const again = await fit(x, y, usual.summary.options);
    expect(again.predict(query)).toEqual(usual.predict(query));
    expect(again.interval(query)).toEqual(usual.interval(query));
  });

  test('one row alone gets its prediction in the batch', () => {
    expect(query.map((row) => usual.predict(row)[0])).toEqual([...usual.predict(query)]);
  });
});

describe('centers', () => {
  test('10 asked of 4 distinct points are 4, with a warning', async () => {
    const model = await fit(
      x.map((_, i) => x[i % 4]),
      y,
      { centers: 10 },
    );
    expect(model.centers.rows).toBe(4);
    expect(model.summary.warnings).toEqual([expect.stringMatching(/\b4\b/)]);
  });

  test('two identical ones at λ = 0 predict as one does', async () => {
    const doubled = await fit(x, y, { ...fixed, centers: [...fixed.centers, x[0]] });
    expectClose(doubled.predict(query), (await fit(x, y, fixed)).predict(query), 1e-9);
  });

  test('12 on 4 rows give the fit of least norm, and its rank', async () => {
    const [rows, centers] = [x.slice(0, 4), x.slice(4, 16)];
    const model = await fit(rows, y.slice(0, 4), { ...fixed, centers });
    const values = kernelValues(rows, centers, 'gaussian');
    const bordered = [...product(values, flip(values)).map((row) => [...row, 1]), [1, 1, 1, 1, 0]];
    const duals = solve(bordered, [...y.slice(0, 4), 0]);
    expectClose(model.coefficients, [duals[4], ...flip(values).map((column) => inner(column, duals))], 1e-9);
    expect(model.summary.rank).toBe(4);
  });

  test('225,000 points, all as centers, are refused with advice', async () => {
    const many = Float64Array.from(range(225_000));
    const refusal = { code: 'too-large', message: expect.stringMatching(/count/) };
    await expect(fit(many, many, { centers: 'all' })).rejects.toMatchObject(refusal);
  });
});

test('Mahalanobis scaling drops a redundant direction, and says so', async () => {
  const collinear = ([a, b]) => [a, b, a - 2 * b];
  const options = { ...fixed, scale: 'mahalanobis' };
  const model = await fit(x.map(collinear), y, { ...options, centers: fixed.centers.map(collinear) });
  expect(model.summary.warnings).toEqual([expect.stringMatching(/redundant/)]);
  expectClose(model.predict(query.map(collinear)), (await fit(x, y, options)).predict(query), 1e-8);
});

describe.each(kernels)('%s', (kernel) => {
  test.each(['ridge', 'kernel'])('the training error never falls as the %s penalty rises', async (penalty) => {
    let before = 0;
    for (let power = -8; power <= 4; power++) {
      const model = await fit(x, y, { ...fixed, centers: x.slice(0, 40), kernel, penalty, lambda: 10 ** power });
      const error = rmse(model.predict(x), y);
      expect(error).toBeGreaterThanOrEqual(before * (1 - 1e-9));
      before = error;
    }
  });

  test.each([{}, { centers: 'all', penalty: 'kernel' }])('all is finite on a center, with %j', async (options) => {
    const model = await fit(x, y, { ...fixed, kernel, lambda: 1e-3, ...options });
    const results = [model.predict(x[0]), model.gradient(x[0]), ...Object.values(model.interval(x[0]))];
    expect(results.every((values) => values.every(Number.isFinite))).toBe(true);
  });
});

test('longitudes 180 and −180 are one place on the sphere', async () => {
  const model = await fit(
    x.map(([a, b]) => [180 * a, 80 * b]),
    y,
    { distance: 'sphere', centers: 20, width: 1 },
  );
  expect(model.predict([180, 30])).toEqual(model.predict([-180, 30]));
});

test('50 targets get the results of 50 separate fits', async () => {
  const targets = points(x.length, 50, normal);
  const options = { ...fixed, lambda: 0.1 };
  const together = await fit(x, targets, options);
  const apart = await Promise.all(flip(targets).map((target) => fit(x, target, options)));
  expectClose(together.predict(query), flip(apart.map((model) => [...model.predict(query)])), 1e-11);
  expectClose(together.interval(query).upper, flip(apart.map((model) => [...model.interval(query).upper])), 1e-9);
});

describe('counts and classes', () => {
  test('one class only, or a negative count, is an error that says so', async () => {
    const refusal = (pattern) => ({ code: 'invalid-data', message: expect.stringMatching(pattern) });
    await expect(
      fit(
        x,
        y.map(() => 1),
        { family: 'binomial' },
      ),
    ).rejects.toMatchObject(refusal(/one|only/));
    await expect(fit([1, 2, 3], [2, -1, 0], { family: 'poisson' })).rejects.toMatchObject(refusal(/negative/));
  });

  test('Poisson converges on a predictor up to 3,000', async () => {
    const sizes = range(300).map(() => 3000 * uniform());
    const counts = sizes.map((size) => poisson(Math.exp(size / 1000)));
    const model = await fit(sizes, counts, { basis: 'linear', family: 'poisson' });
    expect(model.summary.converged).toBe(true);
    expectClose(
      [sum(model.predict(sizes)), inner(model.predict(sizes), sizes)],
      [sum(counts), inner(counts, sizes)],
      1e-10,
    );
  });

  test.each([{}, { basis: 'linear' }])('counts in proportion to exposure give that rate, with %j', async (options) => {
    const model = await fit([1, 2, 3], [2, 20, 200], { ...options, exposure: [1, 10, 100] });
    expectClose(model.predict([1, 2, 3], { exposure: 1 }), [2, 2, 2], 1e-9);
    expect(model.summary.nullDeviance).toBeCloseTo(0, 9);
  });
});
