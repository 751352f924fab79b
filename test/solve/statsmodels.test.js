import { describe, expect, test } from 'vitest';
import { fit } from '../../src/index.ts';
import reference from '../fixtures/regressions.json';
import { expectClose, range, sum } from '../support/oracles.js';

const { x, weights, offset, query, targets } = reference;

describe.each(reference.glms)('$options.family with the $options.link link, weights and an offset', (want) => {
  const fitted = () => fit(x, targets[want.target], { basis: 'linear', weights, offset, ...want.options });

  test('has the coefficients and statistics of statsmodels', async () => {
    const { coefficients, summary } = await fitted();
    expect(summary.warnings).toEqual([]);
    expectClose(coefficients, want.coefficients, 1e-8);
    expectClose(summary.standardErrors, want.standardErrors, 1e-7);
    for (const name of ['deviance', 'nullDeviance', 'dispersion']) expectClose([summary[name]], [want[name]], 1e-8);
    expectClose([summary.aic], [want.aic], 1e-7);
    // Where the dispersion is estimated, statsmodels takes the normal test and rbfit Student's.
    if (want.dispersion === 1) expectClose(summary.pValues, want.pValues, 1e-6);
  });

  test('has its intervals of the mean', async () => {
    const interval = (await fitted()).interval(query, { kind: 'mean', level: 0.9, offset: 0 });
    // statsmodels lets an interval run below the least possible mean.
    const expected = { ...want, lower: want.lower.map((end) => Math.max(0, end)) };
    for (const name of ['lower', 'upper', 'standardError']) expectClose(interval[name], expected[name], 1e-7);
  });
});

test.each(reference.leastSquares)(
  'least squares of degree $degree, weighted $weighted, intercept $intercept',
  async ({ degree, weighted, intercept, ...want }) => {
    const options = { basis: 'polynomial', degree, intercept, weights: weighted ? weights : undefined };
    const model = await fit(x, targets.amount, options);
    expectClose(model.coefficients, want.coefficients, 1e-11);
    for (const name of ['standardErrors', 'pValues']) expectClose(model.summary[name], want[name], 1e-9);
    expect(model.summary.aic).toBeCloseTo(want.aic, 8);
    const mean = model.interval(query, { kind: 'mean', level: 0.9 });
    const observation = model.interval(query, { level: 0.9, weights: [1, 3] });
    expectClose(mean.standardError, want.mean_se, 1e-10);
    for (const end of ['lower', 'upper']) {
      expectClose(mean[end], want[`mean_ci_${end}`], 1e-10);
      expectClose(observation[end], want[`obs_ci_${end}`], 1e-10);
    }
  },
);

test('an estimated theta is the likeliest, and counts as a parameter', async () => {
  const want = reference.estimatedTheta;
  const { coefficients, summary } = await fit(x, targets.spread, { basis: 'linear', family: 'negative-binomial' });
  expectClose(coefficients, want.coefficients, 1e-7);
  expectClose([summary.theta, summary.aic], [want.theta, want.aic], 1e-7);
});

describe('multinomial', () => {
  const want = reference.multinomial;
  const fitted = () => fit(x, targets.label, { basis: 'linear', family: 'multinomial' });

  test('has the statistics of the symmetric softmax', async () => {
    const { coefficients, summary } = await fitted();
    expectClose(coefficients, want.coefficients, 1e-9);
    const errors = want.covariance.map((row, j) => Math.sqrt(row[j]));
    expectClose(summary.standardErrors, errors, 1e-7);
    expectClose([summary.deviance, summary.aic, summary.effectiveDof], [want.deviance, want.aic, 6], 1e-10);
  });

  test("has the delta method's error of each probability", async () => {
    const model = await fitted();
    const errors = query.flatMap((point) => {
      const shares = model.predict([point]);
      return range(3).map((k) => {
        const slopes = range(3).flatMap((l) => [1, ...point].map((v) => v * shares[k] * (Number(k === l) - shares[l])));
        return Math.sqrt(sum(want.covariance.flatMap((row, i) => row.map((v, j) => v * slopes[i] * slopes[j]))));
      });
    });
    expectClose(model.interval(query).standardError, errors, 1e-7);
  });
});
