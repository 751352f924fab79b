import { describe, expect, test } from 'vitest';
import { FAMILIES, FAMILY_NAMES } from '../../src/formulas/families.ts';
import { LINK_NAMES, LINKS } from '../../src/formulas/links.ts';
import { createResponse } from '../../src/formulas/response.ts';
import { countRivals, toLogitVariances } from '../../src/formulas/softmax.ts';
import { expectNear, reference } from './reference.js';

const matrix = (values, columns = 1) => ({ data: Float64Array.from(values), rows: values.length / columns, columns });
const nudged = (eta, index, step) => ({ ...eta, data: eta.data.with(index, eta.data[index] + step) });
const STEP = 1e-6;

function evaluate(response, eta, y) {
  const [means, score, curvature] = [0, 1, 2].map(() => new Float64Array(eta.data.length));
  const deviances = new Float64Array(eta.rows);
  response.means(eta, means);
  response.deviances(eta, y, deviances);
  response.linearize(eta, y, score, curvature);
  return { means, deviances, score, curvature };
}

test.each(LINK_NAMES)('the %s link agrees with itself', (name) => {
  const link = LINKS[name];
  for (const mean of [0.01, 0.4, 0.93]) {
    const eta = link.predictor(mean);
    expectNear(link.mean(eta), mean, 1e-13);
    expectNear(link.slope(eta), (link.mean(eta + STEP) - link.mean(eta - STEP)) / (2 * STEP), 1e-7);
    expectNear(link.logMean(eta), Math.log(mean), 1e-12);
    expectNear(link.logComplement(eta), Math.log1p(-mean), 1e-12);
    expectNear(link.meanRate(eta), link.slope(eta) / mean, 1e-12);
    expectNear(link.complementRate(eta), link.slope(eta) / (1 - mean), 1e-12);
  }
});

test('the probability links keep their digits in the tails', () => {
  for (const [eta, value] of reference.logNormal) expectNear(LINKS.probit.logMean(eta), value, 1e-12);
  expectNear(LINKS.logit.logMean(100), -Math.exp(-100), 1e-15);
  expect([LINKS.logit.logMean(-900), LINKS.cloglog.logMean(-900)]).toEqual([-900, -900]);
});

test.each(reference.responses)('$spec.family with $spec.link matches statsmodels', (expected) => {
  const response = createResponse(expected.spec);
  const [eta, y, weights] = [matrix(expected.eta), matrix(expected.y), Float64Array.from(expected.weights)];
  const actual = evaluate(response, eta, y);
  for (const key of ['means', 'deviances', 'curvature']) {
    for (let i = 0; i < eta.rows; i++) expectNear(actual[key][i], expected[key][i], 1e-10);
  }
  expectNear(response.pearson(eta, y, weights), expected.pearson, 1e-12);
  expectNear(response.logLikelihood(eta, y, weights, expected.dispersion), expected.logLikelihood, 1e-10);
});

const specs = FAMILY_NAMES.flatMap((family) => FAMILIES[family].links.map((link) => ({ family, link })));

describe.each(specs)('$family with $link', (spec) => {
  const response = createResponse(spec);
  const y = matrix([0.2, 0.5, 0.3, 0.7, 0.1, 0.2], 3);
  const eta = response.start(y, Float64Array.of(0.5, 0.2, 0.3));
  const targets = [-3, 0, 0.5, 1, 600].filter((value) => !response.rejects(value));

  test('has the derivatives of its deviance and mean', () => {
    const { score } = evaluate(response, eta, y);
    const gradient = Float64Array.from({ length: 18 }, (_, i) => (Math.floor(i / 3) % 3 === i % 3 ? 1 : 0));
    response.meanGradient(eta, gradient, 3);
    for (let i = 0; i < 6; i++) {
      const row = Math.floor(i / 3);
      const [up, down] = [STEP, -STEP].map((step) => evaluate(response, nudged(eta, i, step), y));
      expectNear(score[i], (down.deviances[row] - up.deviances[row]) / (4 * STEP), 1e-7, 1e-9);
      for (let k = 3 * row; k < 3 * row + 3; k++) {
        expectNear(gradient[3 * k + (i % 3)], (up.means[k] - down.means[k]) / (2 * STEP), 1e-7, 1e-9);
      }
    }
  });

  test('stays usable far out', () => {
    for (const far of [-1e4, -700, -40, 0, 40, 700, 1e4]) {
      for (const target of targets) {
        const { deviances, score, curvature } = evaluate(response, matrix([far, 0.5], 2), matrix([target, 0.5], 2));
        expect(deviances[0]).toBeGreaterThanOrEqual(0);
        expect(Number.isFinite(score[0]) && Number.isFinite(curvature[0]) && curvature[0] > 0).toBe(true);
      }
    }
  });

  test('starts in range whatever the targets', () => {
    for (const values of [targets, targets.slice(0, 2), ...targets.map((target) => [target])]) {
      const mean = Float64Array.of(values.reduce((a, b) => a + b) / values.length);
      const [constant] = response.predictorOfMean(mean);
      for (const start of [response.start(matrix(values), mean), matrix(values.map(() => constant))]) {
        expect(start.data.every(Number.isFinite)).toBe(true);
        expect(evaluate(response, start, matrix(values)).deviances.every(Number.isFinite)).toBe(true);
      }
    }
  });

  test('finds the constant that gives a mean', () => {
    const means = response.predictorOfMean(Float64Array.of(0.5, 0.2, 0.3));
    response.means({ data: means, rows: 1, columns: 3 }, means);
    for (const [k, mean] of [0.5, 0.2, 0.3].entries()) expectNear(means[k], mean, 1e-14);
  });
});

test.each([
  ['poisson', 'identity', -1, 0],
  ['poisson', 'sqrt', -1, 1],
  ['gamma', 'inverse', 0, 1],
  ['negative-binomial', 'identity', -0.5, 0],
  ['binomial', 'log', 0.1, 1],
  ['binomial', 'identity', -0.1, 0],
  ['gaussian', 'exp', -1, 1],
])('%s with %s has infinite deviance at η = %d', (family, link, eta, y) => {
  expect(evaluate(createResponse({ family, link }), matrix([eta]), matrix([y])).deviances[0]).toBe(Infinity);
});

test('two multinomial labels are a binomial', () => {
  const [binomial, multinomial] = ['binomial', 'multinomial'].map((family) =>
    createResponse({ family, link: 'logit' }),
  );
  const one = [matrix([0.6, -3, 200]), matrix([1, 0, 1])];
  const two = [matrix([0.3, -0.3, 0, 3, 1000, 800], 2), matrix([1, 0, 0, 1, 1, 0], 2)];
  const [expected, actual] = [evaluate(binomial, ...one), evaluate(multinomial, ...two)];
  for (let i = 0; i < 3; i++) {
    expectNear(actual.deviances[i], expected.deviances[i], 1e-13);
    for (const key of ['means', 'score', 'curvature']) expectNear(actual[key][2 * i], expected[key][i], 1e-13);
  }
  const weights = Float64Array.of(2, 0.5, 1);
  expectNear(multinomial.pearson(...two, weights), binomial.pearson(...one, weights), 1e-13);
  expectNear(multinomial.logLikelihood(...two, weights, 1), binomial.logLikelihood(...one, weights, 1), 1e-13);
});

test.each([[[0.3, -0.3]], [[40, 0]], [[1, 1, 1, 1, 1]]])(
  'with its rivals, a label has its full information at %j',
  (row) => {
    const eta = matrix(row, row.length);
    const response = createResponse({ family: 'multinomial', link: 'logit' });
    const { means, curvature } = evaluate(
      response,
      eta,
      matrix(
        row.map((_, k) => +(k === 0)),
        row.length,
      ),
    );
    countRivals(curvature, row.length);
    // In these cases, diag(p) − ppᵀ has one eigenvalue on all moves that sum to zero.
    const eigenvalue = row.length === 2 ? 2 * means[0] * means[1] : 1 / row.length;
    for (const value of curvature) expectNear(value / eigenvalue, 1, 1e-13);
  },
);

test("a logit's variance is its predictor's plus that of its rivals' weighted mean", () => {
  const variances = Float64Array.of(1, 2, 4);
  toLogitVariances(matrix([0.5, 0.3, 0.2].map(Math.log), 3), variances);
  const expected = [1 + 0.6 ** 2 * 2 + 0.4 ** 2 * 4, 2 + (25 * 1 + 4 * 4) / 49, 4 + (25 * 1 + 9 * 2) / 64];
  for (const [k, value] of expected.entries()) expectNear(variances[k], value, 1e-13);
});

test('the tweedie series meets its saddlepoint limit', () => {
  const response = createResponse({ family: 'tweedie', link: 'identity', power: 1.4 });
  for (const dispersion of [1e-4, 1e-5, 1e-9]) {
    const limit = -0.5 * Math.log(2 * Math.PI * dispersion * 3 ** 1.4);
    expectNear(response.logLikelihood(matrix([3]), matrix([3]), undefined, dispersion), limit, 1e-12, dispersion);
  }
});

test('a target out of range is named', () => {
  expect(createResponse({ family: 'poisson', link: 'log' }).rejects(-1)).toBe('a poisson count cannot be negative');
  expect(createResponse({ family: 'gamma', link: 'log' }).rejects(0)).toBe('a gamma value must be above 0');
});
