// Follows the manual's links, and runs its examples against the built package. CONTRIBUTING.md has the rules.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { PAGES, ROOT, readPage } from './pages.js';
import { createProject } from './project.js';

const INTERPRETERS = {
  js: [process.execPath, '--input-type=module', '--eval'],
  sh: ['bash', '-euo', 'pipefail', '-c'],
};
/** Blocks that are not programs. */
const INERT = ['', 'text', 'json', 'csv', 'math', 'diff', 'output'];

function checkLinks(page, links) {
  const broken = links.filter((link) => {
    if (URL.canParse(link)) return false;
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !readPage(target).anchors.includes(anchor));
  });
  assert.deepEqual(broken, []);
}

/** An example must not install anything, start a server or reach one. */
const isSelfContained = ({ language, text }) =>
  !/redis/i.test(text) && (language === 'js' || (language === 'sh' && /^(rbfit .*\n?)+$/.test(text)));

async function checkExample(folder, block, next) {
  assert.ok(isSelfContained(block), 'Only JavaScript and rbfit commands are run. Say what this example needs.');
  const { language, text } = block;
  const [command, ...flags] = INTERPRETERS[language];
  const env = { ...process.env, PATH: join(folder, 'node_modules/.bin') + delimiter + process.env.PATH };
  const { stdout } = await promisify(execFile)(command, [...flags, text], { cwd: folder, env, timeout: 120_000 });
  if (next?.language === 'output') assert.equal(stdout.trimEnd(), next.text);
}

describe('the manual', { concurrency: availableParallelism() }, () => {
  for (const page of PAGES) {
    test(page, { concurrency: 1 }, async (t) => {
      const { links, blocks } = readPage(page);
      await t.test('links', () => checkLinks(page, links));
      const folder = createProject();
      t.after(() => rmSync(folder, { recursive: true }));
      for (const [i, block] of blocks.entries()) {
        if (INERT.includes(block.language)) continue;
        const name = `block ${i + 1}: ${block.text.split('\n')[0]}`;
        await t.test(name, { skip: block.needs && `needs ${block.needs}` }, () =>
          checkExample(folder, block, blocks[i + 1]),
        );
      }
    });
  }
});
