import { badData, show } from '../wording.ts';
import { dateValue, possibleOrders } from './dates.ts';
import { type Cell, type FileTable, looseCells, type ReadContext, tidy } from './file-table.ts';
import { columnKind, type Kind } from './kinds.ts';
import { numberValue, possibleMarks, splitNumber } from './numbers.ts';
import type { DateOrder, DecimalMark } from './options.ts';

/** A column of a file. */
export interface Place {
  file: FileTable;
  index: number;
}

/** What cells say about a way of writing: the choice that most of them need, and one that reads differently by it. */
interface Evidence<Choice> {
  choice?: Choice;
  doubtful?: string;
}

function weigh<Choice>(
  cells: readonly Cell[],
  possible: (text: string) => Choice[],
  read: (text: string, choice: Choice) => number,
): Evidence<Choice> {
  const votes = new Map<Choice, number>();
  let doubtful: string | undefined;
  let voters = 0;
  for (const cell of cells) {
    if (typeof cell !== 'string') continue;
    const text = tidy(cell);
    const [first, second] = possible(text);
    if (second) doubtful ??= read(text, first) === read(text, second) ? undefined : text;
    else if (first) {
      votes.set(first, (votes.get(first) ?? 0) + 1);
      if (++voters === 100) break;
    }
  }
  return { choice: [...votes].sort((a, b) => b[1] - a[1])[0]?.[0], doubtful };
}

const weighOrders = (cells: readonly Cell[]) => weigh(cells, possibleOrders, dateValue);

function weighMarks(cells: readonly Cell[]): Evidence<DecimalMark> {
  const split = (text: string) => splitNumber(text) ?? { negative: false, digits: '?', exponent: '', unit: '' };
  return weigh(
    cells,
    (text) => possibleMarks(split(text)),
    (text, mark) => numberValue(split(text), mark),
  );
}

/** Reads ahead through the columns of this kind until one of them settles the choice. */
async function search<Choice>(
  file: FileTable,
  indices: readonly number[],
  kind: Kind,
  weighCells: (cells: readonly Cell[]) => Evidence<Choice>,
  firstRowsOnly = false,
): Promise<Choice | undefined> {
  for await (const batch of file.batches(indices.map((index) => ({ index })))) {
    for (const cells of batch.cells.map(looseCells)) {
      const { choice } = weighCells(cells);
      if (choice && columnKind(cells)?.kind === kind) return choice;
    }
    if (firstRowsOnly && batch.rows > 0) break;
  }
  return undefined;
}

/** The options of one source, and what has been learned about the files that the options leave open. */
export class Conventions {
  private readonly context: ReadContext;
  private readonly fileMarks = new Map<string, DecimalMark | undefined>();

  constructor(context: ReadContext) {
    this.context = context;
  }

  /** The decimal mark of a column, or nothing while these cells read the same by either. */
  async decimalMark(cells: readonly Cell[], { file, index }: Place): Promise<DecimalMark | undefined> {
    if (this.context.options.decimal) return this.context.options.decimal;
    const { choice, doubtful } = weighMarks(cells);
    if (choice || !doubtful) return choice;
    // Outside semicolon files a point is a decimal point, unless the first rows say otherwise.
    const usualPoint = file.delimiter !== ';' && doubtful.includes('.');
    const key = `${usualPoint} ${file.name}`;
    if (!this.fileMarks.has(key)) {
      this.fileMarks.set(key, await search(file, [...file.columns.keys()], 'number', weighMarks, usualPoint));
    }
    const mark = this.fileMarks.get(key);
    if (mark || usualPoint) return mark ?? '.';
    const subject = `${show(doubtful)} in the column ${show(file.columns[index])} of ${file.name}`;
    if (file.delimiter === ',') {
      this.context.note(
        `Read the comma of ${subject} as a thousands separator. --decimal , reads it as a decimal mark.`,
      );
      return '.';
    }
    const problem = `Nothing shows whether ${subject} has a decimal mark or a thousands separator.`;
    throw badData(`${problem} Name the decimal mark: --decimal . or --decimal ,`);
  }

  /** The order of day and month in a column, or nothing while these cells read the same by either. */
  async dateOrder(cells: readonly Cell[], here: Place, everywhere: readonly Place[]): Promise<DateOrder | undefined> {
    if (this.context.options.dates) return this.context.options.dates;
    const { choice, doubtful } = weighOrders(cells);
    if (choice || !doubtful) return choice;
    for (const { file, index } of [here, ...everywhere.filter((place) => place.file !== here.file)]) {
      const order = await search(file, [index], 'date', weighOrders);
      if (order) return order;
    }
    // Every country that writes dates with dots puts the day first.
    if (/^\d+\.\d+\./.test(doubtful)) return 'day-first';
    const subject = `${show(doubtful)} in the column ${show(here.file.columns[here.index])} of ${here.file.name}`;
    const advice = 'Pass --dates day-first or --dates month-first.';
    throw badData(`Nothing shows whether ${subject} has the day or the month first. ${advice}`);
  }
}
