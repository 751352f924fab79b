// Installs the package outside the checkout, as its users do. The git install takes the last commit.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'vite';

const root = join(import.meta.dirname, '../..');
const scratch = mkdtempSync(join(tmpdir(), 'rbfit-install-'));
after(() => rmSync(scratch, { recursive: true }));

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8' });
const tool = (cwd, name, ...args) => run(cwd, join(root, 'node_modules/.bin', name), ...args);
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((path) => join(folder, path))
    .filter((path) => statSync(path).isFile());
const megabytes = (folder) =>
  (filesIn(folder).reduce((total, path) => total + statSync(path).size, 0) / 1e6).toFixed(1);

const [{ filename }] = JSON.parse(run(root, 'npm', 'pack', '--json', '--pack-destination', scratch));
const tarball = join(scratch, filename);

const TABLE = ['a,y', ...Array.from({ length: 50 }, (_, i) => `${i / 10},${Math.sin(i / 10)}`)].join('\n');
const PROGRAM = `
import { fit, load, type Model } from 'rbfit';
import { nagdmcRbf } from 'rbfit/nag';
import { readTable } from 'rbfit/node';
import { toOnnx } from 'rbfit/onnx';
import * as cluster from 'rbfit/cluster';

const model: Model = load(JSON.stringify(await fit(await readTable('table.csv'), { target: 'y' })));
const parts = [toOnnx(model).length > 0, typeof nagdmcRbf === 'function', Object.keys(cluster).length > 0];
console.log(JSON.stringify({ prediction: model.predict([{ a: 1.25 }])[0], parts }));
`;

function install(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  writeFileSync(join(project, 'table.csv'), TABLE);
  writeFileSync(join(project, 'program.ts'), PROGRAM);
  run(project, 'npm', 'install', '--no-audit', '--no-fund', source);
  return project;
}

function checkUse(project) {
  // This checks the shipped declarations too, with none of our development packages in reach.
  tool(project, 'tsc', '--strict', '--module', 'nodenext', '--target', 'es2023', 'program.ts');
  const { prediction, parts } = JSON.parse(run(project, process.execPath, 'program.js'));
  assert.ok(Math.abs(prediction - Math.sin(1.25)) < 1e-3);
  assert.deepEqual(parts, [true, true, true]);

  const rbfit = (line) => run(project, join(project, 'node_modules/.bin/rbfit'), ...line.split(' '));
  rbfit('fit table.csv --target y -o model.json');
  assert.ok(JSON.parse(rbfit('evaluate model.json table.csv --json')).rmse < 1e-3);
  rbfit('export model.json -o model.onnx');
  assert.match(readFileSync(join(project, 'node_modules/rbfit/dist/node/THIRD-PARTY-NOTICES.txt'), 'utf8'), /^zod /m);
}

test('publint and attw find nothing', () => {
  tool(root, 'publint', 'run', '--strict', tarball);
  tool(root, 'attw', '--profile', 'esm-only', tarball);
});

test('it works from a tarball, and fit with predict is under 150 kB in a page', async (t) => {
  const project = install('packed', tarball);
  checkUse(project);
  const modules = join(project, 'node_modules');
  t.diagnostic(`Installed: ${megabytes(join(modules, 'rbfit'))} MB, or ${megabytes(modules)} MB with dependencies`);

  writeFileSync(join(project, 'index.html'), '<script type="module" src="page.js"></script>');
  writeFileSync(
    join(project, 'page.js'),
    "import { fit } from 'rbfit';\nconsole.log((await fit([1, 2], [3, 4])).predict([1]));",
  );
  await build({ root: project, configFile: false, logLevel: 'error' });
  const bytes = filesIn(join(project, 'dist')).reduce((total, path) => total + gzipSync(readFileSync(path)).length, 0);
  t.diagnostic(`In a page: ${Math.round(bytes / 1000)} kB gzipped`);
  assert.ok(bytes < 150_000);
});

test('it works from a git URL', () => checkUse(install('cloned', `git+${pathToFileURL(root)}`)));
