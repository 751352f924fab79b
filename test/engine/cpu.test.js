import { expect, test } from 'vitest';
import { OPERATION } from '../../src/engine/binary.generated.ts';
import { upload } from '../../src/engine/engine.ts';
import { withEngine, withJob } from '../../src/engine/start.ts';
import { multiply } from '../../src/linalg/product.ts';
import { draws, range, toMatrix } from '../support/oracles.js';

const BITS = 1300n;
const ONE = 1n << BITS;
const bitsOf = (value) => new BigInt64Array(Float64Array.of(value).buffer)[0];

/** A float64 as an exact fixed-point number. */
function fixed(value) {
  const bits = bitsOf(Math.abs(value));
  const field = bits >> 52n;
  const mantissa = (bits & (2n ** 52n - 1n)) | (field ? 2n ** 52n : 0n);
  return (value < 0 ? -mantissa : mantissa) << (BITS + (field || 1n) - 1075n);
}

/** Taylor's series on a small fraction of the argument, then repeated squaring. */
function exactExp(x) {
  let total = ONE;
  for (let k = 1n, term = ONE; k < 12n; k++) {
    term = (term * (x >> 24n)) / k / ONE;
    total += term;
  }
  return range(24).reduce((value) => (value * value) >> BITS, total);
}

const ulp = (value) =>
  fixed(new Float64Array(BigInt64Array.of(bitsOf(Math.abs(value)) + 1n).buffer)[0]) - fixed(Math.abs(value));
const inUlps = (error, value) => Math.abs(Number((error * 1000n) / ulp(value))) / 1000;

const vectorized = (name, inputs) =>
  withEngine((engine) => {
    const block = upload(engine, toMatrix([inputs]));
    engine.runtime.exports[name](8 * block.address, inputs.length);
    return engine.read(block);
  });

test('exp is within 2 ulp over its whole range, underflow included', () => {
  const { uniform } = draws(1);
  const spans = [
    [-745.2, 709.78],
    [-745.2, -708],
    [-1, 1],
    [-1e-9, 1e-9],
  ];
  const inputs = [0, ...spans.flatMap(([low, high]) => range(1500).map(() => low + (high - low) * uniform()))];
  const errors = [...vectorized('exp', inputs)].map((y, i) => inUlps(fixed(y) - exactExp(fixed(inputs[i])), y));
  expect(Math.max(...errors)).toBeLessThan(2);
  expect([...vectorized('exp', [-746, -1e300, -Infinity, 710, Infinity])]).toEqual([0, 0, 0, Infinity, Infinity]);
});

test("the kernels' own exp is within 2 ulp down to underflow", () => {
  // Sixty-fourths have exact squares, so the exponential's is the only rounding.
  const distances = range(1760).map((i) => i / 64);
  const values = withEngine((engine) => {
    const gaussian = { kernel: 'gaussian', alpha: 1, manhattan: false };
    const out = engine.allocate(distances.length, 1);
    const basis = engine.loadBasis({ ...gaussian, centers: toMatrix([[0]]), widths: Float64Array.of(1) });
    basis.values(toMatrix(distances.map((z) => [z])), out);
    return [...engine.read(out)];
  });
  const errors = values.map((y, i) => inUlps(fixed(y) - exactExp(fixed(-(distances[i] ** 2))), y));
  expect(Math.max(...errors)).toBeLessThan(2);
});

test('log is within 2 ulp over its whole range, subnormal numbers included', () => {
  const { uniform } = draws(2);
  const makers = [
    () => 2 ** (2097 * uniform() - 1074),
    () => 0.5 + 1.5 * uniform(),
    () => 1 + 0.03 * (uniform() - 0.5),
    () => 1 + 1e-6 * (uniform() - 0.5),
  ];
  const inputs = [Number.MIN_VALUE, Number.MAX_VALUE, ...makers.flatMap((make) => range(2000).map(make))];
  // y − ln x is e^y / x − 1, to far better than an ulp.
  const errorOf = (y, x) => (exactExp(fixed(y)) << BITS) / fixed(x) - ONE;
  expect(Math.max(...[...vectorized('log', inputs)].map((y, i) => inUlps(errorOf(y, inputs[i]), y)))).toBeLessThan(2);
  expect(vectorized('log', [1])[0]).toBe(0);
});

const square = (threads, order) =>
  withJob({ threads }, async (job) => {
    const a = upload(job.engine, toMatrix(draws(3).points(order, order)));
    const c = job.engine.allocate(order, order);
    for (const _ of range(12)) await multiply(job, a, a, c, { accumulate: true });
    return { values: job.engine.read(c), helpers: job.host.runtime.helpers };
  });

test('small work starts no threads, and threads change no bit', async () => {
  expect((await square(2, 60)).helpers).toBe(0);
  const [alone, shared] = [await square(1, 501), await square(2, 501)];
  expect(alone.helpers).toBe(0);
  expect(Buffer.from(shared.values.buffer).equals(Buffer.from(alone.values.buffer))).toBe(true);
});

test("any thread's fault reaches the caller, and the engine still works", async () => {
  const before = await square(2, 501);
  await withJob({ threads: 2 }, async ({ host }) => {
    const wide = 2 ** 16;
    const { address } = host.allocate(1, wide);
    // Only the last task to be claimed reads outside the memory, so either thread may meet it.
    const args = [8 * address, 0, 32 * 40, wide, -(2 ** 20), 2 ** 15];
    for (const _ of range(20)) expect(() => host.run(OPERATION.copy, 40, 1e9, args)).toThrow(/out of bounds/);
  });
  expect((await square(2, 501)).values.every((value, i) => value === before.values[i])).toBe(true);
});

test('a block that cannot fit is refused', () =>
  expect(withJob({}, async ({ engine }) => engine.allocate(30_000, 30_000))).rejects.toMatchObject({
    code: 'too-large',
  }));
