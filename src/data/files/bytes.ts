import { closeSync, createReadStream, openSync, read } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import { RbfitError } from '../../support/errors.ts';
import { checkLimit, LIMITS } from './limits.ts';

const CHUNK_BYTES = 2 ** 20;

/** Bytes that can be read in any order, any number of times. */
export interface Store {
  /** Comes back short at the end. */
  slice(start: number, end: number): Promise<Buffer<ArrayBuffer>>;
  /** Unknown for a pipe that is still open. */
  readonly size: number | undefined;
}

export interface Chunk<T> {
  data: T;
  /** The share of the input that has been read, where its size is known. */
  fraction?: number;
}

/** A file or standard input, with any gzip wrapping taken off. */
export interface Input {
  name: string;
  /** The first chunk. */
  head: Buffer;
  chunks(): AsyncIterable<Chunk<Buffer>>;
  /** For formats whose index is at the end. */
  whole(): Promise<Store & { size: number }>;
}

export async function openInput(path: string): Promise<Input> {
  const name = path === '-' ? 'standard input' : path;
  const store = path === '-' ? await spool(process.stdin) : await openFile(path);
  const start = await store.slice(0, CHUNK_BYTES);
  const zipped = start[0] === 0x1f && start[1] === 0x8b;
  const chunks = () => (zipped ? gunzip(store, name) : storeChunks(store));
  let head: Buffer = start;
  if (zipped) {
    head = Buffer.alloc(0);
    for await (const { data } of chunks()) {
      head = data;
      break;
    }
  }
  async function whole() {
    const plain = zipped ? await spool(dataOf(chunks())) : store;
    if (plain.size === undefined) await plain.slice(Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
    return { slice: plain.slice, size: plain.size ?? 0 };
  }
  return { name, head, chunks, whole };
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file. Check the path',
  EACCES: 'permission was denied',
  EISDIR: 'it is a folder. Name the files in it',
};

export function unreadable(path: string, cause: unknown): RbfitError {
  const { code = '', message } = cause as NodeJS.ErrnoException;
  const problem = FILE_PROBLEMS[code] ?? message;
  return new RbfitError('invalid-data', `Cannot read ${path}: ${problem}.`, { cause });
}

async function openFile(path: string): Promise<Store> {
  const status = await stat(path).catch((cause) => Promise.reject(unreadable(path, cause)));
  if (!status.isFile() && !status.isDirectory()) return spool(createReadStream(path));
  return {
    size: status.size,
    async slice(start, end) {
      const buffer = Buffer.allocUnsafeSlow(Math.max(0, Math.min(end, status.size) - start));
      let descriptor: number | undefined;
      try {
        descriptor = openSync(path, 'r');
        const { bytesRead } = await promisify(read)(descriptor, buffer, 0, buffer.length, start);
        return buffer.subarray(0, bytesRead);
      } catch (cause) {
        throw unreadable(path, cause);
      } finally {
        if (descriptor !== undefined) closeSync(descriptor);
      }
    },
  };
}

/** Makes a stream readable again by copying it to disk, no further than it has been asked for. */
async function spool(stream: AsyncIterable<Buffer>): Promise<Store> {
  const { TemporaryFile } = await import('./temporary.ts');
  const file = new TemporaryFile();
  const source = stream[Symbol.asyncIterator]();
  let ended = false;
  return {
    get size() {
      return ended ? file.size : undefined;
    },
    async slice(start, end) {
      while (!ended && file.size < end) {
        const next = await source.next();
        if (next.done) ended = true;
        else file.append(next.value);
      }
      return file.read(Buffer.allocUnsafeSlow(Math.max(0, Math.min(end, file.size) - start)), start);
    },
  };
}

async function* storeChunks(store: Store): AsyncGenerator<Chunk<Buffer>> {
  let ahead: Promise<Buffer> | undefined;
  for (let position = 0; ; position += CHUNK_BYTES) {
    const data = await (ahead ?? store.slice(position, position + CHUNK_BYTES));
    if (data.length === 0) return;
    // The disk works while the chunk is parsed. A failure is raised when the chunk is awaited, if it ever is.
    ahead = store.size === undefined ? undefined : store.slice(position + CHUNK_BYTES, position + 2 * CHUNK_BYTES);
    ahead?.catch(() => {});
    yield { data, fraction: store.size && (position + data.length) / store.size };
  }
}

async function* dataOf<T>(chunks: AsyncIterable<Chunk<T>>): AsyncGenerator<T> {
  for await (const { data } of chunks) yield data;
}

async function* gunzip(store: Store, name: string): AsyncGenerator<Chunk<Buffer>> {
  const { createGunzip } = await import('node:zlib');
  const inflater = createGunzip({ chunkSize: CHUNK_BYTES });
  let size = 0;
  try {
    // A failure anywhere in the pipeline comes out of the loop.
    for await (const data of pipeline(dataOf(storeChunks(store)), inflater, () => {})) {
      size += data.length;
      if (size > LIMITS.gzipFreeBytes) {
        const advice = 'If it is a real table, decompress it first.';
        checkLimit(size / inflater.bytesWritten, LIMITS.gzipRatio, `${name} expands to`, 'times its size', advice);
      }
      yield { data, fraction: store.size && inflater.bytesWritten / store.size };
    }
  } catch (cause) {
    throw damaged(name, 'gzip', cause);
  }
}

/** Puts whatever a format's library threw in the user's terms. */
export function damaged(name: string, format: string, cause: unknown): RbfitError {
  if (cause instanceof RbfitError) return cause;
  const detail = cause instanceof Error ? cause.message : String(cause);
  const message = `${name} is not a readable ${format} file (${detail}). It may be cut short: save or copy it again.`;
  return new RbfitError('invalid-data', message, { cause });
}
