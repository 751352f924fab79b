import iconv from 'iconv-lite';
import { detect } from 'jschardet';
import { badData } from '../wording.ts';
import type { Chunk, Input } from './bytes.ts';
import { checkLimit, LIMITS } from './limits.ts';

const detectEncodings = ['utf-8', 'utf-8-sig', 'utf-16', 'utf-16-le', 'utf-16-be', 'windows-1252'];

export interface TextInput {
  name: string;
  chunks(): AsyncIterable<Chunk<string>>;
}

export function openText(input: Input): TextInput {
  const { encoding } = detect(input.head, { detectEncodings });
  if (!encoding) {
    const formats = 'CSV, TSV, space-aligned text, JSON, JSON Lines, Parquet or xlsx';
    throw badData(`${input.name} holds binary data that is not a table. Save it as ${formats}.`);
  }
  return {
    name: input.name,
    async *chunks() {
      const decoder = iconv.getDecoder(encoding.replace('-SIG', '') as iconv.Encoding);
      for await (const { data, fraction } of input.chunks()) yield { data: decoder.write(data), fraction };
      yield { data: decoder.end() ?? '', fraction: 1 };
    },
  };
}

/** Runs of whole lines, each line ending in \n whatever it ended in before. */
export async function* wholeLines(input: TextInput): AsyncGenerator<Chunk<string>> {
  let rest = '';
  let afterReturn = false;
  for await (const { data, fraction } of input.chunks()) {
    const fresh: string = afterReturn && data[0] === '\n' ? data.slice(1) : data;
    afterReturn = fresh.endsWith('\r');
    const text = fresh.includes('\r') ? fresh.replace(/\r\n?/g, '\n') : fresh;
    const end = text.lastIndexOf('\n') + 1;
    if (end > 0) {
      yield { data: rest + text.slice(0, end), fraction };
      rest = '';
    }
    rest += text.slice(end);
    checkLimit(rest.length, LIMITS.rowCharacters, `A line of ${input.name} has`, 'characters', 'Save one row a line.');
  }
  if (rest) yield { data: `${rest}\n`, fraction: 1 };
}

export function countLines(text: string, start: number, end: number): number {
  let count = 0;
  for (let at = text.indexOf('\n', start); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
