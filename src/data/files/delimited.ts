import type { RbfitError } from '../../support/errors.ts';
import { badData } from '../wording.ts';
import { type Dialect, detectDialect, namedDialect, parseRows } from './dialect.ts';
import type { Batch, FileTable, ReadContext, Wanted } from './file-table.ts';
import { Grid } from './grid.ts';
import { findLayout, type Layout, type Row } from './layout.ts';
import { checkLimit, LIMITS } from './limits.ts';
import { Scanner } from './scan.ts';
import { type TextInput, wholeLines } from './text.ts';

const SAMPLE_LINES = 200;
const GENERAL_ROWS = 1000;
/** This much is held back from each chunk, since the end of a file may hold totals or remarks. */
const TAIL_CHARACTERS = 2 ** 14;

/** CSV, TSV and space-aligned text. */
export async function openDelimited(input: TextInput, context: ReadContext): Promise<FileTable> {
  const lines = await topLines(input);
  const skip = context.options.skip ?? 0;
  const start = lines.findIndex((line, i) => i >= skip && !/^\s*($|#|\/\/|```|"?sep=."?\s*$)/.test(line));
  const top = start < 0 ? lines.length : start;
  const sample = `${lines.slice(top).join('\n')}\n`;
  const declared = context.options.delimiter ?? /^"?sep=(.)"?$/.exec(lines[0] ?? '')?.[1];
  const dialect = declared ? namedDialect(declared, sample) : detectDialect(sample);
  const parse = (text: string, line: number) => parseRows(dialect.prepare(text), dialect.delimiter, line, SAMPLE_LINES);

  const { rows, fault, line } = parse(sample, top + 1);
  if (fault && rows.length < 2) throw quoteError(fault, `line ${line} of ${input.name}`);
  let comment: Row | undefined;
  if (top > skip && lines[top - 1].startsWith('#')) {
    const text = lines[top - 1];
    // A lone # is the name of a column of row numbers.
    comment = parse(`${/^#[,;|\t]/.test(text) ? text : text.slice(1).trim()}\n`, top).rows[0];
  }
  const layout = findLayout(input.name, rows, context, comment);
  return {
    name: input.name,
    columns: layout.names,
    delimiter: dialect.delimiter,
    batches: (wanted) => readBody(input, dialect, layout, wanted, context),
  };
}

/** The top of the file, far enough to hold some rows of data below any comments. */
async function topLines(input: TextInput): Promise<string[]> {
  const lines: string[] = [];
  let found = 0;
  let size = 0;
  for await (const { data } of wholeLines(input)) {
    for (const [line] of data.matchAll(/[^\n]*\n/g)) {
      lines.push(line.slice(0, -1));
      size += line.length;
      if (!/^\s*(#|$)/.test(line)) found++;
      if (found > SAMPLE_LINES || (found > 8 && size > 2 ** 20) || lines.length > 100_000) return lines;
    }
  }
  return lines;
}

async function* readBody(
  input: TextInput,
  { delimiter, prepare }: Dialect,
  { names, firstLine }: Layout,
  wanted: readonly Wanted[],
  context: ReadContext,
): AsyncGenerator<Batch> {
  const locate = (line: number) => `line ${line} of ${input.name}`;
  const grid = new Grid(input.name, names, context, locate);
  let line = 1;
  let pending = '';
  for await (const { data, fraction } of wholeLines(input)) {
    let start = 0;
    for (; line < firstLine && start < data.length; line++) start = data.indexOf('\n', start) + 1;
    pending += prepare(data.slice(start));
    if (pending.length < 4 * TAIL_CHARACTERS) continue;

    const text = pending.slice(0, pending.lastIndexOf('\n', pending.length - TAIL_CHARACTERS) + 1);
    const scanner = new Scanner(text, delimiter);
    let at = 0;
    while (at < text.length) {
      for (; text[at] === '\n'; at++) line++;
      if (wanted.some(({ numeric }) => numeric)) {
        const { rows, cells, end } = scanner.scan(at, names.length, wanted);
        const first = line;
        yield { rows, cells, fraction, locate: (row) => locate(first + row) };
        line += rows;
        at = end;
      }
      const parsed = parseRows(text.slice(at), delimiter, line, GENERAL_ROWS);
      yield { ...grid.batch(parsed.rows, wanted, false), fraction };
      line = parsed.line;
      at += parsed.end;
      if (parsed.fault === 'stray') throw quoteError(parsed.fault, locate(line));
      if (parsed.fault) break;
    }
    pending = pending.slice(at);
    const subject = `The row at ${locate(line)} has`;
    checkLimit(pending.length, LIMITS.rowCharacters, subject, 'characters', 'Look for a quote that is never closed.');
  }
  const parsed = parseRows(pending, delimiter, line, Number.POSITIVE_INFINITY);
  if (parsed.fault) throw quoteError(parsed.fault, locate(parsed.line));
  yield { ...grid.batch(parsed.rows, wanted, true), fraction: 1 };
}

function quoteError(fault: 'open' | 'stray', place: string): RbfitError {
  const problem = fault === 'open' ? 'is never closed' : 'is not closed at the end of its cell';
  return badData(`A quote at ${place} ${problem}. Close it, and double any quote inside a cell.`);
}
