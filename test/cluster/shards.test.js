import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { Connection } from '../../src/cluster/connection.ts';
import { WorkerFit } from '../../src/cluster/worker-fit.ts';
import { readTable } from '../../src/data/files/source.ts';
import { LocalTable } from '../../src/design/local-table.ts';
import { tableLayout } from '../../src/design/roles.ts';
import { mergeSurvey } from '../../src/design/training-table.ts';
import { expectError, job } from '../tables/helpers.js';
import { freePort, writeParts } from './parts.js';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'rbfit-shards-')));
const root = join(folder, 'data');
mkdirSync(root);
const parts = writeParts(root, 3, 200);
afterAll(() => rmSync(folder, { recursive: true }));

const whole = readTable(parts.map((part) => join(root, part)));
const layout = tableLayout(await whole.columns(), undefined, { target: 'y' });
const worker = new WorkerFit(root, async () => ({ layout, read: {} }));
const shards = parts.map((path, index) => ({ index, partitions: [{ path }] }));

test('the surveys of the parts merge into that of the whole', async () => {
  const surveys = await Promise.all(shards.map((shard) => worker.answer({ kind: 'survey', shard }, job)));
  const expected = await new LocalTable(whole).survey(layout, job);
  for (const tally of [...expected.features, ...expected.targets])
    tally.weightedSum = expect.closeTo(tally.weightedSum, 9);
  expect(structuredClone(surveys).reduce(mergeSurvey)).toEqual(expected);
});

test('a worker whose copy of a file differs says so', () =>
  expectError(
    () => worker.answer({ kind: 'pass', shard: shards[0], rows: 5 }, job),
    'invalid-data',
    /had 5 rows, and now has 197/,
  ));

test('a worker reads only files below its root', async () => {
  const outside = join(folder, 'data-other.csv');
  writeFileSync(outside, 'a,y\n1,2\n');
  symlinkSync(outside, join(root, 'link.csv'));
  const describe = (path) => worker.answer({ kind: 'describe', paths: [path], read: {} }, job);
  for (const path of [outside, '../data-other.csv', 'link.csv', 'absent.csv', '.', '-']) {
    await expectError(() => describe(path), 'invalid-data', /below its root/);
    const shard = { index: path, partitions: [{ path }] };
    await expectError(() => worker.answer({ kind: 'survey', shard }, job), 'invalid-data', /below its root/);
  }
  expect((await describe(join(root, parts[0]))).columns).toContain('claims');
});

const port = await freePort();

test.each([`127.0.0.1:${port}`, `http://127.0.0.1:${port}`, `redis://127.0.0.1:${port}/secret@127.0.0.1`, undefined])(
  'refuses malformed URL %#',
  (url) => expectError(() => Connection.open(url, 'fit'), 'invalid-option', /^redis must be a URL(?!.*secret)/),
);

test('having no Redis is an error that does not show the password', () => {
  const message = new RegExp(`^(?!.*secret)Cannot use Redis at 127.0.0.1:${port} .*ECONNREFUSED`);
  return expectError(() => Connection.open(`redis://:secret@127.0.0.1:${port}`, 'fit'), 'unavailable', message);
});
