// Whole fits on a GPU against the same on the CPU. RBFIT_BACKEND=cuda runs this file.
import { describe, expect, test } from 'vitest';
import { fit, interpolate } from '../../src/index.ts';
import { draws, expectClose, rmse } from '../support/oracles.js';

const d = draws(11);
const surface = ([a, b, c]) => Math.sin(2 * a) + b * c;
const [x, query] = [d.points(600, 3), d.points(50, 3)];
const y = x.map((row) => surface(row) + 0.1 * d.normal());
const given = { kernel: 'matern52', centers: 40, width: 2, lambda: 0.01 };

describe.runIf(process.env.RBFIT_BACKEND === 'cuda')('on a GPU', () => {
  test.each([
    ['least squares', fit, y, given],
    ['a search over widths and λ', fit, y, { ...given, width: [0.5, 2, 8], lambda: [1e-3, 1, 100] }],
    ['the kernel penalty', fit, y, { ...given, kernel: 'thin-plate', penalty: 'kernel' }],
    ['Mahalanobis scaling', fit, y, { ...given, scale: 'mahalanobis' }],
    [
      'weighted counts',
      fit,
      y.map((v) => d.poisson(Math.exp(v))),
      { ...given, family: 'poisson', weights: y.map(Math.exp) },
    ],
    ['three labels', fit, y.map((v) => (v < -0.4 ? 'low' : v < 0.4 ? 'middle' : 'high')), given],
    ['interpolation', interpolate, y, {}],
  ])('%s gives the model that the CPU does', async (_, call, targets, options) => {
    const expected = (await call(x, targets, options)).predict(query);
    const model = await call(x, targets, { ...options, backend: 'cuda' });
    expectClose(model.predict(query), expected, 1e-7);
    expectClose(await model.predictAsync(query, { backend: 'cuda' }), model.predict(query), 1e-10);
  });

  test('a fit with everything left to the search is closer to the truth than the noise is', async () => {
    const model = await fit(x, y, { backend: 'cuda' });
    expect(rmse(model.predict(query), query.map(surface))).toBeLessThan(0.05);
  });

  test('two fits at once give what each gives alone', async () => {
    const predictions = async (width) => (await fit(x, y, { ...given, width, backend: 'cuda' })).predict(query);
    const alone = [await predictions(1), await predictions(3)];
    expect(await Promise.all([1, 3].map(predictions))).toEqual(alone);
  });
});
