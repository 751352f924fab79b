import { expect, test } from 'vitest';
import { CovarianceBatch } from '../../src/engine/cpu-covariances.ts';
import { withJob } from '../../src/engine/start.ts';
import { draws, expectClose, flip, NAIVE_KERNELS, range, sum, toMatrix } from '../support/oracles.js';

/** Shuffled rows in blocks of the given sizes, and three rows that are in none. */
function sample(kernel, sizes, dimensions, outputs) {
  const { normal, uniform, points } = draws(sum(sizes));
  const count = sum(sizes) + 3;
  const keys = range(count).map(uniform);
  const shuffled = range(count).sort((a, b) => keys[a] - keys[b]);
  return {
    kernel,
    x: points(count, dimensions),
    y: points(count, outputs, normal),
    nuggets: Float64Array.from(range(count), () => 0.1 + uniform()),
    groups: Float64Array.from(range(count), (i) => i % 7),
    shared: 0.3,
    blocks: sizes.map((size) => shuffled.splice(0, size)),
  };
}

/** Gauss–Jordan elimination, which a definite matrix needs no pivoting for. */
function inverted(matrix) {
  const rows = matrix.map((row, i) => [...row, ...row.map((_, j) => Number(i === j))]);
  let logDeterminant = 0;
  for (const k of rows.keys()) {
    const pivot = rows[k][k];
    logDeterminant += Math.log(pivot);
    rows[k] = rows[k].map((value) => value / pivot);
    for (const [i, row] of rows.entries()) if (i !== k) rows[i] = row.map((value, j) => value - row[k] * rows[k][j]);
  }
  return { logDeterminant, inverse: rows.map((row) => row.slice(matrix.length)) };
}

function naive({ kernel, x, y, nuggets, groups, shared, blocks }) {
  const total = { volume: 0, misfit: 0, residuals: y.map((row) => row.map(() => 0)) };
  const entry = (i, j) =>
    NAIVE_KERNELS[kernel](Math.hypot(...x[i].map((value, axis) => value - x[j][axis]))) +
    (groups[i] === groups[j] ? shared : 0) +
    (i === j ? nuggets[i] : 0);
  for (const rows of blocks) {
    const { logDeterminant, inverse } = inverted(rows.map((i) => rows.map((j) => entry(i, j))));
    total.volume += logDeterminant;
    for (const [a, i] of rows.entries()) {
      for (const k of y[i].keys()) {
        const dual = sum(rows.map((j, b) => inverse[a][b] * y[j][k]));
        total.misfit += dual * y[i][k];
        total.residuals[i][k] = dual / inverse[a][a];
      }
    }
  }
  return total;
}

const SIGNAL = 1.7;

const batched = ({ x, y, ...rest }, threads) =>
  withJob({ threads }, async (job) => {
    const batch = new CovarianceBatch(job, { ...rest, places: toMatrix(flip(x)), targets: toMatrix(flip(y)) });
    return {
      ...(await batch.factor()),
      ...(await batch.slopes(SIGNAL)),
      tensions: batch.tensions(rest.blocks.length - 1),
    };
  });

test.each([
  ['gaussian', [1], 1, 1],
  ['matern12', [5, 8, 3], 3, 2],
  ['matern32', [9, 10, 11, 12, 13, 14], 4, 5],
  ['matern52', [101, 70], 7, 9],
])('a batch of %s covariances on blocks of %j matches plain elimination', async (...shape) => {
  const given = sample(...shape);
  const [actual, expected] = [await batched(given), naive(given)];
  expectClose([actual.volume, actual.misfit], [expected.volume, expected.misfit], 1e-12);
  expectClose(actual.residuals.data, flip(expected.residuals), 1e-11);

  const { points } = draws(1);
  const way = points(given.x.length, given.x[0].length);
  const moves = [
    (step) => ({ x: given.x.map((row, i) => row.map((value, axis) => value + step * way[i][axis])) }),
    (step) => ({ nuggets: given.nuggets.map((value) => value * Math.exp(step)) }),
    (step) => ({ shared: given.shared * Math.exp(step) }),
  ];
  const costAfter = (change) => {
    const { volume, misfit } = naive({ ...given, ...change });
    return (given.y[0].length / 2) * (volume + misfit / SIGNAL);
  };
  const along = sum(
    flip(way)
      .flat()
      .map((value, at) => value * actual.inPlaces.data[at]),
  );
  const differences = moves.map((move) => (costAfter(move(1e-6)) - costAfter(move(-1e-6))) / 2e-6);
  expectClose([along, actual.inNuggets, actual.inShared], differences, 1e-6);
});

test("a block's tensions give the cost of parting its rows along a new axis", async () => {
  const given = sample('matern52', [9, 14], 2, 1);
  const [, rows] = given.blocks;
  const [moved, gap] = [rows.slice(0, 5), 1e-4];
  const costOf = ({ volume, misfit }) => volume + misfit / SIGNAL;
  const parted = { ...given, x: given.x.map((row, i) => [...row, moved.includes(i) ? gap : 0]) };
  const { tensions } = await batched(given);
  const across = sum(range(5).flatMap((a) => Array.from(tensions.subarray(14 * a + 5, 14 * a + 14))));
  expectClose([(costOf(naive(parted)) - costOf(naive(given))) / gap ** 2], [2 * across], 1e-4);
});

test('a batch gives the same bits on any number of threads', async () => {
  const given = sample('matern32', [400, 399, 398, 400, 400], 30, 2);
  const alone = await batched(given, 1);
  for (const _ of range(4)) expect(await batched(given, 3)).toEqual(alone);
});

test('a matrix that is not definite has no finite volume', async () => {
  const given = sample('gaussian', [20, 20], 2, 1);
  given.nuggets[given.blocks[1][7]] = -5;
  expect(Number.isFinite((await batched(given)).volume)).toBe(false);
});
