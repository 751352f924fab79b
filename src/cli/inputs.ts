import { openInput } from '../data/files/bytes.ts';
import { checkLimit, LIMITS } from '../data/files/limits.ts';
import type { FileSource } from '../data/files/source.ts';
import { matchColumn, noSuchColumn } from '../data/names.ts';
import type { Column, TableSource } from '../data/table.ts';
import type { Cell } from '../data/table-input.ts';
import { badOption } from '../data/wording.ts';
import { load } from '../model/load.ts';
import type { Model } from '../model/model.ts';
import { RbfitError } from '../support/errors.ts';
import type { ShowProgress } from './progress.ts';

export { readTable } from '../data/files/source.ts';

export async function readModel(path: string): Promise<Model> {
  const input = await openInput(path);
  if (!/^\s*\{/.test(input.head.toString('utf8', 0, 100))) {
    const advice = 'Name the file that `rbfit fit -o` saved, before the data.';
    throw new RbfitError('invalid-model', `${input.name} is not a model. ${advice}`);
  }
  const { size, slice } = await input.whole();
  checkLimit(size, LIMITS.modelBytes, `${input.name} has`, 'bytes', 'Fit a model with fewer centers.');
  try {
    return load((await slice(0, size)).toString());
  } catch (cause) {
    throw cause instanceof RbfitError
      ? new RbfitError(cause.code, `${input.name}: ${cause.message}`, { cause })
      : cause;
  }
}

/** The table's own spellings of the names in a flag. Commas separate names, unless the whole text is one. */
export function columnsIn(flag: string, given: readonly string[] | undefined, names: readonly string[]) {
  return given
    ?.flatMap((text) => (matchColumn(text, names) === undefined ? text.split(',') : text))
    .map((name) => {
      const found = matchColumn(name, names);
      if (found === undefined) throw badOption(`${flag}: ${noSuchColumn(name, names)}`);
      return found;
    });
}

/** The same table, reporting how far it has been read, and without the `hidden` columns. */
export function watched(
  table: FileSource,
  stage: string,
  show: ShowProgress,
  hidden: readonly string[] = [],
): TableSource {
  return {
    columns: async () => (await table.columns()).filter((name) => !hidden.includes(name)),
    async *blocks(request) {
      for await (const block of table.blocks(request)) {
        show(stage, block.fraction ?? 0);
        yield block;
      }
    },
    scratch: () => table.scratch(),
    get notes() {
      return table.notes;
    },
  };
}

export function cellsOf(column: Column): Cell[] {
  if (column.type === 'text') return Array.from(column.codes, (code) => column.levels[code]);
  const convert = { number: Number, boolean: Boolean, date: (time: number) => new Date(time) }[column.type];
  return Array.from(column.values, (value) => (Number.isNaN(value) ? null : convert(value)));
}

/** A small file as an object of columns. */
export async function readWhole(table: TableSource, text?: readonly string[]): Promise<Record<string, Cell[]>> {
  const columns = await table.columns();
  const parts = columns.map((): Cell[][] => []);
  for await (const block of table.blocks({ columns, text })) {
    for (const [j, column] of block.columns.entries()) parts[j].push(cellsOf(column));
  }
  return Object.fromEntries(columns.map((name, j) => [name, parts[j].flat()]));
}
