// Needs redis-server on the path and a built package, so it is apart from `npm test`.
// Usage: node --test test/cluster/redis.check.js
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { Redis } from 'ioredis';
import { fit as fitHere, load } from 'rbfit';
import { fit as fitOnCluster } from 'rbfit/cluster';
import { readTable } from 'rbfit/node';
import { freePort, writeParts } from './parts.js';

const COMMAND = fileURLToPath(new URL('../../dist/node/cli.js', import.meta.url));
const PASSWORD = 'not-for-logs';
const QUERY = Array.from({ length: 50 }, (_, i) => ({
  a: i / 50,
  b: (i * 0.37) % 1,
  kind: 'uv'[i % 2],
  shop: `s${i}`,
  years: 2,
}));

const folder = mkdtempSync(join(tmpdir(), 'rbfit-cluster-'));
const parts = writeParts(folder, 6, 36_000); // Too many rows to be fetched whole.
const features = ['a', 'b', 'kind', 'shop'];
const children = [];
let output = '';
let redis;
let server;
let steady;

/** Starts a program. `says` resolves when it next prints something that matches. */
function start(program, args) {
  const child = spawn(program, args, { cwd: folder });
  children.push(child);
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
      child.emit('text', text);
    });
  }
  child.says = (pattern) =>
    new Promise((resolve, reject) => {
      child.on('text', (text) => pattern.test(text) && resolve(child));
      child.on('error', reject).on('close', () => reject(new Error(`${program} ended early:\n${output.slice(-2000)}`)));
    });
  return child;
}

const startWorker = () => start(process.execPath, [COMMAND, 'worker', '--redis', redis]).says(/Serving/);

function assertSameModel(context, model, expected) {
  const [got, want] = [model, expected].map((each) => each.predict(QUERY));
  const error = Math.max(...want.map((value, i) => Math.abs(got[i] - value))) / Math.max(...want.map(Math.abs));
  context.diagnostic(`predictions differ by ${error.toExponential(1)}`);
  assert.ok(error < 1e-9);
  assert.equal(model.summary.rows, expected.summary.rows);
  assert.ok(Math.abs(model.summary.deviance / expected.summary.deviance - 1) < 1e-9);
}

before(async () => {
  const port = await freePort();
  const settings = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--requirepass', PASSWORD];
  server = await start('redis-server', settings).says(/Ready to accept/);
  redis = `redis://:${PASSWORD}@127.0.0.1:${port}`;
});

after(() => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(folder, { recursive: true });
});

test('having no worker is an error', () =>
  assert.rejects(fitOnCluster(parts, { redis, target: 'y' }), { code: 'unavailable', message: /No worker/ }));

test('a wrong password is an error that does not show it', async () => {
  const error = await fitOnCluster(parts, { redis: redis.replace('@', '2@'), target: 'y' }).catch((thrown) => thrown);
  assert.match(error.message, /WRONGPASS/);
  assert.ok(!error.message.includes(PASSWORD) && !error.cause);
});

test('the command fits the row groups of a Parquet file', async (context) => {
  steady = await startWorker();
  const a = Array.from({ length: 3000 }, (_, i) => (i * Math.SQRT2) % 1);
  const y = a.map((value, i) => Math.sin(6 * value) + ((i * i * Math.E) % 1));
  const columnData = Object.entries({ a, y, copy: y }).map(([name, data]) => ({ name, data, type: 'DOUBLE' }));
  writeFileSync(join(folder, 'groups.parquet'), Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 1000 })));
  const args = [
    COMMAND,
    'fit',
    'groups.parquet',
    '--target',
    'y',
    '--exclude',
    'copy',
    '--redis',
    redis,
    '-o',
    'model.json',
  ];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd: folder });
  output += stdout + stderr;
  assert.match(output, /Shard 3: reading/);
  assertSameModel(
    context,
    load(readFileSync(join(folder, 'model.json'), 'utf8')),
    await fitHere({ a, y }, { target: 'y' }),
  );
});

for (const [family, roles] of [
  ['gaussian', { target: 'y' }],
  ['poisson', { target: 'claims', exposure: 'years' }],
]) {
  test(`a ${family} fit survives a killed worker and equals the fit in one process`, async (context) => {
    const options = { ...roles, family, features, centers: 60 };
    const victim = await startWorker();
    // At its first task that is not reading, it holds rows and has work in hand.
    victim.says(/Shard \d+: (?!reading)/).then(() => victim.kill('SIGKILL'));
    const model = await fitOnCluster(parts, { ...options, redis });
    assert.equal(victim.signalCode, 'SIGKILL');
    assertSameModel(context, model, await fitHere(readTable(parts.map((part) => join(folder, part))), options));
  });
}

test("a worker's complaint about the data reaches the caller", async () => {
  writeFileSync(join(folder, 'bad.csv'), 'a,y\n1,1\n2,2\n3,3\n4,4\n5,5\noops,6\n');
  await assert.rejects(fitOnCluster('bad.csv', { redis, target: 'y' }), {
    code: 'invalid-data',
    message: /line 7.*oops/,
  });
  await assert.rejects(fitOnCluster(COMMAND, { redis, target: 'y' }), {
    code: 'invalid-data',
    message: /below its root/,
  });
});

test('an aborted fit leaves nothing lasting in Redis', async () => {
  const stopper = new AbortController();
  steady.says(/Shard/).then(() => stopper.abort(new Error('enough')));
  await assert.rejects(fitOnCluster(parts, { redis, target: 'y', signal: stopper.signal }), /enough/);

  const client = new Redis(redis);
  const keys = await client.keys('rbfit:fit:*');
  const lifetimes = await Promise.all(keys.map((key) => client.pttl(key)));
  client.disconnect();
  // A reply that was already on its way may stay until its lease ends.
  assert.ok(!lifetimes.includes(-1));
});

test('losing Redis ends a fit with a message, and its worker can still be stopped', async () => {
  steady.says(/Shard/).then(() => server.kill('SIGKILL'));
  await assert.rejects(fitOnCluster(parts, { redis, target: 'y' }), {
    code: 'unavailable',
    message: /Cannot use Redis/,
  });
  steady.kill('SIGTERM');
  assert.deepEqual(await once(steady, 'exit'), [0, null]);
});

test('no log shows the password', () => assert.ok(!output.includes(PASSWORD)));
