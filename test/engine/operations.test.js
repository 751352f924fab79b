// Every back end must pass this file: RBFIT_BACKEND=cuda runs it on a GPU.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diagonal, part, upload } from '../../src/engine/engine.ts';
import { withJob } from '../../src/engine/start.ts';
import { KERNEL_NAMES } from '../../src/formulas/kernels.ts';
import { cholesky } from '../../src/linalg/cholesky.ts';
import { addToDiagonal, mirrorLower, multiply } from '../../src/linalg/product.ts';
import { inverseDiagonal, invertFactored, multiplyTriangles, solveRows } from '../../src/linalg/triangular.ts';
import { draws, expectClose, flip, NAIVE_KERNELS, product, range, sum, toMatrix } from '../support/oracles.js';

const backend = process.env.RBFIT_BACKEND;
const size = (max) => fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max }));

const holds = (shape, numRuns, check) =>
  fc.assert(
    fc.asyncProperty(fc.record(shape), fc.nat(), (drawn, seed) =>
      withJob({ backend }, (job) => check(job, drawn, draws(seed))),
    ),
    { seed: 7, numRuns },
  );

/** Puts the values inside a larger block, so that strides and offsets are tested too. */
function inset(engine, rows) {
  const block = part(engine.allocate(rows.length + 2, rows[0].length + 3), 1, rows.length, 2, rows[0].length);
  engine.write(block, toMatrix(rows).data);
  return block;
}

test('the product matches the triple loop', () => {
  const flags = { transposeA: fc.boolean(), transposeB: fc.boolean(), accumulate: fc.boolean() };
  return holds({ m: size(70), n: size(140), k: size(300), ...flags }, 80, async (job, { m, n, k, ...options }, d) => {
    const { engine } = job;
    const [a, b, c] = [d.points(m, k), d.points(k, n), d.points(m, n)];
    const out = inset(engine, c);
    const [left, right] = [options.transposeA ? flip(a) : a, options.transposeB ? flip(b) : b];
    await multiply(job, inset(engine, left), inset(engine, right), out, { ...options, scale: -0.5 });
    const expected = product(a, b).map((row, i) => row.map((v, j) => -0.5 * v + (options.accumulate ? c[i][j] : 0)));
    expectClose(engine.read(out), expected, 1e-12);
  });
});

test('a coarse product keeps four digits of each column, whatever its size and shape', () =>
  holds({ n: size(600), m: size(75) }, 30, async (job, { n, m }, d) => {
    const shapes = [(v) => v, (v) => 1e100 * v, (v) => 1e6 + v, () => -3, () => 0, (_, i) => +(i === 1), Math.sign];
    const a = d.points(n, m).map((row, i) => row.map((v, j) => shapes[j % shapes.length](v, i)));
    const [source, out] = [inset(job.engine, a), job.engine.allocate(m, m)];
    await multiply(job, source, source, out, { transposeA: true, lower: true, coarse: true, scale: 2 });
    const [entries, exact] = [job.engine.read(out), product(flip(a), a)];
    const spreads = flip(a).map((column, j) => {
      const mean = sum(column) / n;
      return Math.hypot(...column.map((v) => v - mean)) + 1e-5 * Math.sqrt(exact[j][j]) + 1e-140;
    });
    const errors = exact.flatMap((row, i) =>
      row.slice(0, i + 1).map((value, j) => Math.abs(entries[i * m + j] / 2 - value) / spreads[i] / spreads[j]),
    );
    // Each of two columns is off by at most half a unit in each of 256 rows, against a length of 32,750 units.
    expect(Math.max(...errors)).toBeLessThan((2 * 0.5 * Math.sqrt(256)) / 32_750);
  }));

test('Cholesky, its solves and its inverse satisfy their identities', () =>
  holds({ n: size(290), count: size(20), transpose: fc.boolean() }, 14, async (job, { n, count, transpose }, d) => {
    const { engine } = job;
    const root = d.points(n + 3, n);
    const a = product(flip(root), root).map((row, i) => row.map((v, j) => v + (i === j ? 1 : 0)));
    const block = engine.allocate(n, n);
    const source = inset(engine, root);
    await multiply(job, source, source, block, { transposeA: true, lower: true });
    addToDiagonal(engine, block, 1);
    expect(await cholesky(job, block)).toBe(true);
    const entries = engine.read(block);
    const lower = range(n).map((i) => range(n).map((j) => (j <= i ? entries[i * n + j] : 0)));
    expectClose(product(lower, flip(lower)).flat(), a, 1e-13);

    const unknowns = d.points(count, n);
    const sides = inset(engine, product(unknowns, transpose ? lower : flip(lower)));
    await solveRows(job, block, sides, transpose);
    expectClose(engine.read(sides), unknowns, 1e-11);

    const diagonal = await inverseDiagonal(job, block);
    await invertFactored(job, block);
    mirrorLower(engine, block);
    const inverse = engine.read(block);
    const rows = range(n).map((i) => Array.from(inverse.subarray(i * n, (i + 1) * n)));
    expectClose(
      product(a, rows).flat(),
      range(n * n).map((i) => +(i % (n + 1) === 0)),
      1e-11,
    );
    expectClose(
      diagonal,
      rows.map((row, i) => row[i]),
      1e-12,
    );
  }));

test('rows that start with zeros are multiplied and solved like any other', () =>
  holds({ n: size(290), count: size(70), transpose: fc.boolean() }, 20, async (job, { n, count, transpose }, d) => {
    const lower = d.points(n, n).map((row, i) => row.map((v, j) => (j < i ? v / n : +(j === i))));
    const zeros = Math.floor((n + 1) * d.uniform());
    const unknowns = d.points(count, n).map((row, i) => row.map((v, j) => (j < zeros + i ? 0 : v)));
    if (transpose) for (const row of unknowns) row.reverse();
    const [triangle, sides] = [inset(job.engine, lower), job.engine.allocate(count, n)];
    await multiply(job, inset(job.engine, unknowns), triangle, sides, { transposeB: !transpose });
    expectClose(job.engine.read(sides), product(unknowns, transpose ? lower : flip(lower)), 1e-13);
    await solveRows(job, triangle, sides, transpose);
    expectClose(job.engine.read(sides), unknowns, 1e-13);
  }));

test('a product of triangles ignores what lies above them', () =>
  holds({ n: size(290), lead: fc.nat(5) }, 10, async (job, { n, lead }, d) => {
    const shapes = [0, lead].map((extra) => ({ extra, values: d.points(n, n + extra) }));
    const withAbove = (above) =>
      shapes.map(({ extra, values }) => values.map((row, i) => row.map((v, j) => (j > i + extra ? above : v))));
    const out = job.engine.allocate(n, n + lead);
    await multiplyTriangles(job, ...withAbove(Number.NaN).map((rows) => inset(job.engine, rows)), out);
    expectClose(job.engine.read(out), product(...withAbove(0)), 1e-13);
  }));

test('the lower triangle of a kernel matrix comes out the same alone', () =>
  holds({ n: size(300), p: fc.constantFrom(2, 700) }, 10, async ({ engine }, { n, p }, d) => {
    const centers = toMatrix(d.points(n, p));
    const widths = new Float64Array(n).fill(Math.sqrt(p));
    const basis = engine.loadBasis({ kernel: 'matern32', alpha: 1, manhattan: false, centers, widths });
    for (const method of ['values', 'slopes']) {
      const [whole, half] = [false, true].map((lower) => {
        const out = engine.allocate(n, n);
        basis[method](centers, out, lower);
        return engine.read(out).filter((_, at) => at % n <= at / n);
      });
      expectClose(half, whole, 0);
    }
  }));

test('Cholesky refuses a matrix that is not definite', () =>
  withJob({ backend }, async (job) => {
    for (const last of [-1, Number.NaN]) {
      const block = job.engine.allocate(150, 150);
      addToDiagonal(
        job.engine,
        block,
        Float64Array.from(range(150), (i) => (i === 149 ? last : 1)),
      );
      expect(await cholesky(job, block)).toBe(false);
    }
  }));

test('entrywise operations match their definitions', () =>
  holds({ m: size(70), n: size(70) }, 20, async ({ engine }, { m, n }, d) => {
    const [a, b, [factors]] = [d.points(m, n), d.points(m, n), d.points(1, m)];
    const block = inset(engine, a);
    engine.multiplyEntries(block, inset(engine, b));
    engine.scaleRows(block, Float64Array.from(factors));
    const expected = a.map((row, i) => row.map((v, j) => v * b[i][j] * factors[i]));
    const flipped = engine.allocate(n, m);
    engine.copy(block, flipped, true);
    expectClose(engine.read(flipped), flip(expected), 0);
    expectClose(
      engine.rowSquares(block),
      expected.map((row) => sum(row.map((v) => v * v))),
      1e-14,
    );
  }));

test.each([
  ['far from the origin', 1e9, 1],
  ['tiny', 0, 1e-30],
  ['huge', 0, 1e30],
])('coarse values stay right where the coordinates are %s', (_, origin, width) =>
  withJob({ backend }, async ({ engine }) => {
    const centers = toMatrix([[origin]]);
    const radial = { kernel: 'gaussian', alpha: 1, manhattan: false, centers, widths: Float64Array.of(width) };
    const out = engine.allocate(1, 1);
    engine.loadBasis(radial, undefined, true).values(toMatrix([[origin + width]]), out);
    expectClose(engine.read(out), [Math.exp(-1)], 1e-6);
  }),
);

test.each(KERNEL_NAMES)('%s: values, slopes, sums and nearest centers match the naive formula', (kernel) => {
  const shape = { n: size(40), m: size(530), p: size(11), manhattan: fc.boolean() };
  return holds(shape, 10, async ({ engine }, { n, m, p, manhattan }, d) => {
    const centers = d.points(m, p);
    const points = [centers[m - 1], ...d.points(n - 1, p)];
    const widths = Float64Array.from(centers, () => 1 + 2 * d.uniform());
    const gaps = (x, c) => x.map((v, k) => Math.abs(v - c[k]));
    const z = points.map((x) =>
      centers.map((c, j) => (manhattan ? sum(gaps(x, c)) : Math.hypot(...gaps(x, c))) / widths[j]),
    );
    const phi = (value) => NAIVE_KERNELS[kernel](value, 0.7);
    const values = z.map((row) => row.map(phi));
    const radial = { kernel, alpha: 0.7, manhattan, centers: toMatrix(centers), widths };
    const basis = engine.loadBasis(radial);

    const out = inset(engine, d.points(n, m));
    basis.values(toMatrix(points), out);
    expectClose(engine.read(out), values, 1e-13);

    engine.clear(out);
    engine.loadBasis(radial, undefined, true).values(toMatrix(points), out);
    expectClose(engine.read(out), values, 3e-6);

    basis.slopes(toMatrix(points), out);
    const derivatives = engine.read(out).map((slope, i) => 2 * slope * z[Math.floor(i / m)][i % m]);
    expectClose(
      derivatives,
      z.flat().map((v) => (v ? (phi(v + 1e-6) - phi(v - 1e-6)) / 2e-6 : 0)),
      1e-6,
    );

    const weights = d.points(2, m, d.uniform);
    const sums = new Float64Array(2 * n);
    basis.combine(toMatrix(points), upload(engine, toMatrix(weights)), sums);
    expectClose(sums, product(values, flip(weights)), 1e-12);

    const { index } = basis.nearest(toMatrix(points));
    expect([...index]).toEqual(z.map((row) => row.indexOf(Math.min(...row))));
  });
});

test('points are scaled into the coordinates of the centers, and a center is then exactly on itself', () =>
  holds({ n: size(40), p: size(6) }, 10, async ({ engine }, { n, p }, d) => {
    const axes = range(p).map((a) => ({ coordinate: p - a, shift: 1e3 * d.uniform(), factor: 0.1 + d.uniform() }));
    const points = d.points(n, p + 1);
    const places = points.map((x) => axes.map(({ coordinate, shift, factor }) => (x[coordinate] - shift) * factor));
    const basis = { kernel: 'linear', alpha: 1, manhattan: false, centers: toMatrix(places) };
    const out = engine.allocate(n, n);
    engine.loadBasis({ ...basis, widths: new Float64Array(n).fill(1) }, axes).values(toMatrix(points), out);
    const distances = places.map((x) => places.map((c) => Math.hypot(...x.map((v, a) => v - c[a]))));
    expectClose(engine.read(out), distances, 1e-14);
    expect(engine.read(diagonal(out))).toEqual(new Float64Array(n));
  }));
