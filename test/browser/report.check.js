import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { launch, open, scrollsSideways, temporaryFolder } from './chromium.js';

const folder = temporaryFolder();
const browser = await launch();
after(() => browser.close());

const rbfit = (...args) =>
  execFileSync(process.execPath, [join(import.meta.dirname, '../../dist/node/cli.js'), ...args, '-q'], { cwd: folder });
const address = (name) => pathToFileURL(join(folder, name)).href;

const TARGET = '</title><script>alert(1)</script>';
const COLUMN = '<img src=x> &amp; "y"';
const LABELS = ['</svg><b>', 'red', '<i>7'];
const rows = Array.from({ length: 300 }, (_, i) => {
  const [x, y] = [(i * 37) % 101, (i * 53) % 89];
  return { x, [COLUMN]: y, [TARGET]: LABELS[Math.floor((x + y + (i % 10)) / 67)], height: x * y };
});
writeFileSync(join(folder, 'rows.json'), JSON.stringify(rows));

test('a report opens by itself, fits a phone, and shows names as text', async () => {
  rbfit('fit', 'rows.json', '--target', TARGET, '--exclude', 'height', '--centers', '12', '-o', 'model.json');
  rbfit('report', 'model.json', 'rows.json', '-o', 'report.html');
  const { page, complaints } = await open(browser, address('report.html'), { viewport: { width: 360, height: 740 } });

  assert.equal(await page.title(), `Model of ${TARGET}`);
  assert.equal(await page.locator('script, img, b, i, [src], [href]').count(), 0);
  const headings = await page.locator('h3').allTextContents();
  for (const view of [TARGET, COLUMN, 'Calibration', 'Confusion matrix', 'Which columns matter', 'Search for width']) {
    assert.ok(headings.includes(view), view);
  }
  const labels = await page.locator('article', { hasText: 'Confusion' }).locator('text').allTextContents();
  assert.ok(LABELS.every((label) => labels.includes(label)));
  for (const chart of await page.locator('svg.plot').all()) assert.ok((await chart.boundingBox()).width > 250);
  assert.equal(await scrollsSideways(page), false);
  assert.deepEqual(complaints, []);
});

test("a grid's pictures are images that a browser opens", async () => {
  for (const name of ['map.svg', 'map.png']) {
    rbfit('interpolate', 'rows.json', '--target', 'height', '--exclude', TARGET, '--grid', '60x40', '-o', name);
  }
  writeFileSync(join(folder, 'maps.html'), '<img src="map.svg"><img src="map.png">');
  const { page } = await open(browser, address('maps.html'));
  assert.deepEqual(await page.evaluate(() => [...document.images].map((image) => image.naturalWidth)), [720, 60]);
});
