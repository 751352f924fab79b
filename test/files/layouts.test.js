import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { readTable } from '../../src/node.ts';
import { collect, read, save } from './read.js';

const CLEAN = 'Größe,city,price €\n1.5,Köln,1200\n-2,Zürich,35.25\n3,Köln,7\n';
const TABLE = { Größe: [1.5, -2, 3], city: ['Köln', 'Zürich', 'Köln'], 'price €': [1200, 35.25, 7] };
const SEMICOLONS = CLEAN.replaceAll(',', ';');
const [HEADER, ...ROWS] = CLEAN.trim().split('\n');

describe('a table saved another way reads the same', () => {
  test.each(
    Object.entries({
      clean: CLEAN,
      'byte order mark': `\ufeff${CLEAN}`,
      'UTF-16 LE': iconv.encode(CLEAN, 'utf16-le', { addBOM: true }),
      'UTF-16 BE': iconv.encode(CLEAN, 'utf16-be', { addBOM: true }),
      'Windows-1252': iconv.encode(CLEAN, 'windows-1252'),
      'separate accents': CLEAN.normalize('NFD'),
      gzip: gzipSync(CLEAN),
      CRLF: CLEAN.replaceAll('\n', '\r\n'),
      CR: CLEAN.replaceAll('\n', '\r'),
      'mixed line ends': CLEAN.replace('\n', '\r\n'),
      'no final newline': CLEAN.trim(),
      tabs: CLEAN.replaceAll(',', '\t'),
      bars: CLEAN.replaceAll(',', '|'),
      semicolons: SEMICOLONS,
      'decimal commas': SEMICOLONS.replaceAll('.', ','),
      'thousands points': SEMICOLONS.replaceAll('.', ',').replace('1200', '1.200'),
      'thousands commas': CLEAN.replace('1200', '"1,200"'),
      'quoted decimal commas': CLEAN.replace(/(\d+)\.(\d+)/g, '"$1,$2"'),
      'aligned, with spaces in a name': CLEAN.replaceAll(',', '   '),
      'single spaces': CLEAN.replace('price €', '"price €"').replaceAll(',', ' '),
      'all quoted': CLEAN.replace(/[^,\n]+/g, '"$&"'),
      padded: CLEAN.replaceAll(',', ' , '),
      'padded before quotes': CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(',', ', '),
      'separator line': `sep=;\n${SEMICOLONS}`,
      title: `Prices, by city\n\n${CLEAN}`,
      'padded title': `Prices,,\n,,\n${CLEAN}`,
      captions: `Exported:,2024-01-31\nRows:,3\n${CLEAN}`,
      comments: `# it's "prices\n# a,b,c\n${CLEAN}# end\n`,
      'header in a comment': `# ${CLEAN}`,
      'group names': `Details,,Values\n${CLEAN}`,
      units: [HEADER, 'm,,EUR', ...ROWS].join('\n'),
      'empty rows': [HEADER, ROWS[0], '', ',,', '  ', ROWS[1], ROWS[2], ',,', ''].join('\n'),
      'repeated header': [HEADER, ROWS[0], HEADER, ROWS[1], ROWS[2]].join('\n'),
      'delimiter after each row': `${HEADER}\n${ROWS.map((row) => `${row},\n`).join('')}`,
      totals: `${CLEAN}Total,,1242.25\n`,
      remark: `${CLEAN}\nSource: a survey\n`,
      'code fence': `\`\`\`csv\n${CLEAN}\`\`\`\n`,
    }),
  )('%s', async (_, content) => {
    expect(await read(content)).toEqual(TABLE);
  });
});

test('columns with no name are named by position', async () => {
  expect(await read('# notes\n 1  2.5\n10  3\n')).toEqual({ column1: [1, 10], column2: [2.5, 3] });
  expect(await read('a,1\nb,2\n')).toEqual({ column1: ['a', 'b'], column2: [1, 2] });
  expect(await read('1,5;2\n3,5;4\n')).toEqual({ column1: [1.5, 3.5], column2: [2, 4] });
  expect(await read(',x,\n0,5,\n1,6,\n')).toEqual({ column1: [0, 1], x: [5, 6], column3: [null, null] });
  expect(await read('"x" "y"\n"1" 5 7\n"2" 6 8\n')).toEqual({ column1: [1, 2], x: [5, 6], y: [7, 8] });
});

test('names that are numbers are still a header', async () => {
  expect(await read('0,1,2\n5,3,1\n')).toEqual({ 0: [5], 1: [3], 2: [1] });
  expect(await read('id,2019,2020\n7,3,1\n8,4,2\n')).toEqual({ id: [7, 8], 2019: [3, 4], 2020: [1, 2] });
  expect(await read('5,9\n1,2\n', { header: true })).toEqual({ 5: [1], 9: [2] });
});

test('tables of one column, one row, no rows, or only labels', async () => {
  expect(await read('x\n1\n2\n')).toEqual({ x: [1, 2] });
  expect(await read('city\nNew York\nSan Jose\n')).toEqual({ city: ['New York', 'San Jose'] });
  expect(await read('x,y\n1,2\n')).toEqual({ x: [1], y: [2] });
  expect(await read('x,y\n')).toEqual({ x: [], y: [] });
  expect(await read('a,b\nu,v\n\nw,x\n')).toEqual({ a: ['u', 'w'], b: ['v', 'x'] });
});

test('rows that only resemble clutter are kept', async () => {
  expect((await read('colour,y\n#fff,1\n#000,2\n')).colour).toEqual(['#fff', '#000']);
  expect((await read('sex,y\nF,1\nTotal,2\nM,3\nTotal,4\n')).y).toEqual([1, 2, 3, 4]);
  expect((await read('name,x,y\na,1,2\nb,3,4\nc,,\n')).name).toEqual(['a', 'b', 'c']);
  expect((await read('a,b,c,d\n1,,,\n1,2,3,4\n5,6,7,8\n')).a).toEqual([1, 1, 5]);
  expect((await read('1,,,\n1,2,3,4\n5,6,7,8\n')).column1).toEqual([1, 1, 5]);
  expect((await read('#,x\n1,5\n2,6\n'))['#']).toEqual([1, 2]);
});

test('options settle the layout', async () => {
  expect(await read('a:b\nx:y\nu:1\n', { delimiter: ':', skip: 1 })).toEqual({ x: ['u'], y: [1] });
  expect(await read('u,v\nw,x\n', { header: false })).toEqual({ column1: ['u', 'w'], column2: ['v', 'x'] });
  expect(() => readTable('a.csv', { decimals: ',' })).toThrow(/no option "decimals"/);
  expect(() => readTable('a.csv', { dates: 'dmy' })).toThrow(/dates must be "day-first" or "month-first"/);
});

test('whatever is passed over is noted, once however often the file is read', async () => {
  const source = readTable(save('Sales\nx,x,y\n1,2,3\n,,\n4,5,6\nTotal,7,9\n'));
  await collect(source);
  expect(await collect(source)).toEqual({ x: [1, 4], x_2: [2, 5], y: [3, 6] });
  expect(source.notes).toEqual([
    expect.stringMatching(/1 line above the table/),
    expect.stringMatching(/"x" twice/),
    expect.stringMatching(/1 empty row/),
    expect.stringMatching(/line 6 .* totals/),
  ]);
});

test.each([
  ['x,y\n1,2\n3\n4,5\n', /line 3 .* has 1 cell, but the table has 2/],
  ['x,y\n1,2\n3,4,5\n6,7\n', /line 3 .* has 3 cells/],
  ['x,y\n1,2\n3,4\n5,"a\n6,7\n', /quote at line 4 .* never closed/],
  ['x,y\n1,"a\nb"\n2,c\n3,"d"e\n', /quote at line 5/],
  ['', /is empty/],
  ['# only a comment\n', /is empty/],
  [Buffer.from('89504e470d0a1a0a0000000d4948445200000001', 'hex'), /binary data/],
  [gzipSync(CLEAN).subarray(0, 40), /not a readable gzip file/],
])('a broken file is refused: %#', async (content, message) => {
  await expect(read(content)).rejects.toMatchObject({ code: 'invalid-data', message: expect.stringMatching(message) });
});

test.each([
  ['0,1,2,kind\n0.5,3,1,a\n2,2,7,b\n', ['0', '1', '2', 'kind']],
  [',0,1,2,kind\n0,0.5,3,1,a\n1,2,2,7,b\n', ['column1', '0', '1', '2', 'kind']],
  ['0,1,2\n5,,\n2,2,7\n', ['0', '1', '2']],
  ['2022, 2021, 2020\n3, 1, 4\n2, 7, 1\n', ['2022', '2021', '2020']],
  ['Country,2020,2021,2022\nChad,3,1,4\nPeru,2,7,1\n', ['Country', '2020', '2021', '2022']],
  ['0,1,2,a\n0.5,3,1,b\n2,2,7,a\n', ['column1', 'column2', 'column3', 'column4']],
])('numbers that count up are names, unless a word beside them is a label: %j', async (text, names) => {
  expect(Object.keys(await read(text)).sort()).toEqual(names.toSorted());
});
