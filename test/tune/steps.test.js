import { expect, test } from 'vitest';
import { fit, load } from '../../src/index.ts';
import { Thresholds } from '../../src/tune/thresholds.ts';
import { draws, expectClose, range, rmse, sum } from '../support/oracles.js';

/** The axes that come after each column's own. */
const stepsOf = ({ summary }) =>
  summary.options.scale.axes.filter(
    ({ coordinate }, a, axes) => axes.findIndex((axis) => axis.coordinate === coordinate) < a,
  );

test('the clearest threshold is that of a count over all pairs, and never parts equal values', () => {
  const { normal, uniform } = draws(1);
  const values = Float64Array.from(range(60), () => Math.floor(25 * uniform()));
  const pairs = range(60).map((i) => range(i + 1).map(normal));
  const tension = (i, j) => pairs[Math.max(i, j)][Math.min(i, j)];
  const blocks = [0, 1].map((parity) => range(60).filter((i) => i % 2 === parity));
  const thresholds = new Thresholds(0, values);
  for (const rows of blocks)
    thresholds.add(rows, Float64Array.from(rows.flatMap((i) => rows.map((j) => tension(i, j)))));

  const scored = range(25).map((cut) => {
    const parted = blocks.flatMap((rows) =>
      rows.flatMap((i) => rows.filter((j) => values[i] < cut && values[j] >= cut).map((j) => tension(i, j))),
    );
    return { below: values.filter((value) => value < cut).length, score: -sum(parted) / Math.hypot(...parted) };
  });
  const [best] = scored.filter(({ below }) => below >= 8 && below <= 52).sort((a, b) => b.score - a.score);
  expect(thresholds.clearest()).toEqual({ below: best.below, score: expect.closeTo(best.score, 10) });
});

test('jumps are found, even at a median and where only another column shows them', async () => {
  const { normal, points } = draws(2);
  const truth = ([a, b, c]) => 2 * (a > 0) + 2 * (b > -0.4) * c;
  const [x, query] = [700, 3000].map((count) => points(count, 4));
  const y = x.map((row) => truth(row) + 0.2 * normal());
  const [model, smooth] = [await fit(x, y), await fit(x, y, { smooth: true })];
  const found = stepsOf(model).map(({ coordinate, warp }) => [coordinate, (warp.low + warp.high) / 2]);
  expect(found.sort()).toEqual([
    [0, expect.closeTo(0, 1)],
    [1, expect.closeTo(-0.4, 1)],
  ]);
  expect(stepsOf(smooth)).toEqual([]);
  const errorOf = (each) => rmse(each.predict(query), query.map(truth));
  expect(errorOf(model)).toBeLessThan(0.6 * errorOf(smooth));

  const saved = load(JSON.stringify(model));
  expect(saved.predict(query)).toEqual(model.predict(query));
  const { low, high } = stepsOf(model).find(({ coordinate }) => coordinate === 0).warp;
  for (const a of [-3, low - 0.1, 0.7 * low + 0.3 * high, high + 0.1]) {
    const [before, after] = saved.predict([-1e-8, 1e-8].map((step) => [a + step, 0.5, 0.5, 0]));
    const [slope] = saved.gradient([[a, 0.5, 0.5, 0]]);
    expectClose([slope, 1], [(after - before) / 2e-8, 1], 1e-3);
  }
});

test.each([
  ['a steep slope with no noise', ([a, b]) => Math.tanh(20 * a) + b, 0],
  ['a kink with little noise', ([a, b]) => Math.abs(a + 0.2) + b * b, 0.02],
  ['a noisy wave', ([a, b]) => Math.sin(5 * a) * b, 0.3],
])('%s gets no step', async (_, truth, noise) => {
  const { normal, points } = draws(3);
  const x = points(700, 2);
  const y = x.map((row) => truth(row) + noise * normal());
  expect(stepsOf(await fit(x, y))).toEqual([]);
});
