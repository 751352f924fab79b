import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decode } from 'fast-png';
import { beforeAll, describe, expect, test } from 'vitest';
import { folder, save } from '../files/read.js';
import { rbfit, saved } from './run.js';

// A thin-plate spline reproduces the plane z = 1 + x + 2y exactly.
const POINTS = 'x,y,z,w\n10,0,11,0\n14,0,15,1\n10,2.5,16,1\n14,2.5,20,0\n11,1,14,2\n';
const grid = (flags) => rbfit(`interpolate data.csv -t z --features x,y ${flags}`);

beforeAll(() => save(POINTS));

describe.concurrent('a grid as a map', () => {
  test('an ESRI grid has square cells that cover the data, north first', async () => {
    const { err } = await grid('--grid 5x9 -o plane.asc');
    expect(err).toContain('square cells, so the grid is 5x3');
    const lines = saved('plane.asc').trimEnd().split('\n');
    expect(lines.slice(0, 6).join(', ')).toBe(
      'ncols 5, nrows 3, xllcorner 9.5, yllcorner -0.25, cellsize 1, NODATA_value -9999',
    );
    expect(lines.slice(6).map((line) => line.split(' ').map(Number))).toEqual(
      [2.25, 1.25, 0.25].map((y) => [10, 11, 12, 13, 14].map((x) => expect.closeTo(1 + x + 2 * y, 9))),
    );
  });

  test('cells that are square already stay, and no value is taken for an empty cell', async () => {
    const { err } = await grid('--grid 4x8 --bounds -10000.3,-10000,0,0.7 -o deep.asc');
    expect(err).not.toContain('square');
    const [, empty] = /NODATA_value (\S+)/.exec(saved('deep.asc'));
    expect(Number(empty)).toBeLessThan(-10_000);
  });

  test('a PNG has a pixel for each node, north first', async () => {
    await grid('--grid 3x2 -o plane.png');
    const { width, height, data, palette } = decode(readFileSync(join(folder, 'plane.png')));
    expect([width, height]).toEqual([3, 2]);
    expect([...data]).toEqual([16, 18, 20, 11, 13, 15].map((z) => Math.round((255 * (z - 11)) / 9)));
    expect([palette[0], palette[255]]).toEqual([
      [68, 1, 84],
      [253, 231, 37],
    ]);
  });

  test('an SVG of too many nodes is refused', async () => {
    expect((await grid('--grid 1001x1000 -o huge.svg')).err).toContain('save it as .png');
  });

  test('an SVG names its axes and its legend as text', async () => {
    await rbfit('interpolate - -t <z> --exclude w --grid 9x9 -o plane.svg', POINTS.replace('x,y,z', 'a&b,y,<z>'));
    expect(saved('plane.svg')).toMatch(/&lt;z&gt;<\/text>.*a&amp;b →<\/text>/s);
  });

  test.each([
    ['--features x --grid 5 -o line.png', 'two coordinates'],
    ['-t w --features x,y --grid 5x5 -o two.asc', 'one target'],
    ['--features x,y --grid 5x5 --bounds 0,1000,0,1 -o thin.asc', 'less than one cell wide along "y"'],
  ])('refuses %s', async (flags, cause) => {
    const { status, err } = await rbfit(`interpolate data.csv -t z ${flags}`);
    expect([status, err]).toEqual([2, expect.stringContaining(cause)]);
  });
});

describe.concurrent('report', () => {
  beforeAll(() => rbfit('fit data.csv -t z --features x --basis linear -o model.json'));

  test('writes the same page to a file and to a pipe, and names no folder', async () => {
    const { status } = await rbfit(['report', 'model.json', join(folder, 'data.csv'), '-o', 'report.html']);
    expect(status).toBe(0);
    expect(saved('report.html')).toContain('5 rows of data.csv');
    const { out } = await rbfit('report model.json -', POINTS);
    expect(out).toBe(saved('report.html').replace('data.csv', 'standard input'));
  });

  test('leaves no file when the target is missing, or the name is not that of a page', async () => {
    const missing = await rbfit('report model.json - -o none.html', 'x,y\n1,2\n3,4\n');
    expect([missing.status, missing.err]).toEqual([1, expect.stringContaining('"z"')]);
    expect((await rbfit('report model.json data.csv -o none.pdf')).status).toBe(2);
    expect(['none.html', 'none.pdf'].filter((name) => existsSync(join(folder, name)))).toEqual([]);
  });
});
