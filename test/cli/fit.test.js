import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { fit, load } from '../../src/index.ts';
import { FIT_RULES } from '../../src/model/options.ts';
import { lines, save } from '../files/read.js';
import { rbfit, saved, withoutFlags } from './run.js';

const rows = Array.from({ length: 60 }, (_, i) => {
  const [a, b, kind] = [i / 10, ((i * 37) % 61) / 8, ['u', 'v'][i % 2]];
  return { a, b, kind, y: Math.sin(2 * a) + (i % 2) / 4 };
});
const csv = (part) => `a,b,kind,y\n${lines(part.length, (i) => Object.values(part[i]).join(','))}`;
const FIXED = '--kernel gaussian --width 1.5 --lambda 0.01 --centers 12 --seed 3';

beforeAll(() => save(csv(rows)));

describe.concurrent('fit', () => {
  test('says what it chose, and inspect says it again', async () => {
    const { status, out, err } = await rbfit('fit data.csv --target Y -o auto.json');
    expect(status).toBe(0);
    const errors = /this model +(\S+)\n +a linear model +(\S+)\n +a constant +(\S+)/.exec(out).slice(1).map(Number);
    const { model, linear, constant } = load(saved('auto.json')).summary.expectedError;
    expect(errors).toEqual([model, linear, constant].map((error) => Number(error.toPrecision(4))));
    expect(out).toMatch(/Which columns matter(\n +\w+ +[\d.]+%.*){3}/);
    expect(err).toBe('\nSaved the model as auto.json.\n');
    const inspected = (await rbfit('inspect auto.json')).out;
    expect(inspected).toContain(out);
    expect(inspected).toMatch(/kind +one of u, v/);
  });

  test('gives the model that the library gives, from files of any form or a pipe', async () => {
    const options = { target: 'y', kernel: 'gaussian', width: 1.5, lambda: 0.01, centers: 12, seed: 3 };
    const expected = (await fit(rows, options)).predict(rows);
    save(csv(rows.slice(0, 25)).replaceAll(',', ';').replaceAll('.', ','), 'first.csv');
    save(JSON.stringify(rows.slice(25)), 'second.json');
    const parts = await rbfit(`fit first.csv second.json -t y ${FIXED} --json -o parts.json`);
    expect(JSON.parse(parts.out)).toMatchObject({ rows: 60, kernel: 'gaussian', centers: 12 });
    expect(load(saved('parts.json')).predict(rows)).toEqual(expected);
    const piped = await rbfit(`fit - -t y ${FIXED} -o -`, gzipSync(csv(rows)));
    expect(load(piped.out).predict(rows)).toEqual(expected);
  });

  test('takes centers and held-out rows from files, and leaves columns out', async () => {
    save('a\n1\n2.5\n4\n', 'centers.csv');
    save(csv(rows.slice(0, 20)), 'held.csv');
    const flags = '--exclude b,kind --centers centers.csv --validation held.csv --width 0.5,1 --kernel cauchy';
    expect((await rbfit(`fit data.csv -t y ${flags} -o given.json`)).status).toBe(0);
    const model = load(saved('given.json'));
    expect([model.features, [...model.centers.data]]).toEqual([['a'], [1, 2.5, 4]]);
  });

  test('reads a sentinel as an empty cell', async () => {
    save('x,y\n1,2\n2,-200\n3,6\n4,8\n', 'sentinel.csv');
    const { out, err } = await rbfit('fit sentinel.csv -t y --missing -200 --basis linear --no-intercept --json');
    expect(JSON.parse(out)).toMatchObject({ rows: 3, options: { intercept: false } });
    expect(err).toMatch(/1 row with no target/);
  });

  test('has a flag for every option', async () => {
    expect(await withoutFlags('fit', FIT_RULES)).toEqual([]);
  });

  test.each([
    ['fit data.csv', 2, /--target.*"a", "b", "kind", "y"/],
    ['fit data.csv --target knid', 2, /Did you mean "kind"/],
    ['fit data.csv --target y --kernal cubic', 2, /Did you mean --kernel/],
    ['fit data.csv --target y --kernel gausian', 2, /Did you mean "gaussian"/],
    ['fit data.csv --target y --width wide', 2, /--width.*Give a number/],
    ['fit data.csv --target y -o nowhere/m.json', 2, /folder does not exist/],
    ['fit data.csv --target y -o ./data.csv', 2, /one of the inputs/],
    ['fitt', 2, /Did you mean fit/],
    ['fit absent.csv --target y', 1, /no such file/],
    ['fit - --target y', 1, /line 4 of standard input has "oops"/],
    ['inspect data.csv', 1, /not a model/],
  ])('%s is refused', async (line, status, message) => {
    const result = await rbfit(line, 'x,y\n1,2\n2,3\noops,4\n');
    expect(result).toEqual({ status, out: '', err: expect.stringMatching(message) });
    expect(result.err).not.toMatch(/\n +at /);
  });
});
