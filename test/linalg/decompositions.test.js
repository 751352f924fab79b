import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withJob } from '../../src/engine/start.ts';
import { symmetricEigen } from '../../src/linalg/eigen.ts';
import { absorbRows } from '../../src/linalg/qr.ts';
import { svd } from '../../src/linalg/svd.ts';
import { rowRange, transpose, zeros } from '../../src/support/matrix.ts';
import { randomStream } from '../../src/support/random.ts';

function build(rows, columns, entry) {
  const data = Float64Array.from({ length: rows * columns }, (_, i) => entry(Math.floor(i / columns), i % columns));
  return { data, rows, columns };
}

const entry = ({ data, columns }, i, j) => data[i * columns + j];
const scaled = (matrix, factor) => ({ ...matrix, data: matrix.data.map((value) => value * factor) });
const frobenius = ({ data }) => Math.sqrt(data.reduce((sum, value) => sum + value * value, 0));
const distance = (a, b) => frobenius({ data: a.data.map((value, i) => value - b.data[i]) });

/** aᵀ · diag(weights) · b */
function cross(a, b, weights) {
  const product = zeros(a.columns, b.columns);
  for (let k = 0; k < a.rows; k++) {
    for (let i = 0; i < a.columns; i++) {
      const factor = entry(a, k, i) * (weights ? weights[k] : 1);
      for (let j = 0; j < b.columns; j++) product.data[i * b.columns + j] += factor * b.data[k * b.columns + j];
    }
  }
  return product;
}

/** Each gives entry (i, j), and makes a hard case whether it fills a rectangle or a symmetric matrix. */
const KINDS = {
  dense: (random) => () => random() - 0.5,
  zero: () => () => 0,
  constant: () => () => 0.1,
  'rank two': () => (i, j) => Math.cos(i - j),
  sparse: (random) => () => (random() < 0.05 ? Math.round(4 * random() - 2) : 0),
  repeated: () => (i, j) => (i === j ? 1 + (i % 3) : 0) + 0.25,
  clustered: (random) => (i, j) => (i === j ? 1 : 0) + 1e-14 * random(),
  graded: (random) => (i, j) => (random() - 0.5) * 10 ** (-2 * (i + j)),
  'graded upward': (random, size) => (i, j) => (random() - 0.5) * 10 ** (i + j - 2 * size),
  hilbert: () => (i, j) => 1 / (i + j + 1),
  kernel: (_, size) => (i, j) => Math.exp(-(((5 * (i - j)) / size) ** 2)),
  'glued Wilkinson': () => (i, j) => {
    if (Math.abs(i - j) === 1) return Math.max(i, j) % 21 === 0 ? 1e-9 : 1;
    return i === j ? Math.abs(10 - (i % 21)) : 0;
  },
  'zero diagonal': (random) => (i, j) => (Math.abs(i - j) === 1 ? 10 ** (-12 * random()) : 0),
};

const sample = (kind, seed, rows, columns) =>
  build(rows, columns, KINDS[kind](randomStream(seed, kind), Math.max(rows, columns)));
const lowerOf = (a) => build(a.rows, a.rows, (i, j) => (j <= i ? entry(a, i, j) : Number.NaN));
const mirrored = (a) => build(a.rows, a.rows, (i, j) => entry(a, Math.max(i, j), Math.min(i, j)));

/** Runs a decomposition, and checks that it frees what it allocates. */
const run = (decompose, ...operands) =>
  withJob({}, async (job) => {
    const result = await decompose(job, ...operands);
    expect(job.host.mark()).toBe(0);
    return result;
  });

const roundingAt = (size) => 4 * (size + 2) * Number.EPSILON;

function expectOrthonormal(vectors) {
  const columns = transpose(vectors);
  const identity = build(vectors.rows, vectors.rows, (i, j) => (i === j ? 1 : 0));
  expect(distance(cross(columns, columns), identity)).toBeLessThan(roundingAt(vectors.columns));
}

function expectSum(a, left, values, right, scale) {
  expect([...values]).toEqual([...values].sort((x, y) => y - x));
  const weights = values.map((value) => value / scale);
  const bound = roundingAt(Math.max(a.rows, a.columns)) * frobenius(a);
  expect(distance(cross(left, right, weights), a)).toBeLessThanOrEqual(bound);
}

async function checkEigen(kind, seed, order, scale) {
  const a = mirrored(sample(kind, seed, order, order));
  const { values, vectors } = await run(symmetricEigen, lowerOf(scaled(a, scale)));
  expectOrthonormal(vectors);
  expectSum(a, vectors, values, vectors, scale);
}

async function checkSvd(kind, seed, rows, columns, scale) {
  const a = sample(kind, seed, rows, columns);
  const { values, left, right } = await run(svd, scaled(a, scale));
  expect(values.filter((value) => value >= 0)).toHaveLength(Math.min(rows, columns));
  expectOrthonormal(left);
  expectOrthonormal(right);
  expectSum(a, left, values, right, scale);
}

async function checkQr(kind, seed, rows, columns, scale) {
  const a = sample(kind, seed, rows, columns);
  const lower = zeros(columns, columns);
  const cut = seed % (rows + 1);
  await run(absorbRows, lower, rowRange(scaled(a, scale), 0, cut));
  await run(absorbRows, lower, rowRange(scaled(a, scale), cut, rows));
  const upper = transpose(scaled(lower, 1 / scale));
  const [actual, expected] = [cross(upper, upper), cross(a, a)];
  // Each column keeps its own relative accuracy, however small it is beside the others.
  const lengths = Array.from({ length: columns }, (_, j) => Math.sqrt(entry(expected, j, j)) + 1e-100);
  const faults = build(columns, columns, (i, j) => {
    if (j > i) return entry(lower, i, j) !== 0;
    const error = Math.abs(entry(actual, i, j) - entry(expected, i, j)) / lengths[i] / lengths[j];
    return !(error < roundingAt(rows + columns) && entry(lower, i, i) >= 0);
  });
  expect(faults.data.indexOf(1)).toBe(-1);
}

const size = fc.integer({ min: 1, max: 45 });
const scale = fc.constantFrom(1, 1e-150, 1e150);
const forAll = (...args) => fc.assert(fc.asyncProperty(fc.nat(), ...args), { seed: 7, numRuns: 12 });

describe.each(Object.keys(KINDS))('a %s matrix', (kind) => {
  test('is the sum of its eigenvectors', async () => {
    await forAll(size, scale, (...args) => checkEigen(kind, ...args));
    await checkEigen(kind, 1, 147, 1);
  });

  test('is the sum of its singular vectors', async () => {
    await forAll(size, size, scale, (...args) => checkSvd(kind, ...args));
    await checkSvd(kind, 1, 101, 90, 1);
  });

  test('has the cross product of its triangle', async () => {
    await forAll(size, size, scale, (...args) => checkQr(kind, ...args));
    await checkQr(kind, 60, 131, 83, 1);
  });
});

test('sizes with padded rows or several slabs', async () => {
  await checkEigen('dense', 1, 256, 1);
  await checkSvd('dense', 1, 40, 256, 1);
  await checkQr('dense', 0, 4500, 19, 1);
});

test('scales whose squares leave the floating-point range', async () => {
  for (const scale of [1e-250, 1e250]) {
    await checkEigen('dense', 1, 9, scale);
    await checkSvd('dense', 1, 9, 5, scale);
    await checkQr('dense', 4, 30, 19, scale);
  }
});

test('the second-difference matrix has its known spectrum', async () => {
  const a = build(70, 70, (i, j) => [2, -1][Math.abs(i - j)] ?? 0);
  for (const { values } of [await run(symmetricEigen, a), await run(svd, a)]) {
    for (const [k, value] of values.entries())
      expect(value).toBeCloseTo(2 + 2 * Math.cos(((k + 1) * Math.PI) / 71), 13);
  }
});

test('an empty matrix has no values', async () => {
  expect((await run(symmetricEigen, zeros(0, 0))).values).toHaveLength(0);
  expect((await run(svd, zeros(3, 0))).left).toMatchObject({ rows: 0, columns: 3 });
});

test.each([Number.NaN, Infinity])('%d is refused', async (value) => {
  const a = build(5, 5, (i, j) => (i === 3 && j === 1 ? value : 1));
  await expect(run(symmetricEigen, a)).rejects.toThrow('NaN or an infinity');
  await expect(run(svd, a)).rejects.toThrow('NaN or an infinity');
});
