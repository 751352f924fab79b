import { createRequire } from 'node:module';
import type { ParseStepResult } from 'papaparse';
import { roleOf } from './kinds.ts';
import type { Row } from './layout.ts';
import { countLines } from './text.ts';

// An import statement would have Node lex this CommonJS file for its exports first, which costs more than running it.
const Papa: typeof import('papaparse') = createRequire(import.meta.url)('papaparse');

export interface Dialect {
  delimiter: string;
  /** Rewrites whole lines so that the delimiter alone separates their cells. */
  prepare(text: string): string;
}

const trimLines = (text: string) => text.replace(/^[ \t]+|(?<![ \t])[ \t]+$/gm, '');
const SPACED: Dialect = { delimiter: ' ', prepare: (text) => trimLines(text).replace(/[ \t]{2,}|\t/g, ' ') };
/** For aligned columns whose cells hold single spaces. */
const WIDELY_SPACED: Dialect = { delimiter: '\t', prepare: (text) => trimLines(text).replace(/[ \t]{2,}/g, '\t') };

export function namedDialect(name: string, sample: string): Dialect {
  if (name === 'space' || name === ' ') return SPACED;
  const delimiter = name === 'tab' || name === '\\t' ? '\t' : name;
  const padded = sample.includes(`${delimiter} "`) && !/\S"(?![,;|\t\n"])/.test(sample);
  return { delimiter, prepare: (text) => (padded ? text.replaceAll(`${delimiter} "`, `${delimiter}"`) : text) };
}

/** The dialect that cuts most lines into the same number of clean cells. */
export function detectDialect(sample: string): Dialect {
  const candidates = ['\t', ';', '|', ','].map((name) => namedDialect(name, sample));
  let best = { dialect: candidates[3], score: 0 };
  for (const dialect of [...candidates, SPACED, WIDELY_SPACED]) {
    const text = dialect.prepare(sample);
    if (!text.includes(dialect.delimiter)) continue;
    const rows = parseRows(text, dialect.delimiter, 1, 60).rows.map((row) => row.cells as string[]);
    const width = commonest(rows.map((cells) => cells.length));
    const cells = rows.filter((row) => row.length === width).flat();
    const uncut = cells.filter((cell) => /[,;|\t]|\d +-?\d/.test(cell) && roleOf(cell) === 'word').length;
    const score = width > 1 ? (cells.length - uncut / 2) / (width * rows.length) : 0;
    // Spaces are common inside cells, so they have to win clearly, and to set some value apart.
    const spaced = !candidates.includes(dialect);
    if (spaced && !cells.some((cell) => roleOf(cell) === 'value')) continue;
    if (score > best.score + (spaced && candidates.includes(best.dialect) ? 0.05 : 0)) best = { dialect, score };
  }
  return best.dialect;
}

/** The value that occurs most often; the largest of those that tie. */
export function commonest(values: readonly number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0;
}

export interface ParsedRows {
  /** Empty lines are left out. */
  rows: Row[];
  /** The position and number of the first line that was not taken. */
  end: number;
  line: number;
  /** Set when that line has a fault in its quotes. */
  fault?: 'open' | 'stray';
}

/** Parses whole lines, the first of which has the number `line`. It stops after `most` rows, or a long run of blanks. */
export function parseRows(text: string, delimiter: string, line: number, most: number): ParsedRows {
  const parsed: ParsedRows = { rows: [], end: 0, line };
  const step = ({ data: [cells], errors, meta }: ParseStepResult<string[][]>) => {
    if (errors.length > 0) {
      parsed.fault = errors[0].code === 'MissingQuotes' ? 'open' : 'stray';
    } else {
      if (cells.length > 1 || cells[0].trim()) parsed.rows.push({ cells, line: parsed.line });
      parsed.line += countLines(text, parsed.end, meta.cursor);
      parsed.end = meta.cursor;
    }
    if (parsed.fault || parsed.rows.length >= most || parsed.line - line > 10 * most) parser.abort();
  };
  const parser = new Papa.Parser({ delimiter, newline: '\n', fastMode: false, step });
  parser.parse(text, 0, false);
  return parsed;
}
