import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { folder } from '../files/read.js';

export const CLI = join(import.meta.dirname, '../../dist/node/cli.js');

/** Starts the built command in the test's folder. No argument may hold a space unless `line` is an array. */
export const start = (line) =>
  spawn(process.execPath, [CLI, ...(Array.isArray(line) ? line : line.split(' '))], { cwd: folder });

export async function rbfit(line, input) {
  const child = start(line);
  child.stdin.on('error', () => {}).end(input);
  const [out, err, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { status, out, err };
}

export const saved = (name) => readFileSync(join(folder, name), 'utf8');

export const cells = (csv) =>
  csv
    .trimEnd()
    .split('\n')
    .map((line) => line.split(','));

/** The options of the library that the command's help does not offer. */
export async function withoutFlags(command, rules) {
  const { out } = await rbfit(`${command} --help`);
  const options = Object.keys(rules).filter((name) => name !== 'signal' && name !== 'onProgress');
  return options.filter((name) => !out.includes(`--${name.replace(/[A-Z]/g, '-$&').toLowerCase()} `));
}
