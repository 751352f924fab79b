import {
  asText,
  asType,
  asValues,
  isEmptyAt,
  type Locate,
  pickCells,
  pickValues,
  sliceColumn,
} from '../data/columns.ts';
import { matchColumn, noSuchColumn } from '../data/names.ts';
import type { BlockRequest, Column, TableBlock } from '../data/table.ts';
import { badData, counted, show } from '../data/wording.ts';
import { hashText } from './hash.ts';
import { levelKey } from './rules.ts';

/** Where one value a row comes from: a column of the table, or `given` by the caller beside it. */
export interface Field {
  name: string;
  /** What the cells must be. When absent, they keep the type that they have. */
  type?: Column['type'];
  given?: Column | number;
  /** Its distinct numbers matter, because they may be labels or identifiers. */
  listsNumbers?: boolean;
}

/** What to read from each block of a table. */
export interface Layout {
  features: Field[];
  targets: Field[];
  weights?: Field;
  offset?: Field;
  exposure?: Field;
  groups?: Field;
  /** Leaves out the rows that have no target or a weight of 0. */
  usableOnly?: boolean;
}

/** A block's cells by their role, not yet encoded. */
export interface Records {
  rows: number;
  features: Column[];
  targets: Column[];
  weights?: Float64Array;
  offset?: Float64Array;
  groups?: Float64Array;
  locate: Locate;
  /** When rows were left out: those that remain, and how many of the others had no target. */
  selection?: { kept: Int32Array; untargeted: number };
}

const AMOUNTS = {
  weights: { least: 0, must: 'A weight must be 0 or more.' },
  offset: { least: -Number.MAX_VALUE, must: 'Every row needs a finite offset.' },
  exposure: { least: Number.MIN_VALUE, must: 'An exposure must be positive: correct the row or remove it.' },
};

/** Reads the consecutive blocks of one table, whose columns are `names`. */
export class RecordReader {
  readonly request: BlockRequest;
  private readonly layout: Layout;
  private readonly fields: Field[];
  private readonly positions = new Map<Field, number>();
  private start = 0;

  constructor(layout: Layout, names: readonly string[]) {
    const { features, targets, weights, offset, exposure, groups } = layout;
    this.layout = layout;
    this.fields = [...features, ...targets, weights, offset, exposure, groups].filter((field) => field !== undefined);
    const columns: string[] = [];
    const text: string[] = [];
    for (const field of this.fields) {
      if (field.given !== undefined) continue;
      const name = matchColumn(field.name, names);
      if (name === undefined) throw badData(noSuchColumn(field.name, names));
      if (!columns.includes(name)) columns.push(name);
      if (field.type === 'text') text.push(name);
      this.positions.set(field, columns.indexOf(name));
    }
    this.request = { columns, text };
  }

  read(block: TableBlock): Records {
    const { layout } = this;
    const cells = (field: Field) => this.cells(field, block);
    const everyRow = (row: number) => block.locate(row);
    const targets = layout.targets.map(cells);
    const weights = layout.weights && amounts('weights', layout.weights, cells(layout.weights), everyRow);
    const selection = layout.usableOnly ? selectUsable(block.rows, targets, weights) : undefined;

    const kept = selection?.kept;
    const keep = (column: Column) => (kept ? pickCells(column, kept) : column);
    const locate = kept ? (row: number) => block.locate(kept[row]) : everyRow;
    const offset = layout.offset && amounts('offset', layout.offset, keep(cells(layout.offset)), locate);
    const exposure = layout.exposure && amounts('exposure', layout.exposure, keep(cells(layout.exposure)), locate);
    const records = {
      rows: kept?.length ?? block.rows,
      features: layout.features.map((field) => keep(cells(field))),
      targets: targets.map(keep),
      weights: weights && kept ? pickValues(weights, kept) : weights,
      offset: exposure ? exposure.map((amount, i) => Math.log(amount) + (offset?.[i] ?? 0)) : offset,
      groups: layout.groups && groupNumbers(layout.groups, keep(cells(layout.groups)), locate),
      locate,
      selection,
    };
    this.start += block.rows;
    return records;
  }

  /** Reads a table that is a single block. */
  readAll(block: TableBlock): Records {
    this.checkLengths(block.rows);
    return this.read(block);
  }

  /** Call after the last block. */
  checkLengths(rows = this.start): void {
    for (const { name, given } of this.fields) {
      if (typeof given === 'object' && lengthOf(given) !== rows) throw wrongLength(name, given, counted(rows, 'row'));
    }
  }

  private cells(field: Field, block: TableBlock): Column {
    const { name, type, given } = field;
    if (typeof given === 'number') return { type: 'number', values: new Float64Array(block.rows).fill(given) };
    const end = this.start + block.rows;
    if (given && lengthOf(given) < end) throw wrongLength(name, given, `at least ${end} rows`);
    const column = given ? sliceColumn(given, this.start, end) : block.columns[this.positions.get(field) as number];
    return type ? asType(column, type, name, (row) => block.locate(row)) : column;
  }
}

function lengthOf(column: Column): number {
  return column.type === 'text' ? column.codes.length : column.values.length;
}

function wrongLength(name: string, given: Column, rows: string): Error {
  return badData(`${name} has ${counted(lengthOf(given), 'value')}, but the data has ${rows}. Give one for each row.`);
}

function title({ name, given }: Field): string {
  return given === undefined ? `Column ${show(name)}` : name;
}

function amounts(role: keyof typeof AMOUNTS, field: Field, column: Column, locate: Locate): Float64Array {
  const values = asValues(column, 'number', field.name, locate);
  const { least, must } = AMOUNTS[role];
  for (let i = 0; i < values.length; i++) {
    if (values[i] >= least && values[i] < Infinity) continue;
    throw badData(`${title(field)} has ${Number.isNaN(values[i]) ? 'no value' : values[i]} in ${locate(i)}. ${must}`);
  }
  return values;
}

function selectUsable(rows: number, targets: Column[], weights?: Float64Array): Records['selection'] {
  let unusable: Uint8Array | undefined;
  let untargeted = 0;
  for (const target of targets) {
    for (let i = 0; i < rows; i++) {
      if (!isEmptyAt(target, i) || unusable?.[i]) continue;
      unusable ??= new Uint8Array(rows);
      unusable[i] = 1;
      untargeted++;
    }
  }
  if (!unusable && !weights?.includes(0)) return undefined;
  const kept = new Int32Array(rows);
  let count = 0;
  for (let i = 0; i < rows; i++) if (!unusable?.[i] && weights?.[i] !== 0) kept[count++] = i;
  return { kept: kept.subarray(0, count), untargeted };
}

/** Names are hashed, so that blocks and machines agree on a group's number without sharing a dictionary. */
function groupNumbers(field: Field, column: Column, locate: Locate): Float64Array {
  const { codes, levels } = asText(column);
  const empty = codes.indexOf(-1);
  if (empty >= 0) throw badData(`${title(field)} has no value in ${locate(empty)}. Every row needs a group.`);
  return pickValues(
    levels.map((level) => hashText(levelKey(level))),
    codes,
  );
}
