import { badData, counted, show } from '../wording.ts';
import { type Batch, cellText, isBlank, type ReadContext, tidy, type Wanted } from './file-table.ts';
import { roleOf } from './kinds.ts';
import { filledCount, type Row } from './layout.ts';

const TOTAL = /^((grand )?totals?|sum):?$/i;

/** One reading of the rows below a header, in delimited text or a sheet. It sets aside those that are not data. */
export class Grid {
  private readonly file: string;
  private readonly names: readonly string[];
  private readonly context: ReadContext;
  private readonly locate: (line: number) => string;
  private readonly passedOver = new Map<string, number>();

  constructor(file: string, names: readonly string[], context: ReadContext, locate: (line: number) => string) {
    this.file = file;
    this.names = names;
    this.context = context;
    this.locate = locate;
  }

  /** `last` says that these rows end the file. */
  batch(rows: readonly Row[], wanted: readonly Wanted[], last: boolean): Batch {
    const data = rows.filter((row) => this.isData(row));
    if (last) this.dropFooter(data);
    for (const row of data) this.checkWidth(row);
    const lines = data.map((row) => row.line);
    return {
      rows: data.length,
      cells: wanted.map(({ index }) => data.map((row) => row.cells[index])),
      locate: (row) => this.locate(lines[row]),
    };
  }

  private isData({ cells }: Row): boolean {
    const { names, file } = this;
    const first = cellText(cells[0]);
    let what: string;
    if (cells.every(isBlank)) what = 'empty row';
    else if (first[0] === '#' && cells.length !== names.length) what = 'comment line';
    else if (names.every((name, j) => name === tidy(cellText(cells[j])))) what = 'repeated header';
    else return true;
    const count = (this.passedOver.get(what) ?? 0) + 1;
    this.passedOver.set(what, count);
    this.context.note(`Passed over ${counted(count, what)} in ${file}.`, `${what} ${file}`);
    return false;
  }

  private dropFooter(rows: Row[]): void {
    const label = (row: Row) => tidy(cellText(row.cells.find((cell) => !isBlank(cell))));
    const drop = (from: number, what: string) => {
      for (const row of rows.splice(from)) {
        this.context.note(`Passed over ${this.locate(row.line)}, ${what}: ${show(label(row))}.`);
      }
    };
    const isRemark = (row: Row) => filledCount(row) === 1 && roleOf(label(row)) === 'word';
    const remarks = rows.findLastIndex((row) => !isRemark(row)) + 1;
    if (remarks > 0 && remarks < rows.length) {
      const setApart = rows[remarks].line > rows[remarks - 1].line + 1 && filledCount(rows[remarks - 1]) > 1;
      if (setApart || label(rows[remarks]).startsWith('```')) drop(remarks, 'a remark below the table');
    }
    // Where the word comes more than once, it is a category.
    const total = rows.findIndex((row) => TOTAL.test(label(row)));
    if (total > 0 && total === rows.length - 1) drop(total, 'a row of totals');
  }

  private checkWidth({ cells, line }: Row): void {
    const { names } = this;
    if (cells.length === names.length) return;
    const onlyUnnamedAreAbsent = names.some(Boolean) && !names.slice(cells.length).some(Boolean);
    if (cells.length > names.length ? cells.slice(names.length).every(isBlank) : onlyUnnamedAreAbsent) return;
    const advice =
      cells.length > names.length
        ? 'Put quotes around a cell that holds the delimiter, or name the right one with --delimiter.'
        : 'Complete the row or remove it: the file may be cut short.';
    const problem = `${this.locate(line)} has ${counted(cells.length, 'cell')}, but the table has ${names.length}`;
    throw badData(`The row at ${problem}. ${advice}`);
  }
}
