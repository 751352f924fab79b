import { badData } from '../wording.ts';
import { type Input, openInput } from './bytes.ts';
import type { FileTable, ReadContext } from './file-table.ts';
import type { TextInput } from './text.ts';

/** A file, or one row group of a Parquet file. It is plain data, so that it can be sent to another machine. */
export interface Partition {
  path: string;
  rowGroup?: number;
}

const startsWith = (input: Input, signature: string) =>
  input.head.toString('latin1', 0, signature.length) === signature;
const isParquet = (input: Input) => startsWith(input, 'PAR1');

/** The content decides the format, not the name. Each format's library is loaded only when a file needs it. */
export async function openTable({ path, rowGroup }: Partition, context: ReadContext): Promise<FileTable> {
  const input = await openInput(path);
  if (isParquet(input) || rowGroup !== undefined)
    return (await import('./parquet.ts')).openParquet(input, context, rowGroup);
  if (startsWith(input, 'PK\x03\x04')) return (await import('./xlsx.ts')).openXlsx(input, context);
  if (startsWith(input, '\xd0\xcf\x11\xe0')) {
    const problem = `${input.name} is an old .xls workbook, or has a password.`;
    throw badData(`${problem} Save it as plain xlsx or CSV.`);
  }
  const text = (await import('./text.ts')).openText(input);
  const format = await textFormat(text);
  if (format === 'delimited') return (await import('./delimited.ts')).openDelimited(text, context);
  const { openJson, openJsonLines } = await import('./json.ts');
  return format === 'json' ? openJson(text, context) : openJsonLines(text);
}

async function textFormat(text: TextInput): Promise<'delimited' | 'json' | 'json-lines'> {
  for await (const { data } of text.chunks()) {
    const top = data.replace(/^(?:\s*(?:\/\/|```).*){0,100}/, '').trimStart();
    if (/^\{.*\}[ \t]*[\r\n]\s*\{/.test(top)) return 'json-lines';
    if (/^(\{\s*["}]|\[\s*[[{\]])/.test(top) || /\.json(\.gz)?$/i.test(text.name)) return 'json';
    break;
  }
  return 'delimited';
}

/** The pieces of these files that can be read apart: each row group of a Parquet file, and any other file whole. */
export async function listPartitions(paths: string | readonly string[]): Promise<Partition[]> {
  const partitions: Partition[] = [];
  for (const path of [paths].flat()) {
    const input = path === '-' ? undefined : await openInput(path);
    if (input && isParquet(input)) {
      const count = await (await import('./parquet.ts')).countRowGroups(input);
      for (let rowGroup = 0; rowGroup < count; rowGroup++) partitions.push({ path, rowGroup });
    } else partitions.push({ path });
  }
  return partitions;
}
