import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { fit, load } from '../../src/index.ts';
import { folder, lines, save } from '../files/read.js';
import { CLI, cells, rbfit, saved, start } from './run.js';

const MANY = `x\n${lines(400_000, (i) => i)}`;
const drafts = (name) => readdirSync(folder).filter((entry) => entry.startsWith(`.${name}`));

beforeAll(async () => {
  const saveFit = async (name, table, options) =>
    save(JSON.stringify(await fit(table, { target: 'y', basis: 'linear', ...options })), name);
  const x = [0, 1, 2, 3, 4, 5];
  await saveFit('line.json', { x, y: x.map((value) => 2 * value + 1) });
  await saveFit('two.json', { x, y: ['no', 'no', '=yes', 'no', '=yes', '=yes'] }, { positive: '=yes' });
  await saveFit('three.json', { x, y: ['a', 'a', 'b', 'b', '@c', '@c'] }, { lambda: 0.01 });
  await saveFit('rate.json', { c: ['u', 'u', 'v'], years: [1, 10, 2], y: [2, 20, 6] }, { exposure: 'years' });
  save(MANY, 'many.csv');
});

describe.concurrent('predict', () => {
  test('writes a row for each row, across blocks', async () => {
    const { out, err } = await rbfit('predict line.json - --keep all', MANY);
    const [header, ...rows] = cells(out);
    expect([header, rows.length, err]).toEqual([['x', 'prediction'], 400_000, '']);
    expect(rows.filter(([x, value], i) => x !== String(i) || !(Math.abs(value - (2 * i + 1)) < 1e-6))).toEqual([]);
    expect((await rbfit('predict line.json -', 'x\n')).out).toBe('prediction\n');
  });

  test('copies kept cells as written, but never as formulas', async () => {
    const ids = ['007', 'NA', '-1.50', '=1+1', '+cmd', '-2+3', '@x', '"a,b"'];
    const { out } = await rbfit(
      'predict line.json - --keep ID,x',
      `id,x\n${lines(ids.length, (i) => `${ids[i]},0.0`)}`,
    );
    const kept = out.split('\n').map((line) => line.replace(/,[^,]*$/, ''));
    const safe = ['007', 'NA', '-1.50', "'=1+1", "'+cmd", "'-2+3", "'@x", '"a,b"'];
    expect(kept).toEqual(['id,x', ...safe.map((id) => `${id},0.0`), '']);
  });

  test('gives labels and their probabilities', async () => {
    const two = cells((await rbfit('predict two.json -', 'x\n0\n5\n')).out);
    expect(two.map((row) => row[1])).toEqual(['label', 'no', "'=yes"]);
    expect(Number(two[1][0]) + Number(two[2][0])).toBeCloseTo(1, 6);
    const three = cells((await rbfit('predict three.json -', 'x\n0\n2.5\n5\n')).out);
    expect(three[0]).toEqual(['prediction', 'probability_@c', 'probability_a', 'probability_b']);
    expect(three.slice(1).map((row) => row[0])).toEqual(['a', 'b', "'@c"]);
  });

  test('reads the exposure by name or from a flag', async () => {
    expect(Number(cells((await rbfit('predict rate.json -', 'years,c\n5,u\n')).out)[1])).toBeCloseTo(10, 6);
    expect(Number(cells((await rbfit('predict rate.json - --exposure 1', 'c\nv\n')).out)[1])).toBeCloseTo(3, 6);
    expect(await rbfit('predict rate.json -', 'years,c\n5,w\n')).toEqual({
      status: 1,
      out: '',
      err: expect.stringMatching(/"w".*line 2.*--allow-unseen/),
    });
  });

  test.each(['prediction', 'mean'])('adds the %s interval that the library gives', async (kind) => {
    const { out } = await rbfit(`predict rate.json - --interval 0.8 --interval-kind ${kind}`, 'years,c\n5,u\n9,v\n');
    const { lower, upper } = load(saved('rate.json')).interval({ years: [5, 9], c: ['u', 'v'] }, { level: 0.8, kind });
    const ends = [0, 1].map((row) => [String(lower[row]), String(upper[row])]);
    expect(cells(out).map((row) => row.slice(1))).toEqual([['lower', 'upper'], ...ends]);
  });

  test('evaluate prints the figures', async () => {
    const table = 'x,y\n0,2\n1,1\n2,\n';
    const { rows, leftOut, rmse, mae } = JSON.parse((await rbfit('evaluate line.json - --json', table)).out);
    expect([rows, leftOut, rmse, mae]).toEqual([2, 1, expect.closeTo(Math.sqrt(2.5), 9), expect.closeTo(1.5, 9)]);
    expect((await rbfit('evaluate line.json -', table)).out).toMatch(/2 rows\n +RMSE +1.581/);
  });
});

describe.concurrent('an earlier output survives', () => {
  test('bad data in the last row', async () => {
    save('earlier', 'bad.csv');
    const { status, err } = await rbfit('predict line.json - -o bad.csv', `${MANY}oops\n`);
    expect([status, saved('bad.csv'), drafts('bad')]).toEqual([1, 'earlier', []]);
    expect(err).toMatch(/line 400002/);
  });

  test.skipIf(process.platform === 'win32')('Ctrl-C', async () => {
    save('earlier', 'stopped.csv');
    const child = start('predict line.json - -o stopped.csv');
    child.stdin.on('error', () => {}).write(MANY);
    await vi.waitUntil(() => drafts('stopped').length > 0, { timeout: 60_000 });
    child.kill('SIGINT');
    const [, signal] = await once(child, 'exit');
    expect([signal, saved('stopped.csv'), drafts('stopped')]).toEqual(['SIGINT', 'earlier', []]);
  });

  test.skipIf(process.platform === 'win32')('running out of room', async () => {
    save('earlier', 'full.csv');
    const script = 'ulimit -f 8; exec "$0" "$1" predict line.json many.csv -o full.csv';
    const failure = await promisify(execFile)('sh', ['-c', script, process.execPath, CLI], { cwd: folder }).catch(
      (e) => e,
    );
    expect([failure.code, saved('full.csv'), drafts('full')]).toEqual([1, 'earlier', []]);
    expect(failure.stderr).toMatch(/^error: Cannot write full.csv/);
  });

  test('being the model or the data', async () => {
    expect((await rbfit('predict line.json many.csv -o many.csv')).status).toBe(2);
    expect((await rbfit('predict line.json many.csv -o line.json')).status).toBe(2);
    expect(saved('many.csv')).toBe(MANY);
  });
});

test('a closed pipe ends quietly', async () => {
  const child = start('predict line.json many.csv');
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]]);
});
