// Installs and builds whatever is missing or out of date, so that a fresh clone needs one command.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (command) => execSync(command, { stdio: ['ignore', process.stderr, 'inherit'] });
const tree = (folder) => [folder, ...readdirSync(folder, { recursive: true }).map((path) => join(folder, path))];

const installed = 'node_modules/.package-lock.json';
if (modified(installed) < modified('package-lock.json')) {
  run('npm ci --include=dev --ignore-scripts --no-audit --no-fund');
}

const sources = [installed, 'package.json', 'tsconfig.json', 'tsdown.config.ts', ...tree('src'), ...tree('scripts')];
const built = Math.min(modified('dist/node/index.js'), modified('dist/web/index.js'));
if (sources.some((path) => modified(path) > built)) run('npm run --silent build');
