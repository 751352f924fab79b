import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const folder = join(import.meta.dirname, '../examples');

/** What each program must show, from its text and the figures that it prints beside labels. */
const LESSONS = {
  'start.mjs'(_, text) {
    const [, model, line] = /Held-out RMSE.*: ([\d.]+).*\nA linear model has (\d+\.\d+)/.exec(text).map(Number);
    expect(model).toBeLessThan(line);
    expect(text).toMatch(/Error to expect on new data/);
  },
  'width.mjs'(shown) {
    expect(5 * shown.searched).toBeLessThan(Math.min(shown['too small'], shown['too large']));
  },
  'polynomials.mjs'(shown) {
    expect(2 * shown['gaussians, inside']).toBeLessThan(shown['polynomial, inside']);
    expect(100 * shown['gaussians, beyond']).toBeLessThan(shown['polynomial, beyond']);
  },
  'lift.mjs'(shown) {
    expect(shown['on 2 coordinates']).toBeLessThan(0.65);
    expect(shown['on 10 basis values']).toBeGreaterThan(0.95);
  },
  'centers.mjs'(shown) {
    expect(shown['20 by k-means']).toBeLessThan(shown['20 random rows']);
    expect(shown['20 refined']).toBeLessThan(shown['20 by k-means']);
    expect(shown['every row']).toBeLessThan(shown['20 by k-means']);
  },
  'link.mjs'(shown) {
    expect(10 * shown['log link']).toBeLessThan(shown['no link']);
    expect(shown.intercept).toBeCloseTo(1, 1);
    expect(shown.slope).toBeCloseTo(2, 1);
  },
  'nag.mjs'(shown) {
    expect(Math.max(shown['training records'], shown['other records'])).toBeLessThan(0.075);
  },
};

test.each(readdirSync(folder).filter((name) => name !== 'toy-data.mjs'))('%s shows its lesson', async (name) => {
  const { stdout } = await promisify(execFile)(process.execPath, [join(folder, name)]);
  const figures = [...stdout.matchAll(/^(\S.*?) {2,}(\S+)$/gm)].map(([, label, value]) => [label, Number(value)]);
  LESSONS[name](Object.fromEntries(figures), stdout);
});
