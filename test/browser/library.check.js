import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { build, createServer } from 'vite';
import { exercise } from './app/exercise.js';
import { launch, open, serveFiles, temporaryFolder } from './chromium.js';

const ISOLATION = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

/** A user's project, with the package installed and no configuration. */
function project() {
  const root = temporaryFolder();
  cpSync(join(import.meta.dirname, 'app'), root, { recursive: true });
  for (const name of ['package.json', 'dist']) {
    cpSync(join(import.meta.dirname, '../..', name), join(root, 'node_modules/rbfit', name), { recursive: true });
  }
  return { root, configFile: false, logLevel: 'warn' };
}

const [plain, bundled] = [project(), project()];
const script = join(plain.root, 'exercise.js');
writeFileSync(script, readFileSync(script, 'utf8').replace("'rbfit'", "'./node_modules/rbfit/dist/web/index.js'"));
await build(bundled);

const SERVERS = {
  'a plain module script': (headers) => serveFiles(plain.root, headers),
  "Vite's dev server": async (headers) =>
    (await createServer({ ...bundled, server: { host: '127.0.0.1', headers } })).listen(),
  'a Vite build': (headers) => serveFiles(join(bundled.root, 'dist'), headers),
};

const inNode = await exercise();
const browser = await launch();
after(() => browser.close());

function assertAgreesWithNode({ results }) {
  for (const [name, expected] of Object.entries(inNode.results)) {
    assert.equal(results[name].length, expected.length);
    const gap = Math.max(...expected.map((value, i) => Math.abs(value - results[name][i])));
    assert.ok(gap < 1e-8, `${name} differs from Node's by ${gap}`);
  }
  assert.deepEqual(results.fitted, results.alone);
}

for (const [name, serve] of Object.entries(SERVERS)) {
  for (const isolated of [true, false]) {
    test(`from ${name}, ${isolated ? 'with threads when isolated' : 'on one thread when not isolated'}`, async (t) => {
      const server = await serve(isolated ? ISOLATION : {});
      t.after(() => server.close());
      const { page, complaints } = await open(browser, server.resolvedUrls.local[0]);
      t.after(() => page.close());
      const cores = await page.evaluate(() => navigator.hardwareConcurrency);
      for (const place of ['worker', 'page']) {
        const outcome = await page.evaluate(([where, saved]) => run[where](saved), [place, inNode.saved]);
        assertAgreesWithNode(outcome);
        assert.equal(outcome.threads.started > 0, isolated && cores > 1, `threads of the ${place}`);
        assert.equal(outcome.threads.failed, 0);
      }
      assert.deepEqual(complaints, []);
    });
  }
}

test("on one thread where the page's policy forbids workers", async (t) => {
  const policy = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };
  const server = await serveFiles(plain.root, { ...ISOLATION, ...policy });
  t.after(() => server.close());
  const { page } = await open(browser, server.resolvedUrls.local[0]);
  assertAgreesWithNode(await page.evaluate((saved) => run.page(saved), inNode.saved));
});
