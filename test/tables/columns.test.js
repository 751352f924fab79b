import * as arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { encodeCenters, encodeInput, encodeSource, encodingSchema } from '../../src/design/encoding.ts';
import { blockSource, columnNames, expectError, nested, prepare, range } from './helpers.js';

const DAY = 86_400_000;
const target = 'y';
const rows = [
  { size: 1, color: 'red', sold: true, day: new Date(0), y: 10 },
  { size: null, color: 'blue', sold: false, day: new Date(DAY), y: 20 },
  { size: 5, color: 'green', sold: true, day: new Date(2 * DAY), y: 30 },
  { size: 99, color: 'pink', sold: true, day: new Date(3 * DAY), y: null },
  { size: 6, color: 'red', sold: false, day: new Date(4 * DAY), y: 50 },
];
const encoded = [
  [1, 0, 0, 1, 1, 0],
  [4, 1, 0, 0, 0, DAY],
  [5, 0, 1, 0, 1, 2 * DAY],
  [6, 0, 0, 1, 0, 4 * DAY],
];
const byColumn = Object.fromEntries(Object.keys(rows[0]).map((name) => [name, rows.map((row) => row[name])]));
const beside = (cells, roles = {}) =>
  prepare({ a: cells, b: range(cells.length, Math.sin), y: range(cells.length, Math.cos) }, { target, ...roles });

test.each([
  ['row objects', rows],
  [
    'rows that leave out empty cells',
    rows.map((row) => Object.fromEntries(Object.entries(row).filter(([, cell]) => cell !== null))),
  ],
  ['rows from JSON', JSON.parse(JSON.stringify(rows))],
  ['columns', byColumn],
  ['Arrow', arrow.tableFromArrays(byColumn)],
  ['a source', blockSource(rows, 2)],
])('%s', async (_, table) => {
  const training = await prepare(table, { target });
  expect(columnNames(training)).toEqual(['size', 'color=blue', 'color=green', 'color=red', 'sold=true', 'day']);
  expect(training.encoding.columns.filter((column) => column.reference)).toMatchObject([{ name: 'color=blue' }]);
  expect(nested(training.data.rows.x)).toEqual(encoded);
  expect([...training.data.rows.y.data]).toEqual([10, 20, 30, 50]);
  expect(training.warnings).toEqual([
    'Left out 1 row with no target.',
    'Column "size": filled in 1 empty cell with the mean.',
  ]);
});

test('Arrow integers, half floats and decimals keep their values', async () => {
  const decimals = Uint32Array.of(125, 0, 0, 0, ...[-250, -1, -1, -1]);
  const table = new arrow.Table({
    big: arrow.vectorFromArray([1n, 2n], new arrow.Int64()),
    half: arrow.vectorFromArray([0.5, 1.5], new arrow.Float16()),
    price: arrow.makeVector(arrow.makeData({ type: new arrow.Decimal(2, 9, 128), length: 2, data: decimals })),
    y: arrow.vectorFromArray([1, 2], new arrow.Uint16()),
  });
  expect([...(await prepare(table, { target })).data.rows.x.data]).toEqual([1, 0.5, 1.25, 2, 1.5, -2.5]);
});

describe('columns that are left out', () => {
  test.each([
    ['a', [0.1, 0.1, 0.1], /"a": it is constant in 3 rows/],
    ['a', ['u', 'U ', 'u'], /constant/],
    ['a', [null, '', Number.NaN], /empty in all 3 rows/],
    ['a', ['ann', 'bo', 'cy'], /3 values never repeat/],
    ['PassengerId', [7, 3, 9], /identifier/],
    ['Unnamed: 0', [0, 1, 2], /identifier/],
  ])('%s of %j, unless listed', async (name, cells, warning) => {
    const table = { [name]: cells, b: [1, 2, 4], y: [1, 2, 3] };
    const training = await prepare(table, { target });
    expect(training.encoding.features).toEqual(['b']);
    expect(training.warnings.join()).toMatch(warning);
    expect((await prepare(table, { target, features: ['b', name] })).encoding.features).toEqual(['b', name]);
  });

  test.each([
    ['grid', [7, 3, 9]],
    ['id', [1, 2, 2]],
    ['id', [1.5, 2, 3]],
    ['tiny', [1e-12, 2e-12, 3e-12]],
  ])('but not %s of %j', async (name, cells) => {
    expect((await prepare({ [name]: cells, y: [1, 2, 3] }, { target })).encoding.features).toEqual([name]);
  });

  test('all of them', () =>
    expectError(() => prepare({ a: [1, 1], y: [1, 2] }, { target }), 'invalid-data', /No column is left.*constant/));
});

describe('types', () => {
  test.each([
    [[1, 2, 3, 'oops'], /"a" has "oops" in row 4/],
    [['1.5', '2.5', '3', 'oops'], /"a" has "oops" in row 4/],
    [[1, 2, 3, true], /"a" has "true" in row 4/],
    [[1, 2, Infinity], /"a" has Infinity in row 3/],
    [[1, 2, { b: 1 }], /"a" has an object in row 3/],
    [['2024-01-31', '2024-02-28', '2024-02-30'], /"2024-02-30" in row 3.*not a date/],
    [[new Date(0), new Date(Number.NaN)], /invalid date in row 2/],
  ])('refuses %j', (cells, message) => expectError(() => beside(cells), 'invalid-data', message));

  test.each([
    [
      [1, 'NA', '3'],
      [1, 2, 3],
    ],
    [
      ['1.5', ' 2e1', ''],
      [1.5, 20, 10.75],
    ],
    [
      ['1970-01-02', '1970-01-02 01:00', '1970-01-02T02:00:00+02:00'],
      [DAY, DAY + 3_600_000, DAY],
    ],
  ])('reads %j as %j', async (cells, values) => {
    expect(nested((await beside(cells)).data.rows.x).map((row) => row[0])).toEqual(values);
  });

  test.each([
    [['007', '7', '7'], {}, ['007', '7']],
    [['NA', 'DE', 'NA'], {}, ['DE', 'NA']],
    [[10, 9, 10, 'other'], { categorical: ['a'] }, ['10', '9', 'other']],
    [[10, 9, 10], { categorical: ['A'] }, ['9', '10']],
    [['Red', 'red ', 'red', 'Blue'], {}, ['Blue', 'red']],
  ])('takes %j as a category', async (cells, roles, levels) => {
    expect((await beside(cells, roles)).encoding.rules[0].levels).toEqual(levels);
  });

  test('many empty cells are marked', async () => {
    const numbers = await beside(range(30, (i) => (i < 10 ? null : i)));
    expect(columnNames(numbers)).toEqual(['a', 'a=(empty)', 'b']);
    expect(nested(numbers.data.rows.x)[0]).toEqual([19.5, 1, 0]);
    expect(nested(encodeInput(numbers.encoding, [3, 4]).x)).toEqual([[3, 0, 4]]);
    expect(columnNames(await beside(range(30, (i) => ['u', 'v', null][i % 3])))).toEqual([
      'a=u',
      'a=v',
      'a=(empty)',
      'b',
    ]);
  });
});

describe('names', () => {
  test.each([
    [{ target: 'colour' }, /target: .*no column "colour". Did you mean "color"/],
    [{ target, weights: 'sise' }, /weights: .*Did you mean "size"/],
    [{ target, features: ['size', 'y'] }, /features lists the target/],
    [{}, /target is missing/],
  ])('refuses %j', (roles, message) => expectError(() => prepare(rows, roles), 'invalid-option', message));

  test('match exactly before they match loosely', async () => {
    const table = { T: [1, 2], t: [3, 5], ' Rain': [1, 0] };
    expect((await prepare(table, { target: 't' })).encoding.features).toEqual(['T', ' Rain']);
    expect((await prepare(table, { target: 'rain' })).encoding.targets).toEqual([' Rain']);
    await expectError(() => prepare(table, { target: 't ' }), 'invalid-data', /any of "T", "t"/);
  });

  test('may be those of built-in members', async () => {
    const table = JSON.parse(
      '[{"__proto__":"constructor","toString":1,"y":1},{"__proto__":"__proto__","y":2},{"__proto__":"__proto__","toString":3,"y":3}]',
    );
    const { encoding, data } = await prepare(table, { target });
    expect([...data.rows.x.data]).toEqual([1, 1, 0, 2, 0, 3]);
    expect(encodeInput(JSON.parse(JSON.stringify(encoding)), table).x).toEqual(data.rows.x);
  });

  test('are limited in number', () => {
    const table = Object.fromEntries(range(10_002, (j) => [j ? `c${j}` : target, [1, 2]]));
    return expectError(() => prepare(table, { target }), 'too-large', /10001 columns/);
  });
});

describe('prediction', async () => {
  const saved = JSON.stringify((await prepare(rows, { target })).encoding);
  const encoding = encodingSchema.parse(JSON.parse(saved));
  const encode = (cells, options) => nested(encodeInput(encoding, [{ ...rows[0], ...cells }], options).x)[0];

  test('matches columns and levels however they are written', () => {
    const row = { extra: {}, DAY: '1970-01-02', Sold: 'FALSE', ' color': 'Blue ', size: null };
    expect(nested(encodeInput(encoding, [row]).x)).toEqual([encoded[1]]);
    expect(nested(encodeCenters(encoding, [row]))).toEqual([encoded[1]]);
  });

  test.each([
    [{ color: 'gren' }, /"color" has "gren" in row 1.*Did you mean "green"/],
    [{ color: null }, /"color" is empty in row 1/],
    [{ day: null }, /"day" is empty in row 1/],
    [{ size: 'big' }, /"size" has "big" in row 1/],
  ])('refuses %j', (cells, message) => expectError(() => encode(cells), 'invalid-data', message));

  test('can take the unseen as average', () => {
    expect(encode({ color: 'pink', day: null }, { allowUnseen: true })).toEqual([1, 0.25, 0.25, 0.5, 1, 1.75 * DAY]);
  });

  test('needs a table where there are categories', () =>
    expectError(() => encodeInput(encoding, [[1, 2, 3, 4]]), 'invalid-data', /must be a table/));

  test.each([
    ['a column', (edited) => edited.columns.pop()],
    ['a rule', (edited) => edited.rules.pop()],
    ['a level', (edited) => edited.rules[1].levels.pop()],
    ['its labels', (edited) => Object.assign(edited, { positive: 'a' })],
  ])('refuses an encoding that lacks %s', (_, edit) => {
    const edited = JSON.parse(saved);
    edit(edited);
    expect(encodingSchema.safeParse(edited).success).toBe(false);
  });
});

test('weights and exposure are read by name, in training and from a source', async () => {
  const table = { a: [1, 2, 3, 1e9], years: [1, Math.E, 1, 1], w: [1, 2, 1, 0], y: [0, 1, null, 4] };
  const { encoding, data } = await prepare(table, { target, exposure: 'Years', weights: 'w' });
  expect([encoding.features, [...data.rows.offset], [...data.rows.weights]]).toEqual([['a'], [0, 1], [1, 2]]);
  await expectError(() => encodeInput(encoding, [{ a: 1 }]), 'invalid-data', /include the column "years"/);

  const blocks = [];
  for await (const { x, y, offset, weights } of encodeSource(encoding, blockSource(table, 3), { targets: true })) {
    blocks.push([x.data, y.data, offset, weights].map((values) => [...values]));
  }
  expect(blocks).toEqual([
    [
      [1, 2, 3],
      [0, 1, Number.NaN],
      [0, 1, 0],
      [1, 2, 1],
    ],
    [[1e9], [4], [0], [0]],
  ]);
});
