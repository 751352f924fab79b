import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fit, load } from 'rbfit';
import { build, createServer } from 'vite';
import { launch, open, scrollsSideways, serveFiles, temporaryFolder } from './chromium.js';

const root = join(import.meta.dirname, '../../playground');
const scratch = temporaryFolder();
const server = await (await createServer({ root, cacheDir: join(scratch, 'cache'), logLevel: 'warn' })).listen();
const browser = await launch();
after(() => Promise.all([browser.close(), server.close()]));

const shows = (page, selector, text) => page.locator(selector, { hasText: text }).waitFor();
const settled = (page) => page.locator('#result[aria-busy="false"] ~ #insight #sweep svg[aria-label]').waitFor();

async function playground(t, { from = server, ...options } = {}) {
  const { page, complaints } = await open(browser, from.resolvedUrls.local[0], options);
  page.setDefaultTimeout(90_000);
  t.after(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });
  await settled(page);
  return page;
}

async function drop(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name));
      return transfer;
    },
    { name, text },
  );
  await page.dispatchEvent('body', 'drop', { dataTransfer });
}

async function downloaded(page) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.press('#download', 'Enter')]);
  return load(readFileSync(await download.path(), 'utf8'));
}

test('the keyboard alone goes from too narrow to too wide, and sets every option', async (t) => {
  const page = await playground(t);
  assert.equal(await page.evaluate(() => crossOriginIsolated), true);
  await shows(page, '#verdict', 'Just right');
  const visited = [];
  while (visited.at(-1) !== 'download' && visited.length < 20) {
    await page.keyboard.press('Tab');
    visited.push(await page.evaluate(() => document.activeElement.id || document.activeElement.type));
  }
  assert.equal(visited.join(' '), 'example file target checkbox width lambda centers kernel placement choose download');

  const before = (await downloaded(page)).summary;
  await page.press('#width', 'Home');
  await shows(page, '#verdict', 'Too narrow');
  await page.press('#width', 'End');
  await shows(page, '#verdict', 'Too wide');
  await page.press('#lambda', 'End');
  await page.press('#centers', 'ArrowRight');
  await page.press('#placement', 'End');
  await settled(page);
  const { summary } = await downloaded(page);
  assert.equal(summary.width, before.width * 10 ** 1.5);
  assert.equal(summary.lambda, before.lambda * 1e6);
  assert.ok(summary.centers > before.centers);
  assert.notEqual(summary.options.centers, summary.centers, 'a plain count would mean k-means');

  await page.press('#choose', 'Enter');
  await shows(page, '#verdict', 'Just right');
});

test('every kernel can be chosen', async (t) => {
  const page = await playground(t);
  for (const kernel of await page.locator('#kernel option').allTextContents()) {
    await page.selectOption('#kernel', kernel);
    await page.press('#lambda', 'ArrowRight');
    await page.locator('#result[aria-busy="false"]').waitFor();
    assert.equal(await page.textContent('#error'), '');
    assert.equal((await downloaded(page)).summary.kernel, kernel);
    // Chromium drops downloads that come in a quick burst.
    await page.waitForTimeout(150);
  }
});

test("a dropped file gives Node's model, and its names stay text", async (t) => {
  const page = await playground(t);
  const name = '<img src=x onerror=alert(1)>';
  const x = Array.from({ length: 80 }, (_, i) => i / 8);
  const table = { [name]: x, größe: x.map((value, i) => Math.round(100 * Math.sin(value) + ((i * 37) % 11)) / 4) };
  const lines = x.map((value, i) => `${value};${table.größe[i]}`.replaceAll('.', ','));
  await drop(page, 'sizes.csv', `\ufeff${name};größe\r\n${lines.join('\r\n')}\r\n`);
  await shows(page, '#title', `größe from ${name}`);
  assert.equal(await page.locator('img').count(), 0);

  const model = await downloaded(page);
  const expected = (await fit(table, model.summary.options)).predict(table);
  assert.ok(model.predict(table).every((value, i) => Math.abs(value - expected[i]) < 1e-6));

  await drop(page, 'ragged.csv', 'a,b\n1,2\n3\n4,5\n');
  await shows(page, '#error', 'Row 2');
});

test('a long fit leaves the page free, and is dropped when a control moves', async (t) => {
  const page = await playground(t);
  const rows = Array.from({ length: 60_000 }, (_, i) => [i % 251, i % 241, (i % 251) * (i % 241) + (i % 7)].join());
  await drop(page, 'large.csv', `a,b,c\n${rows.join('\n')}`);
  await page.waitForFunction(() => document.querySelector('progress').value > 0.1);
  await page.evaluate(() => {
    globalThis.titles = [];
    const title = document.querySelector('#title');
    new MutationObserver(() => titles.push(title.textContent)).observe(title, { childList: true });
  });
  assert.equal(await page.getAttribute('#result', 'aria-busy'), 'true');
  await page.selectOption('#example', 'wave');
  await settled(page);
  assert.deepEqual(await page.evaluate(() => titles), ['Noisy wave (a curve)', 'y from x']);
});

test('the static build draws every example at the width of a phone', async (t) => {
  const outDir = join(scratch, 'built');
  await build({ root, logLevel: 'error', build: { outDir } });
  const from = await serveFiles(outDir);
  t.after(() => from.close());
  const page = await playground(t, { from, viewport: { width: 360, height: 740 } });
  for (const example of await page.locator('#example option:not([hidden])').allTextContents()) {
    await page.selectOption('#example', { label: example });
    await settled(page);
    assert.ok((await page.locator('#picture circle').count()) > 100, example);
    assert.equal(await scrollsSideways(page), false, example);
  }
});
