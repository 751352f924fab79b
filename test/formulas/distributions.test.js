import { describe, expect, test } from 'vitest';
import { normalQuantile, studentQuantile, twoSidedP } from '../../src/formulas/distributions.ts';
import { createResponse } from '../../src/formulas/response.ts';
import { estimateTheta } from '../../src/formulas/theta.ts';
import { expectNear, reference } from './reference.js';

const quantileOf = (family, parameters) => createResponse({ family, link: 'log', ...parameters }).predictiveQuantile;

test("Student's quantiles and tails match SciPy", () => {
  for (const [p, freedom, value] of reference.student) expectNear(studentQuantile(p, freedom), value, 1e-9);
  for (const [t, freedom, value] of reference.twoSided) expectNear(twoSidedP(t, freedom), value, 1e-7);
  expect(studentQuantile(0.975, Infinity)).toBe(normalQuantile(0.975));
  expectNear(twoSidedP(normalQuantile(0.975), Infinity), 0.05, 1e-13);
  expect([twoSidedP(Infinity, 5), twoSidedP(1, 0), studentQuantile(0.9, 0)]).toEqual([0, NaN, NaN]);
});

describe('predictive quantiles', () => {
  test('match SciPy where the mean is known', () => {
    for (const [p, mean, value] of reference.poisson) expect(quantileOf('poisson')(p, mean, 0, 1, 9)).toBe(value);
    for (const [p, mean, theta, value] of reference.negativeBinomial) {
      // Exact below 1e8. Above, the success probability is within 1e-8 of an end and has lost that many digits.
      expectNear(quantileOf('negative-binomial', { theta })(p, mean, 0, 1, 9), value, 1e-8);
    }
    for (const [p, dispersion, value] of reference.gamma) {
      expectNear(quantileOf('gamma')(p, 5, 0, dispersion, Infinity), value, 1e-9);
    }
    for (const [p, mean, power, value] of reference.tweedie) {
      // The largest mean takes the three-moment approximation.
      expectNear(quantileOf('tweedie', { power })(p, mean, 0, 1.5, Infinity), value, mean > 100 ? 1e-3 : 1e-8);
    }
  });

  test('add the variance of the mean to the noise', () => {
    expectNear(quantileOf('gaussian')(0.975, 10, 9, 16, 2), 10 + 5 * 4.302652729749464, 1e-12);
    // A Poisson count whose mean is gamma-distributed is negative binomial.
    const known = quantileOf('negative-binomial', { theta: 4 })(0.9, 40, 0, 1, 9);
    expect(quantileOf('poisson')(0.9, 40, 400, 1, 9)).toBe(known);
  });

  test.each(['gaussian', 'poisson', 'negative-binomial', 'gamma', 'tweedie'])('of %s widen with doubt', (family) => {
    const quantile = quantileOf(family);
    for (const mean of [0, 1e-6, 3, 1e9, 1e30]) {
      let [lower, upper] = [Infinity, -Infinity];
      for (const doubt of [0, 0.01, 0.5, 2, 100, 1e8]) {
        const [low, high] = [0.025, 0.975].map((p) => quantile(p, mean, doubt * mean * mean, 0.5, 30));
        expect(low).toBeLessThanOrEqual(Math.min(lower, high));
        expect(high).toBeGreaterThanOrEqual(upper);
        expect(Number.isFinite(high - low)).toBe(true);
        [lower, upper] = [low, high];
      }
    }
  });
});

describe('estimateTheta', () => {
  const y = Float64Array.from(reference.theta.y);
  const means = Float64Array.from(reference.theta.means);

  test('matches SciPy', () => expectNear(estimateTheta(y, means, undefined), reference.theta.value, 1e-9));

  test('counts a weight of 2 as a repeated row', () => {
    const repeat = (values) => Float64Array.of(...values, ...values.subarray(0, 10));
    const weights = y.map((_, i) => (i < 10 ? 2 : 1));
    expectNear(estimateTheta(y, means, weights), estimateTheta(repeat(y), repeat(means), undefined), 1e-10);
  });

  test('gives the Poisson limit without overdispersion', () => {
    const theta = estimateTheta(means.map(Math.round), means, undefined);
    expect(30 / theta).toBeLessThan(1e-5);
    expect(theta).toBeLessThan(Infinity);
  });
});
