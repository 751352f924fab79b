import {
  type AsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
  type SchemaTree,
} from 'hyparquet';
import { badData, badOption, show } from '../wording.ts';
import { damaged, type Input } from './bytes.ts';
import type { Batch, Cell, Cells, FileTable, ReadContext, Wanted } from './file-table.ts';
import { checkColumnCount, checkLimit, LIMITS } from './limits.ts';

const BATCH_ROWS = 65_536;
const ADVICE = 'Write the file with smaller row groups.';

async function openFooter(input: Input): Promise<{ file: AsyncBuffer; metadata: FileMetaData; schema: SchemaTree }> {
  const store = await input.whole();
  const file: AsyncBuffer = {
    byteLength: store.size,
    // A damaged index gives impossible ranges. They read as nothing, since the library does not await every slice.
    slice: async (start, end = store.size) =>
      start >= 0 && end > start && start < store.size ? (await store.slice(start, end)).buffer : new ArrayBuffer(0),
  };
  try {
    const metadata = await parquetMetadataAsync(file);
    return { file, metadata, schema: parquetSchema(metadata) };
  } catch (cause) {
    throw damaged(input.name, 'Parquet', cause);
  }
}

export async function countRowGroups(input: Input): Promise<number> {
  return (await openFooter(input)).metadata.row_groups.length;
}

/** The whole file, or only one row group. One group is in memory at a time. */
export async function openParquet(input: Input, context: ReadContext, rowGroup?: number): Promise<FileTable> {
  const { name } = input;
  const { file, metadata, schema } = await openFooter(input);
  const columns: string[] = [];
  for (const { element, children } of schema.children) {
    if (children.length === 0) columns.push(String(element.name));
    else context.note(`Left out the column ${show(element.name)} of ${name}, which holds lists or records.`);
  }
  const groups = metadata.row_groups;
  checkColumnCount(columns.length, name);
  if (rowGroup !== undefined && !groups[rowGroup]) {
    throw badOption(`${name} has no row group ${rowGroup}. It has ${groups.length}, from 0.`);
  }

  async function* readGroups(wanted: readonly Wanted[]): AsyncGenerator<Batch> {
    const names = wanted.map(({ index }) => columns[index]);
    const { compressors } = await import('hyparquet-compressors');
    const scan = await parquetScan({ file, metadata, columns: names, compressors });
    let rowEnd = 0;
    for (const [index, group] of groups.entries()) {
      const rowStart = rowEnd;
      const rows = Number(group.num_rows);
      rowEnd += rows;
      if (rowGroup !== undefined && rowGroup !== index) continue;
      const subject = `A row group of ${name} holds`;
      checkLimit(rows * Math.max(1, names.length), LIMITS.rowGroupCells, subject, 'cells', ADVICE);
      checkLimit(Number(group.total_byte_size), LIMITS.rowGroupBytes, subject, 'bytes', ADVICE);
      const data = await Promise.all(names.map((column) => scan.readColumn({ column, rowStart, rowEnd })));
      if (data.some((values) => values.length !== rows)) throw new Error('a column is shorter than its row group');
      for (let start = 0; start < rows; start += BATCH_ROWS) {
        const end = Math.min(rows, start + BATCH_ROWS);
        yield {
          rows: end - start,
          cells: data.map((values, j) => toCells(values.slice(start, end), names[j], name)),
          locate: (row) => `row ${rowStart + start + row + 1} of ${name}`,
          fraction: rowGroup === undefined ? (rowStart + end) / Number(metadata.num_rows) : end / rows,
        };
      }
    }
  }

  return {
    name,
    columns,
    async *batches(wanted) {
      try {
        yield* readGroups(wanted);
      } catch (cause) {
        throw damaged(name, 'Parquet', cause);
      }
    },
  };
}

function toCells(values: ArrayLike<unknown>, column: string, file: string): Cells {
  const cells = new Array<Cell>(values.length);
  for (let i = 0; i < cells.length; i++) {
    const value = values[i];
    if (typeof value === 'object' && value !== null && !(value instanceof Date)) {
      const problem = `The column ${show(column)} of ${file} holds objects or binary values.`;
      throw badData(`${problem} Flatten it, or list the other columns in --features.`);
    }
    // An integer too long for a double is an identifier, whose digits all matter.
    if (typeof value === 'bigint') cells[i] = Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    else cells[i] = value as Cell;
  }
  return cells;
}
