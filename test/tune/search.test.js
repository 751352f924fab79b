import { describe, expect, test } from 'vitest';
import { fit } from '../../src/index.ts';
import { climb } from '../../src/tune/climb.ts';
import { draws, expectClose, range, rmse, sum } from '../support/oracles.js';

/** Noisy training rows and clean test rows of `truth`. */
function simulate(seed, rows, columns, truth, noise, draw) {
  const d = draws(seed);
  const [x, query] = [rows, 400].map((count) => d.points(count, columns, draw && (() => draw(d))));
  return { x, y: x.map((row) => truth(row) + noise * d.normal()), query, clean: query.map(truth), d };
}

const errorOf = async ({ x, y, query, clean }, options) => rmse((await fit(x, y, options)).predict(query), clean);

test('climb finds the bottom of a valley from either side', async () => {
  for (const start of [0.01, 400]) {
    const attempt = async (value) => ({ value, error: 1 + Math.log(value / 3) ** 2 });
    expect((await climb(attempt, { starts: [start], ratio: 2, affordable: () => true })).value).toBeCloseTo(3, 1);
  }
});

describe('the learned scale', () => {
  test('sees past 40 irrelevant columns, one of which acts only through its square', async () => {
    const data = simulate(1, 400, 43, ([a, b, c]) => Math.sin(3 * a) + b + 2 * c * c, 0.1);
    const model = await fit(data.x, data.y);
    expect(rmse(model.predict(data.query), data.clean)).toBeLessThan(0.06);
    const [first, second, third] = model.summary.importance;
    expect([first, second, third].map(({ name }) => name).sort()).toEqual(['x1', 'x2', 'x3']);
  });

  test('beats the standard one on a skewed column and on an oblique ridge', async () => {
    const skewed = simulate(
      2,
      300,
      2,
      ([a, b]) => Math.sin(2 * Math.log(a)) + Math.log(b),
      0.1,
      (d) => Math.exp(1.5 * d.normal()),
    );
    const ridge = simulate(3, 300, 4, (row) => Math.sin(2.5 * sum(row)), 0.1);
    for (const data of [skewed, ridge])
      expect(await errorOf(data)).toBeLessThan(0.7 * (await errorOf(data, { scale: 'standard' })));
  });

  test('finds a wave along one column that another hides', async () => {
    const x = range(60).map((i) => [i / 10, ((37 * i) % 61) / 8, i % 2]);
    const { summary } = await fit(
      x,
      x.map(([a, , kind]) => Math.sin(2 * a) + kind / 4),
    );
    expect(summary.looRmse).toBeLessThan(0.01);
  });

  test('does not settle on columns that fit a small table of labels by chance', async () => {
    const ratios = [];
    for (const seed of [21, 22, 23]) {
      const { normal, uniform, points } = draws(seed);
      const [x, query] = [160, 2000].map((count) => points(count, 30, normal));
      const shareOf = (row) => 1 / (1 + Math.exp(-0.5 * sum(row)));
      const y = x.map((row) => uniform() < shareOf(row));
      const lossOf = (model) =>
        -sum(
          Array.from(model.predict(query), (share, i) => {
            const truth = shareOf(query[i]);
            return truth * Math.log(share) + (1 - truth) * Math.log1p(-share);
          }),
        );
      ratios.push(lossOf(await fit(x, y)) / lossOf(await fit(x, y, { scale: 'standard' })));
    }
    // Every column matters alike, so the standard scale is the right one.
    expect(sum(ratios) / ratios.length).toBeLessThan(1.05);
  });

  test('an irrelevant category costs little, however many levels it has', async () => {
    const { x, y, query, clean, d } = simulate(24, 400, 2, ([a, b]) => Math.sin(3 * a) * b, 0.1);
    const record = ([a, b], i) => ({ a, b, town: `town ${Math.floor(30 * d.uniform())}`, y: y[i] });
    const model = await fit(x.map(record), { target: 'y' });
    const without = await errorOf({ x, y, query, clean });
    expect(rmse(model.predict(query.map(record)), clean)).toBeLessThan(1.25 * without);
  });

  test('finds nothing in pure noise, and says so', async () => {
    const data = simulate(4, 400, 6, () => 0, 1);
    const model = await fit(data.x, data.y);
    expect(rmse(model.predict(data.query), data.clean)).toBeLessThan(0.2);
    expect(model.summary.expectedError.model).toBeGreaterThan(0.92);
  });

  test('follows a fast wave and a noise-free surface', async () => {
    expect(await errorOf(simulate(5, 400, 1, ([a]) => Math.sin(40 * a), 0.1))).toBeLessThan(0.06);
    expect(await errorOf(simulate(6, 300, 2, ([a, b]) => Math.exp(a) * Math.cos(2 * b), 0))).toBeLessThan(1e-4);
  });
});

describe('related rows', () => {
  const truth = ([a, b]) => Math.sin(2 * a) + b;

  test.each([{}, { centers: 100 }])('copies do not fool the search or the error estimate: %o', async (options) => {
    const data = simulate(7, 150, 2, truth, 0.5);
    const model = await fit([data.x, data.x, data.x].flat(), [data.y, data.y, data.y].flat(), options);
    expect(rmse(model.predict(data.query), data.clean)).toBeLessThan(0.2);
    expect(model.summary.expectedError.model).toBeGreaterThan(0.45);
  });

  test('honest repeats at a few points keep their means apart', async () => {
    const { uniform } = draws(8);
    const shares = [0.1, 0.9, 0.2, 0.7];
    const x = range(1200).map((i) => i % 4);
    const model = await fit(
      x,
      x.map((level) => uniform() < shares[level]),
    );
    expectClose(model.predict(range(4)), shares, 0.1);
  });

  test('what repeats have in common is not taken for fine detail', async () => {
    const { x, y, query, clean, d } = simulate(13, 600, 2, truth, 0.5);
    const repeated = [y, y, y].flat().map((value) => value + 0.3 * d.normal());
    const model = await fit([x, x, x].flat(), repeated, { centers: 60 });
    expect(rmse(model.predict(query), clean)).toBeLessThan(0.15);
  });

  test('groups are held out together', async () => {
    const { x, y, query, clean, d } = simulate(9, 40, 2, truth, 0.6);
    const groups = range(400).map((i) => i % 40);
    const jittered = groups.map((g) => x[g].map((value) => value + 0.005 * d.normal()));
    const data = { x: jittered, y: groups.map((g) => y[g] + 0.02 * d.normal()), query, clean };
    const model = await fit(data.x, data.y, { groups });
    expect(rmse(model.predict(query), clean)).toBeLessThan(0.4);
    expect(model.summary.expectedError.model).toBeGreaterThan(0.45);
  });
});

describe('what is given', () => {
  const data = simulate(10, 250, 2, ([a, b]) => Math.abs(a) + b * b, 0.05);
  const fixed = { kernel: 'gaussian', centers: 30 };

  test('candidates are chosen among by their exact leave-one-out error', async () => {
    const [width, lambda] = [
      [0.3, 1, 3],
      [0, 1e-4, 1e-2, 1],
    ];
    const { summary } = await fit(data.x, data.y, { ...fixed, width, lambda });
    const errors = [];
    for (const each of width.flatMap((w) => lambda.map((l) => ({ width: w, lambda: l })))) {
      errors.push((await fit(data.x, data.y, { ...fixed, ...each })).summary.looRmse ?? Infinity);
    }
    expect(summary.looRmse).toBeCloseTo(Math.min(...errors), 8);
  });

  test('validation data decides instead, when there is some', async () => {
    const flat = { x: data.query, y: data.query.map(() => sum(data.y) / data.y.length) };
    const options = { ...fixed, width: 1, lambda: [1e-3, 1e9] };
    expect((await fit(data.x, data.y, options)).summary.lambda).toBe(1e-3);
    expect((await fit(data.x, data.y, { ...options, validation: flat })).summary.lambda).toBe(1e9);
  });

  test('smooth keeps out a rough kernel that would win', async () => {
    const { normal } = draws(11);
    let level = 0;
    const walk = range(300).map(() => {
      level += normal();
      return level;
    });
    expect((await fit(range(300), walk)).summary.kernel).toBe('matern12');
    expect((await fit(range(300), walk, { smooth: true })).summary.kernel).not.toBe('matern12');
  });

  test.each([
    {},
    { centers: 40 },
    { kernel: 'thin-plate' },
    { distance: 'manhattan' },
    { family: 'gamma' },
    { validation: 0.3 },
  ])('the seed fixes the model, and summary.options gives it again: %o', async (options) => {
    const y = data.y.map(Math.exp);
    const model = await fit(data.x, y, options);
    expect(rmse(model.predict(data.query), data.clean.map(Math.exp))).toBeLessThan(0.2);
    expect(JSON.stringify(await fit(data.x, y, options))).toBe(JSON.stringify(model));
    const again = await fit(data.x, y, JSON.parse(JSON.stringify(model.summary.options)));
    expectClose(again.predict(data.query), model.predict(data.query), 1e-9);
  });
});

test('centers are added where they pay, and only there', async () => {
  const counts = [];
  for (const frequency of [1, 16]) {
    const { x, y } = simulate(12, 4000, 2, ([a, b]) => Math.sin(frequency * a) * Math.cos(frequency * b), 0.1);
    counts.push((await fit(x, y, { effort: 'fast' })).centers.rows);
  }
  expect(counts[0]).toBe(256);
  expect(counts[1]).toBeGreaterThan(3 * counts[0]);
});

test('expected errors from a sample are in order, even with a level seen once', async () => {
  const { uniform, poisson } = draws(14);
  const rows = range(30_000).map((i) => {
    const age = uniform();
    return { age, kind: i < 8 ? `rare ${i}` : 'common', claims: poisson(0.1 * Math.exp(0.6 * age)) };
  });
  const { summary } = await fit(rows, { target: 'claims', family: 'poisson', basis: 'linear' });
  const { model, linear, constant } = summary.expectedError;
  expect(model / (summary.deviance / rows.length)).toBeCloseTo(1, 1);
  expect(model).toBeLessThan(constant);
  expect(linear / model).toBeCloseTo(1, 1);
});

test('classes that happen to separate do not make the model certain', async () => {
  const { normal } = draws(15);
  const sample = (count) => range(count).map((i) => [normal() + 4 * (i % 2), normal()]);
  const x = sample(60).filter(([a], i) => (i % 2 ? a > 2.3 : a < 1.7));
  const model = await fit(
    x,
    x.map(([a]) => a > 2),
  );
  const losses = Array.from(model.predict(sample(4000)), (share, i) => -Math.log(i % 2 ? share : 1 - share));
  // The best possible log loss is 0.06, and a certain model's is several times that.
  expect(sum(losses) / losses.length).toBeLessThan(0.11);
});

test('the expected error of many labels is within 15% of the error on new rows', async () => {
  const { normal, points } = draws(16);
  const homes = points(8, 3, normal);
  const sample = (count) => range(count).map((i) => homes[i % 8].map((value) => value + 0.6 * normal()));
  const model = await fit(
    sample(1200),
    range(1200).map((i) => `kind ${i % 8}`),
    { effort: 'fast' },
  );
  const shares = model.predict(sample(8000));
  const logLoss = -sum(range(8000).map((i) => Math.log(shares[8 * i + (i % 8)]))) / 8000;
  expect(Math.abs(model.summary.expectedError.model / logLoss - 1)).toBeLessThan(0.15);
});

test.each([
  [9000, {}],
  [4000, { centers: 1200 }],
])(
  'on a rough field of %d rows, what the centers miss does not inflate the expected error: %o',
  async (rows, options) => {
    const { normal, uniform, points } = draws(17);
    const waves = range(200).map(() => {
      const size = Math.exp(4.5 * uniform());
      return { a: size * normal(), b: size * normal(), phase: 7 * uniform(), height: size ** -0.5 };
    });
    const field = ([u, v]) => sum(waves.map(({ a, b, phase, height }) => height * Math.cos(a * u + b * v + phase)));
    const [x, query] = [rows, 3000].map((count) => points(count, 2, normal));
    const model = await fit(x, x.map(field), options);
    const error = rmse(model.predict(query), query.map(field));
    expect(Math.abs(model.summary.expectedError.model / error - 1)).toBeLessThan(0.15);
  },
);
