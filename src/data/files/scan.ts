import type { Cells, Wanted } from './file-table.ts';
import { countLines } from './text.ts';

const NEWLINE = 10;
const SPACE = 32;
const QUOTE = 34;
const HASH = 35;
const PLUS = 43;
const MINUS = 45;
const ZERO = 48;
const LETTER_E = 101;
/** The powers of ten that a double holds exactly. */
const POWERS = Float64Array.from({ length: 23 }, (_, i) => Number(`1e${i}`));
const NO_MARK = 0x10000;

export interface Scanned {
  rows: number;
  cells: Cells[];
  /** Where the first line that was not taken starts. */
  end: number;
}

/**
 * The fast route through delimited text: it turns plain numbers into doubles without making strings of them, and stops
 * at the first line that is in any way unusual, for the general parser to take.
 */
export class Scanner {
  private readonly text: string;
  private readonly codes: Uint16Array;
  private readonly delimiter: number;
  /** Where the cell that was last looked at ends. */
  private at = 0;

  /** `text` ends in a newline. */
  constructor(text: string, delimiter: string) {
    const bytes = Buffer.from(text, 'utf16le');
    this.text = text;
    this.codes = new Uint16Array(bytes.buffer, bytes.byteOffset, text.length);
    this.delimiter = delimiter.charCodeAt(0);
  }

  /** Lines of `width` cells from `start` on. */
  scan(start: number, width: number, wanted: readonly Wanted[]): Scanned {
    const { codes, delimiter } = this;
    const capacity = Math.min(countLines(this.text, start, codes.length), Math.floor(codes.length / width));
    /** The code of the decimal mark in each column of numbers, and 0 in the others. */
    const marks = new Int32Array(width);
    const numbers: Float64Array[] = new Array(width).fill(new Float64Array(0));
    const rests: (Map<number, string> | undefined)[] = new Array(width).fill(undefined);
    const texts: (string[] | undefined)[] = new Array(width).fill(undefined);
    for (const { index, numeric, mark } of wanted) {
      if (numeric) {
        marks[index] = mark?.charCodeAt(0) ?? NO_MARK;
        numbers[index] = new Float64Array(capacity);
        rests[index] = new Map();
      } else texts[index] = [];
    }
    let rows = 0;
    let end = start;
    lines: for (; rows < capacity && codes[end] !== HASH; rows++) {
      let at = end;
      let plain = false;
      for (let j = 0; j < width; j++) {
        const quoted = codes[at] === QUOTE ? 1 : 0;
        const stop = quoted ? QUOTE : delimiter;
        at += quoted;
        const value = marks[j] ? this.number(at, stop, marks[j]) : Number.NaN;
        const written = texts[j];
        if (marks[j]) numbers[j][rows] = value;
        if (Number.isNaN(value)) {
          const cell = this.cell(at, stop, marks[j] > 0 || written !== undefined);
          written?.push(cell);
          if (cell) rests[j]?.set(rows, cell);
        } else {
          written?.push(this.text.slice(at, this.at));
          plain = true;
        }
        // A quoted cell that holds a newline or a doubled quote fails one of these.
        at = this.at;
        if (quoted && codes[at++] !== QUOTE) break lines;
        if (codes[at++] !== (j === width - 1 ? NEWLINE : delimiter)) break lines;
      }
      // A line with no number could be blank, or the header again.
      if (!plain) break;
      end = at;
    }
    const cells = wanted.map(({ index, numeric }): Cells => {
      const rest = rests[index];
      rest?.delete(rows);
      return numeric && rest
        ? { values: numbers[index].subarray(0, rows), rest }
        : (texts[index]?.slice(0, rows) ?? []);
    });
    return { rows, cells, end };
  }

  private cell(start: number, stop: number, needed: boolean): string {
    const { codes } = this;
    let at = start;
    while (codes[at] !== stop && codes[at] !== NEWLINE) at++;
    this.at = at;
    return needed ? this.text.slice(start, at) : '';
  }

  /** The correctly rounded value of a cell such as -12.5e3, or NaN for any other cell. */
  private number(start: number, stop: number, mark: number): number {
    const { codes } = this;
    let at = start;
    while (codes[at] === SPACE && stop !== SPACE) at++;
    // Arithmetic in place of a branch, which random signs would defeat.
    const negative = Number(codes[at] === MINUS);
    at += negative;
    const first = at;
    // Digits gather in `tail`, a fast small integer, and move to `head` until that holds the 15 that are always exact.
    let head = 0;
    let tail = 0;
    let count = 0;
    let point = -1;
    for (; ; at++) {
      const digit = codes[at] - ZERO;
      if (digit >>> 0 <= 9) {
        tail = (tail * 10 + digit) | 0;
        if (++count === 7 || count === 15) {
          head = head * 1e8 + tail;
          tail = 0;
        }
      } else if (codes[at] === mark && point < 0 && mark !== stop) point = at;
      else break;
    }
    if (count === 0) return Number.NaN;
    if (count < 15) head = head * POWERS[Math.max(0, count - 7)] + tail;
    const tailLength = Math.max(0, count - 15);
    let exponent = point < 0 ? 0 : point + 1 - at;
    if ((codes[at] | 0x20) === LETTER_E) {
      const sign = codes[++at] === MINUS ? -1 : 1;
      if (sign < 0 || codes[at] === PLUS) at++;
      if ((codes[at] - ZERO) >>> 0 > 9) return Number.NaN;
      let size = 0;
      while ((codes[at] - ZERO) >>> 0 <= 9) size = size * 10 + codes[at++] - ZERO;
      exponent += sign * size;
    }
    if (codes[at] !== stop && codes[at] !== NEWLINE) return Number.NaN;
    this.at = at;
    let size = Number.NaN;
    if (tailLength === 0 && Math.abs(exponent) <= 22) {
      size = exponent < 0 ? head / POWERS[-exponent] : head * POWERS[exponent];
    } else if (tailLength <= 8 && exponent <= 0 && exponent >= -22) {
      size = longQuotient(head, POWERS[tailLength], tail, POWERS[-exponent]);
    }
    if (Number.isNaN(size)) size = Number(this.text.slice(first, at).replace(',', '.'));
    if (size === Number.POSITIVE_INFINITY) return Number.NaN;
    return size * (1 - 2 * negative);
  }
}

/** (head · shift + tail) / divisor in double-double arithmetic, or NaN when it is too near a tie to round safely. */
function longQuotient(head: number, shift: number, tail: number, divisor: number): number {
  const high = head * shift;
  const low = productError(head, shift) + tail;
  const quotient = high / divisor;
  const correction = (high - quotient * divisor - productError(quotient, divisor) + low) / divisor;
  const margin = quotient * 1e-27;
  const rounded = quotient + (correction + margin);
  return rounded === quotient + (correction - margin) ? rounded : Number.NaN;
}

/** What rounding drops from a · b, by Dekker's splitting. */
function productError(a: number, b: number): number {
  const aHigh = 134217729 * a - (134217729 * a - a);
  const bHigh = 134217729 * b - (134217729 * b - b);
  const aLow = a - aHigh;
  const bLow = b - bHigh;
  return aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow;
}
