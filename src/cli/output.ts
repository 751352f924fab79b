import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { badOption } from '../data/wording.ts';
import { RbfitError } from '../support/errors.ts';

type Piece = string | Uint8Array;
export type Content = Iterable<Piece> | AsyncIterable<Piece>;

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const PROBLEMS: Record<string, string> = {
  ENOENT: 'its folder does not exist',
  ENOTDIR: 'its folder does not exist',
  EACCES: 'permission was denied',
  ENOSPC: 'the disk is full',
  EFBIG: 'the file would be larger than the system allows',
};

const cannotWrite = (path: string, error: unknown) => {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return `Cannot write ${path}: ${PROBLEMS[code] ?? message}.`;
};

export const isStandardOutput = (path: string | undefined): path is undefined | '-' =>
  path === undefined || path === '-';

function statusOf(path: string): fs.BigIntStats | undefined {
  try {
    return path === '-' ? fs.fstatSync(0, { bigint: true }) : fs.statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

/** Call it before the work starts, so that a long fit does not end on a path that cannot be used. */
export function checkOutput(path: string | undefined, inputs: readonly string[]): void {
  if (isStandardOutput(path)) return;
  const status = statusOf(path);
  if (status?.isDirectory() || !path) throw badOption(`The output "${path}" is not a file. Give -o a file name.`);
  const isSame = (other?: fs.BigIntStats) => other?.ino === status?.ino && other?.dev === status?.dev;
  if (status?.isFile() && inputs.map(statusOf).some(isSame)) {
    throw badOption(`${path} is one of the inputs, and would be overwritten. Give -o another name.`);
  }
  try {
    fs.accessSync(status ? path : dirname(path), fs.constants.W_OK);
  } catch (error) {
    throw badOption(cannotWrite(path, error));
  }
}

/** Writes to standard output, or else to a file that appears whole or not at all. */
export async function writeOutput(path: string | undefined, content: Content): Promise<void> {
  if (isStandardOutput(path)) {
    for await (const piece of content) if (!process.stdout.write(piece)) await once(process.stdout, 'drain');
    return;
  }
  try {
    const status = statusOf(path);
    // A device or a pipe cannot be replaced, only written to.
    if (status && !status.isFile()) await fs.promises.writeFile(path, content);
    else await replaceFile(status ? fs.realpathSync(path) : path, content, status && Number(status.mode));
  } catch (cause) {
    if (cause instanceof RbfitError || !(cause as NodeJS.ErrnoException).syscall) throw cause;
    throw new RbfitError('unavailable', cannotWrite(path, cause), { cause });
  }
}

async function replaceFile(path: string, content: Content, mode: number | undefined): Promise<void> {
  const draft = join(dirname(path), `.${basename(path).slice(0, 40)}.${randomUUID().slice(0, 8)}.tmp`);
  const discard = () => fs.rmSync(draft, { force: true });
  const interrupt = (signal: NodeJS.Signals) => {
    discard();
    process.kill(process.pid, signal);
  };
  // Listening only while the draft exists lets Ctrl-C end a computation at once.
  for (const signal of SIGNALS) process.once(signal, interrupt);
  process.once('exit', discard);
  try {
    await fs.promises.writeFile(draft, content, { flag: 'wx', mode, flush: true });
    fs.renameSync(draft, path);
  } finally {
    discard();
    for (const signal of SIGNALS) process.off(signal, interrupt);
    process.off('exit', discard);
  }
}

/** Names and labels come from files, and must not be able to steer the terminal. */
const printable = (text: string) => text.replace(/[^\P{Cc}\n]/gu, ' ');

export const print = (text: string) => writeOutput('-', [`${printable(text)}\n`]);

export const printJson = (value: unknown) => {
  const plain = (_: string, item: unknown) => (item instanceof Float64Array ? Array.from(item) : item);
  return writeOutput('-', [`${JSON.stringify(value, plain, 2)}\n`]);
};

export function tell(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function warn(warnings: readonly string[]): void {
  for (const warning of warnings) tell(`note: ${warning}`);
}
