import { describe, expect, test } from 'vitest';
import { toMatrix } from '../../src/data/matrix-input.ts';
import { isTable } from '../../src/data/table-input.ts';
import { encodeInput, encodeRows } from '../../src/design/encoding.ts';
import { expectError, nested, prepare, range } from './helpers.js';

const x = range(4, (i) => [i, 10 * i]);

describe('toMatrix', () => {
  test('reads every form', () => {
    expect(nested(toMatrix(x, 'x'))).toEqual(x);
    expect(
      nested(
        toMatrix(
          x.map((row) => Float32Array.from(row)),
          'x',
        ),
      ),
    ).toEqual(x);
    expect(nested(toMatrix({ data: Int32Array.from(x.flat()), rows: 4, columns: 2 }, 'x'))).toEqual(x);
    expect(nested(toMatrix([1, 2], 'x'))).toEqual([[1], [2]]);
    expect(nested(toMatrix([1, 2], 'x', 2))).toEqual([[1, 2]]);
    expect(toMatrix([], 'x', 3)).toMatchObject({ rows: 0, columns: 3 });
  });

  test('does not copy a Float64Array', () => {
    const data = Float64Array.of(1, 2);
    expect(toMatrix(data, 'x').data).toBe(data);
    expect(toMatrix({ data, rows: 1, columns: 2 }, 'x').data).toBe(data);
  });

  test.each([
    [[x[0], [1, Number.NaN]], /NaN in row 2, column 2/],
    [{ data: Float64Array.of(1, 2, Infinity, 4), rows: 2, columns: 2 }, /Infinity in row 2, column 1/],
    [[x[0], [1, '2']], /"2" in row 2, column 2/],
    [[x[0], [null, 2]], /null in row 2, column 1/],
    [[x[0], [1]], /1 value in row 2/],
    [[x[0], 7], /is 7 in row 2/],
    [[[1, 2, 3]], /3 columns, but needs 2/],
    [[1, 2, 3, 4], /flat array of 4 values/],
    [{ data: [1, 2, 3], rows: 2, columns: 2 }, /3 values/],
    [undefined, /must be an array/],
  ])('refuses %j', (input, message) => expectError(() => toMatrix(input, 'x', 2), 'invalid-data', message));

  test('is told apart from a table with the same keys', () => {
    expect(isTable({ data: [1], rows: 1, columns: 1 })).toBe(false);
    expect(isTable({ data: [1], rows: [1], columns: [1] })).toBe(true);
  });
});

describe('targets', () => {
  test.each([
    [['yes', 'no', ' YES', 'yes'], {}, ['no', 'yes'], [[1], [0], [1], [1]]],
    [['yes', 'no', 'yes', 'yes'], { positive: 'No' }, ['no', 'yes'], [[0], [1], [0], [0]]],
    [[true, false, true, true], {}, [false, true], [[1], [0], [1], [1]]],
    [[true, false, true, true], { family: 'gaussian' }, undefined, [[1], [0], [1], [1]]],
    [[0, 1, 1, 0], { family: 'binomial' }, [0, 1], [[0], [1], [1], [0]]],
    [[10, 2, 2, 10], { family: 'binomial' }, [2, 10], [[1], [0], [0], [1]]],
    [[0, 0.5, 1, 0], { family: 'binomial' }, undefined, [[0], [0.5], [1], [0]]],
    [[7, 3, 3, 7], { family: 'multinomial' }, [3, 7], range(4, (i) => (i % 3 ? [1, 0] : [0, 1]))],
    [['c', 'a', 'b', 'a'], {}, ['a', 'b', 'c'], [2, 0, 1, 0].map((label) => range(3, (k) => Number(k === label)))],
    [x, {}, undefined, x],
  ])('%j with %j', async (y, roles, labels, outputs) => {
    const { data, encoding } = await prepare(x, roles, y);
    expect(encoding.labels).toEqual(labels);
    expect(nested(data.rows.y)).toEqual(outputs);
  });

  test.each([
    [[1, 1, 1, 1], { family: 'binomial' }, /only one class, 1/],
    [['a', 'a', 'a', 'b'], { weights: [1, 1, 1, 0] }, /only one class, "a"/],
    [[0, 1, 2, 1], { family: 'binomial' }, /multinomial/],
    [['a', 'b', 'a', 'b'], { family: 'poisson' }, /poisson needs numbers/],
    [['a', null, 'a', 'b'], {}, /null in row 2/],
    [[1, 2, 3], {}, /y has 3 values, but the data has 4 rows/],
    [[1, 2, 3, 4], { weights: [1, -1, 1, 1] }, /weights has -1 in row 2/],
    [[1, 2, 3, 4], { weights: [0, 0, 0, 0] }, /4 rows with a weight of 0/],
    [[1, 2, 3, 4], { exposure: [1, 1, 0, 1] }, /exposure has 0 in row 3/],
    [[1, 2, 3, 4], { groups: ['a', 'b', null, 'a'] }, /groups has no value in row 3/],
  ])('refuses %j with %j', (y, roles, message) => expectError(() => prepare(x, roles, y), 'invalid-data', message));
});

test('rows of weight 0 go, with all that belongs to them', async () => {
  const roles = {
    weights: [2, 0, 1, 1],
    offset: [1, 1, 1, 2],
    exposure: [1, 0, Math.E, 1],
    groups: ['a', 'b', 'c', 'a'],
  };
  const { data, warnings } = await prepare(x, roles, [5, 6, 7, 8]);
  expect(nested(data.rows.x)).toEqual([x[0], x[2], x[3]]);
  expect([...data.rows.y.data, ...data.rows.weights, ...data.rows.offset]).toEqual([5, 7, 8, 2, 1, 1, 1, 2, 2]);
  const [first, second, third] = data.rows.groups;
  expect([first === second, first === third]).toEqual([false, true]);
  expect(warnings).toEqual(['Left out 1 row with a weight of 0.']);
});

test('a model fitted with an exposure needs one', async () => {
  const { encoding } = await prepare(x, { exposure: [1, 2, 3, 4] }, [5, 6, 7, 8]);
  await expectError(() => encodeInput(encoding, x), 'invalid-data', /fitted with an exposure/);
  await expectError(() => encodeInput(encoding, x, { exposure: [1] }), 'invalid-data', /1 value, but the data has 4/);
  expect([...encodeInput(encoding, x, { exposure: Math.E }).offset]).toEqual([1, 1, 1, 1]);
});

test('held-out rows use the labels of training', async () => {
  const { encoding } = await prepare(x, {}, ['a', 'b', 'a', 'b']);
  expect(nested(encodeRows(encoding, [x[0]], ['B'], {}).y)).toEqual([[1]]);
  await expectError(() => encodeRows(encoding, [x[0]], ['c'], {}), 'invalid-data', /"c" in row 1/);
});
