import type { Column } from '../table.ts';
import { badData, counted, show } from '../wording.ts';
import type { Conventions, Place } from './conventions.ts';
import { clockHours, dateValue } from './dates.ts';
import {
  type Batch,
  type Cell,
  type Cells,
  cellText,
  isScanned,
  looseCells,
  type ReadContext,
  tidy,
  type Wanted,
} from './file-table.ts';
import { columnKind, INFINITY, type Kind, meansMissing } from './kinds.ts';
import { checkLimit, LIMITS } from './limits.ts';
import { numberValue, splitNumber } from './numbers.ts';
import type { DateOrder } from './options.ts';

const KIND_NAMES = {
  number: 'numbers',
  date: 'dates',
  clock: 'times of day',
  boolean: 'true and false',
  text: 'labels',
};
const BOOLEANS = new Map([
  ['false', 0],
  ['true', 1],
]);

/** Turns the cells of one column into values of one type, through one reading of all the files. */
export class ColumnReader {
  private readonly name: string;
  private readonly places: readonly Place[];
  private readonly context: ReadContext;
  private readonly conventions: Conventions;
  private readonly sentinels: Set<string>;
  private readonly numericSentinels: number[];
  private readonly asText: boolean;
  private kind?: Kind;
  private place: Place;
  private wanted: Wanted = { index: 0 };
  private unit = '';
  private order?: DateOrder;
  private missingLabels = 0;
  private opening?: { levels: string[]; place: string };

  constructor(name: string, places: readonly Place[], asText: boolean, context: ReadContext, conventions: Conventions) {
    this.name = name;
    this.places = places;
    this.place = places[0];
    this.context = context;
    this.conventions = conventions;
    this.asText = asText;
    this.kind = asText ? 'text' : undefined;
    this.sentinels = new Set([context.options.missing ?? []].flat().map((value) => tidy(String(value))));
    this.numericSentinels = [...this.sentinels].filter(Boolean).map((text) => Number(text.replace(',', '.')));
  }

  /** Moves on to a file, which may write its numbers and dates in its own way. */
  enter(file: number): Wanted {
    this.place = this.places[file];
    this.order = undefined;
    this.wanted = { index: this.place.index };
    return this.wanted;
  }

  async read(cells: Cells, batch: Batch): Promise<Column> {
    const loose = looseCells(cells);
    if (!this.kind) this.decideKind(loose);
    const { kind, wanted, conventions, place } = this;
    if (kind === 'text') return this.labels(loose, batch);
    if (kind === 'date') this.order ??= await conventions.dateOrder(loose, place, this.places);
    if (kind === 'number') {
      wanted.mark ??= await conventions.decimalMark(loose, place);
      wanted.numeric = !this.unit;
    }
    const values = isScanned(cells) ? cells.values : new Float64Array(batch.rows);
    if (isScanned(cells)) for (const [row, cell] of cells.rest) values[row] = this.value(cell, row, batch);
    else for (let row = 0; row < values.length; row++) values[row] = this.value(cells[row], row, batch);
    for (const sentinel of kind === 'number' ? this.numericSentinels : []) {
      for (let at = values.indexOf(sentinel); at >= 0; at = values.indexOf(sentinel, at + 1)) values[at] = Number.NaN;
    }
    return { type: kind === 'date' || kind === 'boolean' ? kind : 'number', values };
  }

  private decideKind(cells: readonly Cell[]): void {
    const known = this.sentinels.size > 0 ? cells.filter((cell) => !this.sentinels.has(tidy(cellText(cell)))) : cells;
    const found = columnKind(known);
    // Words such as None are labels unless there are values beside them.
    const hasLabel = () => known.some((cell) => /^(none|nil|missing)$/i.test(tidy(cellText(cell))));
    this.kind = found?.kind ?? (hasLabel() ? 'text' : undefined);
    this.unit = found?.unit ?? '';
    const column = `the column ${show(this.name)}`;
    if (this.unit) this.context.note(`Read ${column} as numbers, leaving off ${show(this.unit)}.`);
    if (this.kind === 'clock') this.context.note(`Read the times of day in ${column} as hours since midnight.`);
    if (this.kind === 'number' && !this.place.file.delimiter && known.every((cell) => typeof cell !== 'number')) {
      this.context.note(`Read the text in ${column} as numbers. --categorical keeps it as labels.`);
    }
  }

  private value(cell: Cell, row: number, batch: Batch): number {
    const { kind = 'number' } = this;
    if (typeof cell === 'number' && kind === 'number' && Number.isFinite(cell)) return cell;
    if (cell instanceof Date && kind === 'date') return cell.getTime();
    const text = tidy(cellText(cell));
    if (this.sentinels.has(text)) return Number.NaN;
    const value = this.parse(text, kind);
    if (Number.isFinite(value) || meansMissing(text, kind)) return value;

    const problem = `The column ${show(this.name)} holds ${KIND_NAMES[kind]}, but ${batch.locate(row)} has ${show(text)}.`;
    const asEmpty = `pass --missing ${show(text)} if it means an empty cell`;
    const number = kind === 'number' ? splitNumber(text) : undefined;
    let advice = `Correct it, ${asEmpty}, or pass --categorical ${show(this.name)} to read the column as labels.`;
    if (INFINITY.test(text) || !Number.isNaN(value)) advice = `A model needs finite values: correct it, or ${asEmpty}.`;
    else if (number?.unit === this.unit && this.wanted.mark) {
      advice = `Its separators do not fit the decimal mark "${this.wanted.mark}". Correct it, or pass --decimal.`;
    }
    throw badData(`${problem} ${advice}`);
  }

  private parse(text: string, kind: Kind): number {
    if (kind === 'date') return dateValue(text, this.order ?? 'day-first');
    if (kind === 'clock') return clockHours(text);
    if (kind === 'boolean') return BOOLEANS.get(text.toLowerCase()) ?? Number.NaN;
    const number = splitNumber(text);
    if (!number) return Number.NaN;
    const value = numberValue(number, this.wanted.mark ?? '.');
    // A bare 0.5 among percentages could mean either 50 or 0.5 of them.
    const fits = number.unit === this.unit || (number.unit === '' && (this.unit !== '%' || value === 0));
    return fits ? value : Number.NaN;
  }

  /** A column whose first rows hold one placeholder word, and the rest numbers, only seemed to be labels. */
  private checkStillLabels(levels: readonly string[], batch: Batch): void {
    if (this.asText) return;
    this.opening ??= { levels: levels.slice(0, 2), place: batch.locate(0) };
    if (this.opening.levels.length !== 1 || levels.length < 50) return;
    if (columnKind(levels.slice(-50))?.kind !== 'number') return;
    const [word] = this.opening.levels.map(show);
    const problem = `The column ${show(this.name)} holds numbers, but the rows from ${this.opening.place} have ${word}.`;
    throw badData(`${problem} Pass --missing ${word} if it means an empty cell, or name the column in --categorical.`);
  }

  private labels(cells: readonly Cell[], batch: Batch): Column {
    const codes = new Int32Array(batch.rows);
    const levels: string[] = [];
    const known = new Map<string, number>();
    const codeOf = (raw: string, row: number): number => {
      if (raw.length > LIMITS.cellCharacters) {
        const subject = `The cell at ${batch.locate(row)} in the column ${show(this.name)} has`;
        checkLimit(raw.length, LIMITS.cellCharacters, subject, 'characters', 'Leave the column out with --features.');
      }
      const text = tidy(raw);
      if (text.includes('\ufffd')) {
        const problem = `${batch.locate(row)} has ${show(text)}, in which a character could not be read`;
        this.context.note(`Check the labels: ${problem}. Saving the file as UTF-8 may mend it.`, `unread ${this.name}`);
      }
      const isMissing = meansMissing(text, 'text') || this.sentinels.has(text);
      // Copied, because a slice would keep its whole chunk of the file in memory.
      const code = isMissing ? -1 : (known.get(text) ?? levels.push(` ${text}`.slice(1)) - 1);
      known.set(raw, code).set(text, code);
      return code;
    };
    const before = this.missingLabels;
    for (let row = 0; row < codes.length; row++) {
      const raw = cellText(cells[row]);
      codes[row] = known.get(raw) ?? codeOf(raw, row);
      if (codes[row] < 0 && raw.trim()) this.missingLabels++;
    }
    this.checkStillLabels(levels, batch);
    if (this.missingLabels > before) {
      const count = counted(this.missingLabels, 'cell');
      this.context.note(`Took ${count} such as NA in the column ${show(this.name)} as empty.`, `labels ${this.name}`);
    }
    return { type: 'text', codes, levels };
  }
}
