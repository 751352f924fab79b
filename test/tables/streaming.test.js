import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeInput, encodingSchema } from '../../src/design/encoding.ts';
import { LocalTable } from '../../src/design/local-table.ts';
import { RbfitError } from '../../src/support/errors.ts';
import { blockSource, expectError, job, prepare, range, uniform } from './helpers.js';

const random = uniform(4);
const COUNT = 40_000;
const table = {
  a: range(COUNT, (i) => (i < 3000 ? null : i % 101)),
  shop: range(COUNT, () => `s${Math.floor(500 * random())}`),
  kind: range(COUNT, (i) => (i < 1000 ? null : 'uvw'[i % 3])),
  w: range(COUNT, (i) => i % 5),
  y: range(COUNT, (i) => (i % 11 ? i % 13 : null)),
};
const roles = { target: 'y', weights: 'w', offset: range(COUNT, (i) => i % 3) };

const gather = {
  name: 'gather',
  async run(blocks) {
    const parts = { x: [], y: [], weights: [], offset: [] };
    for await (const { x, y, weights, offset, start } of blocks) {
      expect(start).toBe(parts.y.reduce((rows, part) => rows + part.length, 0));
      for (const [key, values] of Object.entries({ x: x.data, y: y.data, weights, offset })) parts[key].push(values);
    }
    return Buffer.concat(
      Object.values(parts)
        .flat()
        .map((part) => Buffer.from(part.slice().buffer)),
    );
  },
};

test.each([
  ['scratch storage, parsing once', true, 1],
  ['the source itself', false, 4],
])('rows past the memory budget stream from %s', async (_, scratch, reads) => {
  const whole = await prepare(table, roles);
  const expected = await whole.data.run(gather, undefined, job);
  const source = blockSource(table, 777, { scratch });
  const streamed = await prepare(new LocalTable(source, 700_000), roles);

  expect(whole.data.rows).toBeDefined();
  expect(streamed.data.rows).toBeUndefined();
  expect([streamed.data.count, streamed.warnings]).toEqual([whole.data.count, whole.warnings]);
  expect(streamed.encoding).toEqual(whole.encoding);
  for (const _ of range(2, Number)) expect(expected.equals(await streamed.data.run(gather, undefined, job))).toBe(true);
  expect([source.reads, source.openScratches]).toEqual([reads, Number(scratch)]);
  await streamed.close();
  expect(source.openScratches).toBe(0);
});

test('a failure frees the scratch storage', async () => {
  const source = blockSource({ ...table, w: table.w.with(-1, -2) }, 777, { scratch: true });
  await expectError(() => prepare(new LocalTable(source, 0), roles), 'invalid-data', /"w" has -2 in line 40001/);
  expect(source.openScratches).toBe(0);
});

test('a source that changes between passes is refused', async () => {
  const source = blockSource({ a: [1, 2, 3], y: [1, 2, 4] }, 2);
  const { data } = await prepare(new LocalTable(source, 0), { target: 'y', weights: 1, offset: 0 });
  source.blocks = async function* () {};
  await expectError(() => data.run(gather, undefined, job), 'invalid-data', /3 rows, and then 0/);
});

test('any table gives finite rows and a loadable encoding, or an RbfitError', async () => {
  const kinds = [
    fc.double(),
    fc.nat(2),
    fc.boolean(),
    fc.date(),
    fc.constantFrom('a', 'A ', 'b', '1', '1.0', 'NA', ''),
    fc.anything(),
  ];
  const column = fc.constantFrom(...kinds).chain((kind) => fc.array(fc.option(kind), { minLength: 24, maxLength: 24 }));
  const options = fc.record(
    {
      family: fc.constantFrom('gaussian', 'binomial', 'multinomial'),
      categorical: fc.subarray(['a', 'y']),
      features: fc.subarray(['a', 'b']),
    },
    { requiredKeys: [] },
  );
  let fitted = 0;
  const property = fc.asyncProperty(fc.record({ a: column, b: column, y: column }), options, async (input, given) => {
    const training = await prepare(input, { target: 'y', ...given }).catch((error) => {
      if (!(error instanceof RbfitError)) throw error;
    });
    if (!training) return;
    fitted++;
    const { x, y } = training.data.rows;
    expect([...x.data, ...y.data].every(Number.isFinite)).toBe(true);
    const encoding = encodingSchema.parse(JSON.parse(JSON.stringify(training.encoding)));
    expect(encodeInput(encoding, input, { allowUnseen: true }).x.data.every(Number.isFinite)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 600 });
  expect(fitted).toBeGreaterThan(100);
});
