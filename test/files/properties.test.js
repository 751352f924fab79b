import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scanner } from '../../src/data/files/scan.ts';
import { RbfitError } from '../../src/support/errors.ts';
import { fixture, lines, read } from './read.js';

const seed = 4;

test('the fast route rounds every number as the language does', () => {
  const digits = (maxLength) =>
    fc.string({ unit: fc.constantFrom(...'0123456789'), minLength: 1, maxLength, size: 'max' });
  const double = fc.double({ noNaN: true, noDefaultInfinity: true });
  const written = fc.oneof(
    double.map(String),
    fc.tuple(fc.noBias(fc.integer()), fc.integer({ min: 1, max: 21 })).map(([n, p]) => (n / 7919).toPrecision(p)),
    fc.tuple(digits(12), digits(14), fc.integer({ min: -30, max: 30 })).map(([a, b, e]) => `${a}.${b}e${e}`),
    // Halfway between two doubles, and just to either side.
    fc.tuple(fc.bigInt(2n ** 52n, 2n ** 53n), fc.constantFrom('5', '500001', '499999')).map(([n, f]) => `${n}.${f}`),
  );
  const texts = fc.sample(written, { seed, numRuns: 60_000 });
  const [{ values }] = new Scanner(`${texts.join('\n')}\n`, ',').scan(0, 1, [
    { index: 0, numeric: true, mark: '.' },
  ]).cells;
  expect(texts.filter((text, i) => !Object.is(values[i], Number(text)))).toEqual([]);
});

test.each([',', ';'])('no row is lost or shifted across chunks, with %s', async (delimiter) => {
  const odd = ['a "b"', 'two\nlines', `c${delimiter}d`, 'é€'];
  const label = (i) => (i % 3001 === 0 ? odd[i % 4] : `k${i % 5}`);
  const x = (i) => (i % 97 === 0 ? null : Math.sin(i) * 1000);
  const cell = (i) => String(x(i) ?? (i % 2 ? 'NA' : '')).replace('.', delimiter === ';' ? ',' : '.');
  const row = (i) => [i, `"${label(i).replaceAll('"', '""')}"`, cell(i)].join(delimiter) + (i % 9973 ? '\r' : '\r\n\r');
  const count = 90_000;
  const table = await read(`${['i', 'label', 'x'].join(delimiter)}\n${lines(count, row)}`);
  expect(table.i).toHaveLength(count);
  expect(table.i.filter((id, i) => id !== i || table.label[i] !== label(i) || table.x[i] !== x(i))).toEqual([]);
});

test('quoted numbers with decimal commas, in a file of commas', async () => {
  const { x, y } = await read(`"x","y"\n${lines(20_000, (i) => `"${i},5","${i % 7 ? i : ''}"`)}`);
  expect(x).toEqual(Array.from({ length: 20_000 }, (_, i) => i + 0.5));
  expect(y).toEqual(Array.from({ length: 20_000 }, (_, i) => (i % 7 ? i : null)));
});

const CSV = 'Title\nday;city;x\n31/01/2024;"Köln";1,5\n01/02/2024;Oslo;2.000\n02/02/2024;Oslo;NA\n';

test.each(
  Object.entries({
    csv: Buffer.from(CSV),
    gzip: gzipSync(CSV),
    json: Buffer.from('{"data": [{"x": 1, "c": {"d": "u"}}, {"x": 2.5, "c": {"d": true}}]}'),
    'json lines': Buffer.from('{"x": 1, "c": "u"}\n{"x": 2, "c": null}\n{"x": [3]}\n'),
    parquet: readFileSync(fixture('pyarrow-zstd.parquet')),
    xlsx: readFileSync(fixture('openpyxl.xlsx')),
  }),
)('mangled %s gives a table or an RbfitError', async (_, original) => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('",;\n\r#{}[]')));
  const edit = fc.tuple(
    fc.noBias(fc.nat(original.length - 1)),
    fc.constantFrom(0, 1, 1, 1, 20),
    fc.array(byte, { maxLength: 2 }),
  );
  const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
    const bytes = [...original];
    for (const [at, removed, added] of edits) bytes.splice(at, removed === 1 ? added.length : removed, ...added);
    const outcome = await read(Buffer.from(bytes)).catch((error) => error);
    if (outcome instanceof Error) expect(outcome).toBeInstanceOf(RbfitError);
    else expect(new Set(Object.values(outcome).map((column) => column.length)).size).toBeLessThanOrEqual(1);
  });
  await fc.assert(property, { seed, numRuns: 200 });
});
