import { expect, test } from 'vitest';
import { readTable } from '../../src/node.ts';
import { collect, lines, read, save } from './read.js';

const column = async (cells, options) =>
  (await read(`id\tv\n${lines(cells.length, (i) => `${i}\t${cells[i]}`)}`, options)).v;

test.each([
  ['1e3 1.5E-2 +4 .5 5. 1.0D+02', [1000, 0.015, 4, 0.5, 5, 100]],
  ['−3 (4.5) 6- １２', [-3, -4.5, -6, 12]],
  ["1,234.5 12,34,567 1'000 2\u00a0000", [1234.5, 1234567, 1000, 2000]],
  ['1.234,5 1,234 2.000', [1234.5, 1.234, 2000]],
  ['1.234 2.500', [1.234, 2.5]],
  ['$1,200.50 -$3 ($4) 5', [1200.5, -3, -4, 5]],
  ['12% 0 7.5%', [12, 0, 7.5]],
  ['12kg 7\u00a0kg', [12, 7]],
  ['1 NA n/a NaN null None - ? . #DIV/0! #N/A', [1, ...new Array(10).fill(null)]],
  ['18.00.00 06.30.00 10.03.36', [18, 6.5, 10.06]],
  ['6:30\u00a0PM 12:15am 07:45', [18.5, 0.25, 7.75]],
  ['TRUE false True NA', [true, false, true, null]],
  ['None Na - NA', ['None', 'Na', '-', null]],
  ['None None', ['None', 'None']],
  ['1A 2B 3A 4C', ['1A', '2B', '3A', '4C']],
])('the column %s', async (cells, values) => {
  expect(await column(cells.split(' '))).toEqual(values);
});

test.each([
  '2024-01-31',
  '2024/1/31',
  '31/01/2024',
  '1/31/2024',
  '1/31/24',
  '31.01.2024',
  '31 Jan 2024',
  '31-JAN-24',
  'January 31st, 2024',
  'Wed, 31 Jan 2024 00:00:00 GMT',
  '2024-01-31T05:30:00+05:30',
  '2024-01-30 19:00:00.000-0500',
  '1/31/2024 12:00 AM',
])('the date %s', async (text) => {
  expect(await column([text])).toEqual(['2024-01-31T00:00:00.000Z']);
});

test('an ambiguous form names the flag that settles it', async () => {
  await expect(read('a;b\n1.234;1\n2.500;2\n')).rejects.toThrow(/"1.234" in the column "a".*--decimal/);
  expect((await read('a;b\n1.234;1\n', { decimal: ',' })).a).toEqual([1234]);
  expect((await read('a;b\n1.234;1\n', { decimal: '.' })).a).toEqual([1.234]);
  await expect(column(['03/04/2024'])).rejects.toThrow(/"03\/04\/2024".*--dates day-first/);
  expect(await column(['03/04/2024'], { dates: 'month-first' })).toEqual(['2024-03-04T00:00:00.000Z']);
});

test('evidence counts however late it comes, and from another column', async () => {
  const table = await read(`day;a;b\n${lines(30_000, () => '03/04/2024;1.234;1')}13/04/2024;2;0,5\n`);
  expect([table.day[0], table.a[0], table.b.at(-1)]).toEqual(['2024-04-03T00:00:00.000Z', 1234, 0.5]);
});

test.each([0, 1, 15_000, 29_999])('a stray word in row %i is named', async (stray) => {
  const content = `x,y\n${lines(30_000, (i) => `${i}.5,${i === stray ? 'oops' : i}`)}`;
  await expect(read(content)).rejects.toThrow(new RegExp(`"y" holds numbers, but line ${stray + 2} of .* has "oops"`));
  expect((await collect(readTable(save(content)), { columns: ['x'] })).x).toHaveLength(30_000);
});

test('lines are counted through a long run of empty ones', async () => {
  await expect(read(`x,y\n1,2\n3,4\n${'\n'.repeat(3e6)}5,oops\n`)).rejects.toThrow(/line 3000004 /);
});

test('a column is never retyped', async () => {
  await expect(column(['1', '2', 'inf'])).rejects.toThrow(/finite/);
  await expect(column(['1', '2', '1e999'])).rejects.toThrow(/finite/);
  await expect(column(['1.5', '2.5', '3,5'])).rejects.toThrow(/"3,5".*decimal mark/);
  await expect(column(['5%', '6%', '0.07'])).rejects.toThrow(/"0.07"/);
  await expect(column(['2024-01-01', '2024-02-30'])).rejects.toThrow(/holds dates.*"2024-02-30"/);
  const late = (early) => Array.from({ length: 20_000 }, (_, i) => (i < 5000 ? early : i));
  await expect(column(late('unknown'))).rejects.toThrow(/--missing "unknown"/);
  expect((await column(late('unknown'), { missing: 'unknown' })).slice(4999, 5001)).toEqual([null, 5000]);
});

test('a sentinel is matched by value in numbers', async () => {
  expect(await column(['-200', '-200,0', '1,5'], { missing: -200 })).toEqual([null, null, 1.5]);
  const many = await column(
    Array.from({ length: 20_000 }, (_, i) => (i % 2 ? '-9.990' : 1)),
    { missing: ['-9.99'] },
  );
  expect(many.filter((value) => value === null)).toHaveLength(10_000);
});

test('a label with a character that could not be read is noted', async () => {
  const source = readTable(save(Buffer.from(`city,y\n${lines(200_000, () => 'Oslo,1')}Köln,2\n`, 'latin1')));
  await collect(source);
  expect(source.notes).toEqual([expect.stringMatching(/line 200002 .* could not be read/)]);
});

test('a column asked for as text keeps its spelling', async () => {
  expect(await collect(readTable(save('code,y\n007,1\n1.50,2\n')), { text: ['code'] })).toEqual({
    code: ['007', '1.50'],
    y: [1, 2],
  });
});
