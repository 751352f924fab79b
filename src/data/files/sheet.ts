import type { Cell, FileTable, ReadContext } from './file-table.ts';
import { Grid } from './grid.ts';
import { findLayout } from './layout.ts';

const SAMPLE_ROWS = 200;

/** The table in rows of cells that are all in memory. */
export function sheetTable(name: string, cells: readonly (readonly Cell[])[], context: ReadContext): FileTable {
  const rows = cells.map((row, i) => ({ cells: row, line: i + 1 })).slice(context.options.skip);
  const { names, firstLine } = findLayout(name, rows.slice(0, SAMPLE_ROWS), context);
  const body = rows.filter(({ line }) => line >= firstLine);
  return {
    name,
    columns: names,
    async *batches(wanted) {
      const grid = new Grid(name, names, context, (line) => `row ${line} of ${name}`);
      yield { ...grid.batch(body, wanted, true), fraction: 1 };
    },
  };
}
