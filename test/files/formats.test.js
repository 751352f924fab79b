import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { strToU8, unzipSync, zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test, vi } from 'vitest';
import { listPartitions, readTable } from '../../src/node.ts';
import { collect, fixture, folder, read, save } from './read.js';

test.each(
  Object.entries({
    rows: '[{"x": 1.5, "c": "a"}, {"c": "b", "x": null}]',
    lines: '{"x": 1.5, "c": "a"}\r\n\r\n{"c": "b"}\r\n',
    'numbers in quotes': '{"c": "a", "x": "1.5"}\n{"c": "b"}',
    'Python writes it': '// saved\n{"x": 1.5, "c": "a"}\n{"x": NaN, "c": "b",}\n',
    columns: '{"x": [1.5, null], "c": ["a", "b"]}',
    'columns keyed by row': '{"x": {"0": 1.5, "1": null}, "c": {"0": "a", "1": "b"}}',
    split: '{"columns": ["x", "c"], "index": [0, 1], "data": [[1.5, "a"], [null, "b"]]}',
    arrays: '[["x", "c"], [1.5, "a"], [null, "b"]]',
    wrapped: '{"count": 2, "items": [{"x": 1.5, "c": "a"}, {"c": "b"}]}',
  }),
)('JSON as %s', async (_, content) => {
  expect(await read(content)).toEqual({ x: [1.5, null], c: ['a', 'b'] });
});

test('nested JSON is flattened, and bad JSON is located', async () => {
  expect(await read('{"a": {"b": 1, "c": [2, 3]}}')).toEqual({ 'a.b': [1], 'a.c.0': [2], 'a.c.1': [3] });
  expect(await read('{"a": 1}\n{"b": "http://x,]", "a": NaN}')).toEqual({ a: [1, null], b: [null, 'http://x,]'] });
  await expect(read('{"a": 1}\n{"a": 2}\n{"a": \n')).rejects.toThrow(/JSON in line 3/);
  await expect(read('{"a": [1, 2], "b": [1]}')).rejects.toThrow(/differ in length/);
});

test('Parquet with zstd, whole and by row group', async () => {
  const path = fixture('pyarrow-zstd.parquet');
  const table = {
    x: [1.5, null, -3.25, 4e-12],
    n: [1, 2, 3, 2 ** 40],
    city: ['Köln', 'Oslo', null, 'Köln'],
    ok: [true, false, null, true],
    day: ['2024-01-31T00:00:00.000Z', '1969-07-20T00:00:00.000Z', null, '2024-03-04T00:00:00.000Z'],
    price: [0.3, 12.5, 7, -1.1],
  };
  const source = readTable(path);
  expect(await collect(source)).toEqual(table);
  expect(source.notes).toEqual([expect.stringMatching(/Left out the column "tags"/)]);

  const csv = save('n\n5\n');
  const partitions = await listPartitions([path, csv]);
  expect(partitions).toEqual([{ path, rowGroup: 0 }, { path, rowGroup: 1 }, { path: csv }]);
  expect(await collect(readTable(partitions.slice(1)), { columns: ['n'] })).toEqual({ n: [2 ** 40, 5] });
});

test('Parquet with snappy, inside gzip', async () => {
  const x = Array.from({ length: 70_000 }, (_, i) => i / 7);
  const bytes = Buffer.from(parquetWriteBuffer({ columnData: [{ name: 'x', data: x, type: 'DOUBLE' }] }));
  expect(await read(gzipSync(bytes))).toEqual({ x });
});

test('the fullest sheet of a workbook, or the one that is named', async () => {
  const source = readTable(fixture('openpyxl.xlsx'));
  expect(await collect(source)).toEqual({
    column1: [null, null, null],
    day: ['2024-01-31T00:00:00.000Z', '2024-03-04T00:00:00.000Z', '2024-03-05T00:00:00.000Z'],
    time: [18.5, 6, 0.25],
    price: [1.5, null, 2.5],
    city: ['Köln', 'Oslo', 'Oslo'],
    ok: [true, false, false],
  });
  expect(source.notes[0]).toMatch(/"Data", the fullest sheet/);
  expect(await readTable(fixture('openpyxl.xlsx'), { sheet: 'read me' }).columns()).toEqual(['Prices by day']);
  await expect(readTable(fixture('openpyxl.xlsx'), { sheet: 3 }).columns()).rejects.toThrow(/"Read me", "Data"/);
});

test('several files are one table, matched by name', async () => {
  const paths = [save('x,y\n1.5,2\n', 'a.csv'), save('Y ;X\n4;3,5\n', 'b.csv'), save('{"y": 6, "x": 5}', 'c.json')];
  expect(await collect(await readTable(paths))).toEqual({ x: [1.5, 3.5, 5], y: [2, 4, 6] });
  await expect(collect(readTable([...paths, save('x\n7\n', 'd.csv')]))).rejects.toThrow(/d.csv has no column "y"/);
  await expect(readTable(`${folder}/none.csv`).columns()).rejects.toThrow(/no such file/);
  await expect(readTable(folder).columns()).rejects.toThrow(/is a folder/);
});

function withFarCell() {
  const parts = unzipSync(readFileSync(fixture('openpyxl.xlsx')));
  const far = '<row r="1000000"><c r="XFD1000000"><v>1</v></c></row></sheetData>';
  const name = 'xl/worksheets/sheet2.xml';
  return zipSync({ ...parts, [name]: strToU8(Buffer.from(parts[name]).toString().replace('</sheetData>', far)) });
}

test.each(
  Object.entries({
    columns: () => `${'a,'.repeat(30_000)}\n${'1,'.repeat(30_000)}\n`,
    cell: () => `a,b\n1,${'x'.repeat(2 ** 21)}\n`,
    line: () => 'x'.repeat(2 ** 25),
    nesting: () => `[${'{"a":'.repeat(5000)}1${'}'.repeat(5000)}]`,
    gzip: () => gzipSync(`a,b\n${'1,2\n'.repeat(2 ** 24)}`),
    sheet: withFarCell,
  }),
)('the limit on %s', async (_, content) => {
  await expect(read(content())).rejects.toMatchObject({ code: 'too-large' });
});

test('scratch storage gives back what it took, and has no name on disk', async () => {
  vi.stubEnv('TMPDIR', folder);
  const before = readdirSync(folder);
  const scratch = await readTable('unused.csv').scratch();
  vi.unstubAllEnvs();
  await scratch.append(Float64Array.of(1, 2, 3).subarray(1));
  await scratch.append(Float64Array.of(Number.NaN));
  expect(readdirSync(folder)).toEqual(before);
  expect([await scratch.read(1), await scratch.read(0)]).toEqual([Float64Array.of(Number.NaN), Float64Array.of(2, 3)]);
  await scratch.close();
});
