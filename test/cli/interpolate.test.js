import { beforeAll, describe, expect, test } from 'vitest';
import { load } from '../../src/index.ts';
import { INTERPOLATE_RULES } from '../../src/model/interpolate-options.ts';
import { save } from '../files/read.js';
import { cells, rbfit, saved, withoutFlags } from './run.js';

// A thin-plate spline reproduces the plane z = 1 + x + 2y exactly.
const POINTS = 'x,y,site,z\n0,0,a,1\n4,0,a,5\n0,2,b,5\n4,2,b,9\n1,1,a,4\n';
const onPlane = (nodes) => nodes.map(([x, y]) => [x, y, expect.closeTo(1 + x + 2 * y, 9)]);
const numbersOf = (csv) =>
  cells(csv)
    .slice(1)
    .map((row) => row.map(Number));

beforeAll(() => save(POINTS));

describe.concurrent('interpolate', () => {
  test('writes a grid over the data, the first coordinate fastest', async () => {
    const { out } = await rbfit('interpolate - --target z --exclude site --grid 3x2', POINTS);
    expect(cells(out)[0]).toEqual(['x', 'y', 'prediction']);
    expect(numbersOf(out)).toEqual(onPlane([0, 2].flatMap((y) => [0, 2, 4].map((x) => [x, y]))));
  });

  test('writes a large grid within given bounds', async () => {
    await rbfit('interpolate data.csv -t z --features x,y --grid 301x251 --bounds -300,0,0,250 -o grid.csv');
    const rows = numbersOf(saved('grid.csv'));
    const isRight = ([x, y, z], i) =>
      x === (i % 301) - 300 && y === Math.floor(i / 301) && Math.abs(z - 1 - x - 2 * y) < 1e-6;
    expect([rows.length, rows.every(isRight)]).toEqual([301 * 251, true]);
  });

  test('saves a model when there is no grid', async () => {
    const { out } = await rbfit('interpolate data.csv -t z --features x,y -o surface.json');
    expect(out).toMatch(/kernel +thin-plate/);
    expect(load(saved('surface.json')).predict([[3, 0.5]])[0]).toBeCloseTo(5, 9);
  });

  test('has a flag for every option', async () => {
    expect(await withoutFlags('interpolate', INTERPOLATE_RULES)).toEqual([]);
  });

  test.each([
    ['--grid 3x3', 2, /"site", which holds labels.*--features/],
    ['--features x,y --grid 3x3x3', 2, /3 sizes, but the surface has 2/],
    ['--features x,y --grid 3x3 -o grid.xyz', 2, /ends in .csv/],
    ['--features x,y --grid 100000x100000', 1, /more than 50,000,000 nodes/],
  ])('%s is refused', async (flags, status, message) => {
    const result = await rbfit(`interpolate data.csv -t z ${flags}`);
    expect(result).toEqual({ status, out: '', err: expect.stringMatching(message) });
  });
});
