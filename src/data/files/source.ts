import { matchColumn } from '../names.ts';
import type { BlockRequest, Column, Scratch, TableBlock, TableSource } from '../table.ts';
import { badData, badOption, show } from '../wording.ts';
import { ColumnReader } from './column-reader.ts';
import { Conventions, type Place } from './conventions.ts';
import { cellText, type FileTable, looseCells, type ReadContext, tidy } from './file-table.ts';
import { openTable, type Partition } from './formats.ts';
import { checkReadOptions, type ReadOptions } from './options.ts';

export interface FileRequest extends BlockRequest {
  /** Columns to give also as they are written, for copying to an output. */
  verbatim?: readonly string[];
}

export interface FileBlock extends TableBlock {
  verbatim: string[][];
  /** The share of the input that has been read, where its size is known. */
  fraction?: number;
}

/**
 * Files as one table, with columns matched by name. Nothing is read until the table is used, and then in blocks.
 * The path `-` is standard input.
 */
export function readTable(paths: string | Partition | readonly (string | Partition)[], options: ReadOptions = {}) {
  const partitions = [paths].flat().map((path) => (typeof path === 'string' ? { path } : path));
  if (partitions.length === 0 || partitions.some((partition) => typeof partition?.path !== 'string')) {
    throw badOption('readTable takes the path of a file, or a list of paths.');
  }
  checkReadOptions(options ?? {});
  return new FileSource(partitions, { ...options });
}

export class FileSource implements TableSource {
  private readonly partitions: readonly Partition[];
  private readonly noted = new Map<string, string>();
  private readonly context: ReadContext;
  private readonly conventions: Conventions;
  private opened?: Promise<FileTable[]>;

  constructor(partitions: readonly Partition[], options: ReadOptions) {
    this.partitions = partitions;
    this.context = { options, note: (text, key = text) => this.noted.set(key, text) };
    this.conventions = new Conventions(this.context);
  }

  get notes(): string[] {
    return [...this.noted.values()];
  }

  async columns(): Promise<readonly string[]> {
    const [first, ...others] = await this.files();
    const extras = others.flatMap((file) => file.columns).filter((name) => !matchColumn(name, first.columns));
    return [...new Set([...first.columns, ...extras])];
  }

  async *blocks({ columns, text = [], verbatim = [] }: FileRequest): AsyncGenerator<FileBlock> {
    const files = await this.files();
    const placesOf = (name: string) => files.map((file) => placeOf(file, name));
    const readers = columns.map(
      (name) => new ColumnReader(name, placesOf(name), text.includes(name), this.context, this.conventions),
    );
    const copied = verbatim.map(placesOf);
    for (const [position, file] of files.entries()) {
      const typed = readers.map((reader) => reader.enter(position));
      for await (const batch of file.batches([...typed, ...copied.map((places) => places[position])])) {
        if (batch.rows === 0) continue;
        const values: Column[] = [];
        for (const [j, reader] of readers.entries()) values.push(await reader.read(batch.cells[j], batch));
        yield {
          rows: batch.rows,
          columns: values,
          verbatim: batch.cells.slice(readers.length).map((cells) => looseCells(cells).map(cellText)),
          locate: batch.locate,
          fraction: batch.fraction === undefined ? undefined : (position + batch.fraction) / files.length,
        };
      }
    }
  }

  async scratch(): Promise<Scratch> {
    return (await import('./temporary.ts')).createScratch();
  }

  private files(): Promise<FileTable[]> {
    this.opened ??= (async () => {
      const files: FileTable[] = [];
      for (const partition of this.partitions) {
        const file = await openTable(partition, this.context);
        files.push({ ...file, columns: this.distinctNames(file) });
      }
      return files;
    })();
    return this.opened;
  }

  /** Names a nameless column by its position, and tells repeated names apart. */
  private distinctNames(file: FileTable): string[] {
    const names = new Set<string>();
    for (const [j, written] of file.columns.entries()) {
      const base = tidy(written) || `column${j + 1}`;
      const repeated = names.has(base);
      let name = base;
      while (names.has(name)) name += `_${j + 1}`;
      if (repeated) this.context.note(`${file.name} has ${show(base)} twice. Column ${j + 1} is named ${show(name)}.`);
      names.add(name);
    }
    return [...names];
  }
}

function placeOf(file: FileTable, name: string): Place {
  const match = matchColumn(name, file.columns);
  if (match !== undefined) return { file, index: file.columns.indexOf(match) };
  const advice = 'Give every file the same columns, or list those they share in --features.';
  throw badData(`${file.name} has no column ${show(name)}. ${advice}`);
}
