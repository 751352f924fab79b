import { badData, counted } from '../wording.ts';
import { type Cell, cellText, isBlank, type ReadContext, tidy } from './file-table.ts';
import { roleOf } from './kinds.ts';
import { checkColumnCount } from './limits.ts';

/** A line of text or a row of a sheet. */
export interface Row {
  cells: readonly Cell[];
  /** From 1, as an editor or a spreadsheet shows it. */
  line: number;
}

/** Where the table lies among its titles and notes. */
export interface Layout {
  /** By position. A column with no name in the file has the empty string. */
  names: string[];
  firstLine: number;
}

export const filledCount = (row: Row) => row.cells.filter((cell) => !isBlank(cell)).length;

/** `sample` holds the top rows. `comment` is the comment just above them, which some programs use as the header. */
export function findLayout(file: string, sample: readonly Row[], context: ReadContext, comment?: Row): Layout {
  const rows = sample.filter((row) => filledCount(row) > 0);
  if (rows.length === 0) throw badData(`${file} is empty. Give a file that holds a table.`);
  for (const row of rows) checkColumnCount(row.cells.length, file);
  const { header: declared, skip } = context.options;
  const body = new Body(rows.slice(Math.floor(rows.length / 2)).slice(-30));
  const candidates = skip === undefined ? rows : rows.slice(0, 1);
  const topmost = candidates.find((row) => body.spans(row)) ?? rows[0];
  let header = declared === false ? undefined : body.findHeader(candidates);
  if (!header && declared !== false && comment?.cells.length === body.width && body.isWordy(comment)) header = comment;
  if (!header && (declared ?? isCounting(topmost, rows.slice(rows.indexOf(topmost) + 1)))) header = topmost;

  const above = rows.filter((row) => row.line < (header ?? topmost).line).length;
  if (above > 0) context.note(`Passed over ${counted(above, 'line')} above the table in ${file}.`);
  if (!header) {
    context.note(`${file} has no header, so its columns are named column1 to column${body.width}.`);
    return { names: new Array(body.width).fill(''), firstLine: topmost.line };
  }
  const data = rows.filter((row) => row.line > header.line);
  const names = header.cells.map((cell) => tidy(cellText(cell)));
  if (names.length > 1 && data.length > 1 && data.every((row, i) => hasRowName(row, i, names.length, body))) {
    context.note(`The header of ${file} is one name short, so its first column was taken as row names.`);
    names.unshift('');
  }
  const units = data.length > 1 && body.isUnits(data[0]) ? data.shift() : undefined;
  if (units) context.note(`Passed over line ${units.line} of ${file}, which holds units.`);
  return { names, firstLine: data[0]?.line ?? Number.POSITIVE_INFINITY };
}

/** What rows that are surely data look like. */
class Body {
  readonly width: number;
  /** The columns that hold numbers or dates. */
  readonly valued: number[];
  private readonly usualCount: number;

  constructor(rows: readonly Row[]) {
    const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1];
    this.width = median(rows.map((row) => row.cells.length));
    this.usualCount = median(rows.map(filledCount));
    this.valued = Array.from({ length: this.width }, (_, j) => j).filter((j) => {
      const roles = rows.map((row) => roleOf(row.cells[j])).filter((role) => role !== 'missing');
      return roles.length > 0 && roles.filter((role) => role === 'value').length * 2 >= roles.length;
    });
  }

  /** Whether it has a word where the data has values. */
  isWordy(row: Row): boolean {
    return this.valued.length === 0 || this.valued.some((j) => roleOf(row.cells[j]) === 'word');
  }

  /** Whether it is too full for a title, or has a value where the data does. */
  spans(row: Row): boolean {
    if (isCaption(row)) return false;
    return filledCount(row) * 2 > this.usualCount || this.valued.some((j) => roleOf(row.cells[j]) === 'value');
  }

  isUnits(row: Row): boolean {
    const cells = this.valued.map((j) => row.cells[j]);
    const written = cells.filter((cell) => !isBlank(cell));
    return written.length > 1 && this.isWordy(row) && cells.every((cell) => roleOf(cell) !== 'value');
  }

  /** The fullest wordy row above the first full row of data. */
  findHeader(rows: readonly Row[]): Row | undefined {
    const fullness = (row: Row) => (row.cells.length > this.width + 1 ? 0 : filledCount(row));
    let best: Row | undefined;
    for (const [i, row] of rows.entries()) {
      const full = filledCount(row) >= this.usualCount && !isCaption(row);
      if (this.isWordy(row)) {
        const setApart = best && (isCaption(best) || row.line > rows[i - 1].line + 1) && !this.isLabelsOnly(best);
        if (!best || fullness(row) > fullness(best) || (setApart && fullness(row) === fullness(best))) best = row;
      } else if (full) break;
    }
    const isTitle = (row: Row) => filledCount(row) * 2 <= this.usualCount && row.cells.length < this.width - 1;
    const isPaddedTitle = (row: Row) => filledCount(row) === 1 && this.usualCount > 2;
    return best && (isTitle(best) || isPaddedTitle(best)) ? undefined : best;
  }

  private isLabelsOnly(row: Row): boolean {
    return this.valued.length === 0 && !isCaption(row);
  }
}

/** Such as `Exported:,2024-01-31`. */
const isCaption = ({ cells }: Row) => /:\s*$/.test(cellText(cells[0])) && !/:\s*$/.test(cellText(cells[1]));

/** Names that count up from 0, as pandas writes them, or that are years. Words among them may not recur `below`. */
function isCounting(row: Row, below: readonly Row[]): boolean {
  const numbersOf = ({ cells }: Row) =>
    cells.filter((cell) => roleOf(cell) === 'value').map((cell) => tidy(cellText(cell)));
  const counts = (numbers: string[]) =>
    (numbers[0] === '0' ? [1] : [1, -1]).some((step) =>
      numbers.every((number, j) => number === String(Number(numbers[0]) + step * j)),
    );
  const isLabel = (cell: Cell, j: number) => roleOf(cell) === 'word' && below.some(({ cells }) => cells[j] === cell);
  const numbers = numbersOf(row);
  if (numbers.length < 3 || !/^(0|19\d\d|20\d\d)$/.test(numbers[0]) || row.cells.some(isLabel)) return false;
  const next = below.length > 0 ? numbersOf(below[0]) : [];
  return counts(numbers) && !(next.length === numbers.length && counts(next));
}

/** R writes a name or number before each row, with nothing above it in the header. */
function hasRowName({ cells }: Row, index: number, width: number, body: Body): boolean {
  const isName = body.valued.includes(0) ? Number(cells[0]) === index + 1 : !isBlank(cells[0]);
  return cells.length === width + 1 && !isBlank(cells[width]) && isName;
}
