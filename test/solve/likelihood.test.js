import { describe, expect, test } from 'vitest';
import { FAMILIES } from '../../src/formulas/families.ts';
import { fit } from '../../src/index.ts';
import { draws, expectClose, flip, range, sum } from '../support/oracles.js';
import { hill, inner, kernelValues, omit } from './naive.js';

const { points, normal, uniform, poisson } = draws(12);
const x = points(300, 2);
const weights = x.map(() => 0.5 + uniform());
const centers = points(8, 2);
const radial = { kernel: 'gaussian', centers, width: 1, scale: 'none' };

const VARIANCES = {
  gaussian: () => 1,
  binomial: (mean) => mean * (1 - mean),
  poisson: (mean) => mean,
  gamma: (mean) => mean ** 2,
  tweedie: (mean) => mean ** 1.5,
  'negative-binomial': (mean) => mean + mean ** 2 / 3,
};

function drawTarget(family, point) {
  const share = 0.45 + 0.1 * hill(point);
  if (family === 'gaussian') return share + 0.05 * normal();
  if (family === 'binomial') return sum(range(4).map(() => uniform() < share)) / 4;
  return family === 'gamma' ? 5 * share * Math.exp(0.3 * normal()) : poisson(5 * share);
}

const pairs = Object.keys(VARIANCES).flatMap((family) => FAMILIES[family].links.map((link) => [family, link]));

test.each(pairs)(
  '%s with the %s link: two outputs meet the conditions of a penalized minimum',
  async (family, link) => {
    const y = x.map((point) => [drawTarget(family, point), drawTarget(family, point)]);
    const offset = x.map(() => 0.01 * uniform());
    const theta = family === 'negative-binomial' ? 3 : undefined;
    const model = await fit(x, y, { ...radial, family, link, theta, weights, offset, lambda: 0.02 });
    expect(model.summary.warnings).toEqual([]);

    const [means, up, down] = [0, 1e-5, -1e-5].map((step) => model.predict(x, { offset: offset.map((v) => v + step) }));
    const columns = flip(kernelValues(x, centers, 'gaussian').map((row) => [1, ...row]));
    for (const k of [0, 1]) {
      const scores = y.map((row, i) => {
        const at = 2 * i + k;
        return (weights[i] * (row[k] - means[at]) * (up[at] - down[at])) / 2e-5 / VARIANCES[family](means[at]);
      });
      for (const [j, column] of columns.entries()) {
        const imbalance = inner(column, scores) - (j && 0.02 * model.coefficients[9 * k + j]);
        expect(Math.abs(imbalance)).toBeLessThan(1e-8 * sum(scores.map(Math.abs)));
      }
    }
  },
);

test('a start is found when offsets push the constant model out of range', async () => {
  const counts = x.map(([a]) => poisson(20 + 10 * a));
  const options = { basis: 'linear', family: 'poisson', link: 'identity' };
  const plain = await fit(x, counts, options);
  const shifted = await fit(x, counts, { ...options, offset: x.map(([a]) => 30 * a) });
  expectClose(shifted.coefficients, plain.coefficients.with(1, plain.coefficients[1] - 30), 1e-8);
});

describe('fits with no minimum', () => {
  const grouped = x.map(([a], i) => [a, Number(i < 20)]);
  const linear = (rows, y, options) => fit(rows, y, { basis: 'linear', ...options }).then(({ summary }) => summary);

  test.each(['logit', 'probit', 'cloglog'])('%s: separation warns, and a steep slope does not', async (link) => {
    const separated = [
      [x, x.map(([a]) => Number(a > 0))],
      ...[0, 1].map((label) => [grouped, grouped.map(([, member]) => (member ? label : Number(uniform() < 0.5)))]),
      [
        [1, 2, 3, 3, 4, 5],
        [0, 0, 0, 1, 1, 1],
      ],
    ];
    for (const [rows, y] of separated) {
      const summary = await linear(rows, y, { family: 'binomial', link });
      expect(summary).toMatchObject({ converged: false, warnings: [expect.stringMatching(/separate/)] });
    }
    const steep = x.map(([a]) => Number(20 * a + normal() > 0));
    const clean = { converged: true, warnings: [] };
    expect(await linear(x, steep, { family: 'binomial', link })).toMatchObject(clean);
    expect(await linear([0, 1], [0.3, 0.6], { family: 'binomial', link })).toMatchObject(clean);
  });

  test('one label of three that separates warns', async () => {
    const labels = x.map(([a]) => (a < -0.3 ? 'a' : uniform() < 0.5 ? 'b' : 'c'));
    expect((await linear(x, labels)).warnings).toEqual([expect.stringMatching(/separate/)]);
  });

  test('counts that are all zero, in a group or throughout, warn and predict 0', async () => {
    for (const counts of [grouped.map(([, member]) => (member ? 0 : poisson(3))), grouped.map(() => 0)]) {
      const model = await fit(grouped, counts, { basis: 'linear', family: 'poisson' });
      expect(model.summary.warnings).toEqual([expect.stringMatching(/only zeros/)]);
      expect(model.predict([[0, 1]])[0]).toBeLessThan(1e-9);
    }
  });
});

describe('multinomial', () => {
  const names = ['a', 'b', 'c', 'd'];
  const labels = x.map((point) => names[Math.min(3, Math.floor(Math.abs(2 * hill(point) + normal())))]);

  test.each([
    ['ridge', 1e-6],
    ['kernel', 0.1],
  ])('meets the conditions of a minimum under the %s penalty %d', async (penalty, lambda) => {
    const model = await fit(x, labels, { ...radial, penalty, lambda, weights, intercept: false });
    const shares = model.predict(x);
    const gram = kernelValues(centers, centers, 'gaussian');
    for (const [k, name] of names.entries()) {
      const scores = labels.map((label, i) => weights[i] * (Number(label === name) - shares[4 * i + k]));
      const own = model.coefficients.subarray(8 * k, 8 * k + 8);
      for (const [j, column] of flip(kernelValues(x, centers, 'gaussian')).entries()) {
        expect(inner(column, scores)).toBeCloseTo(lambda * (penalty === 'ridge' ? own[j] : inner(gram[j], own)), 8);
      }
    }
  });

  test('with two labels it is the binomial at half the penalty, leave-one-out and intervals included', async () => {
    const two = labels.map((label) => (label === 'a' ? 'no' : 'yes'));
    const options = { ...radial, weights, width: [1, 1] };
    const softmax = await fit(x, two, { ...options, family: 'multinomial', lambda: 0.2 });
    const logit = await fit(x, two, { ...options, lambda: 0.1 });
    const figures = ({ summary }) => [summary.deviance, summary.effectiveDof, summary.expectedError.model];
    for (const [j, figure] of figures(logit).entries()) expectClose([figures(softmax)[j]], [figure], 1e-7);
    const yes = softmax.interval(centers.map((_, i) => x[i])).lower.filter((_, at) => at % 2);
    expectClose(yes, logit.interval(x.slice(0, 8)).lower, 1e-4);
  });

  test('its leave-one-out log loss is close to that of refitting', async () => {
    const [rows, y] = [x.slice(0, 120), labels.slice(0, 120).map((label) => (label === 'd' ? 'c' : label))];
    const options = { basis: 'linear', target: 'y', lambda: 0.5 };
    const table = rows.map(([a, b], i) => ({ a, b, y: y[i] }));
    let loss = 0;
    for (const [i, row] of table.entries()) {
      loss -= Math.log(
        (await fit(omit(rows, i), omit(y, i), { basis: 'linear', lambda: 0.5 })).predict([rows[i]])[
          names.indexOf(row.y)
        ],
      );
    }
    const { summary } = await fit(table, options);
    const optimism = loss / 120 - summary.deviance / 240;
    expect(Math.abs(summary.expectedError.model - loss / 120)).toBeLessThan(0.03 * optimism);
  });

  test('a repeated column shares its coefficient', async () => {
    const once = await fit(flip(x)[0], labels, { basis: 'linear' });
    const twice = await fit(
      x.map(([a]) => [a, a]),
      labels,
      { basis: 'linear' },
    );
    const halves = range(4).map((k) => [once.coefficients[2 * k], ...range(2).fill(once.coefficients[2 * k + 1] / 2)]);
    expectClose(twice.coefficients, halves, 1e-8);
  });
});
