import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const BLOCK_ROWS = 10_000;
export const NAMES = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'y'];

/** Friedman's first test function, which three of the columns do not enter. */
export const truth = (a, b, c, d, e) => 10 * Math.sin(Math.PI * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e;

/** The same rows on every call, sorted by their first column as files often are. */
export function* generate(rows, seed) {
  let state = seed;
  const random = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  for (let start = 0; start < rows; start += BLOCK_ROWS) {
    const columns = NAMES.map(() => new Float64Array(Math.min(BLOCK_ROWS, rows - start)));
    const [a, b, c, d, e] = columns;
    for (let i = 0; i < a.length; i++) {
      a[i] = (start + i) / rows;
      for (let j = 1; j < 8; j++) columns[j][i] = random();
      columns[8][i] = truth(a[i], b[i], c[i], d[i], e[i]) * (0.8 + 0.4 * random());
    }
    yield columns;
  }
}

export const generatedSource = (rows) => ({
  columns: async () => NAMES,
  async *blocks(request) {
    for (const block of generate(rows, 1)) {
      const columns = request.columns.map((name) => ({ type: 'number', values: block[NAMES.indexOf(name)] }));
      yield { rows: block[0].length, columns, locate: () => 'a generated row' };
    }
  },
});

/** Gives the path of a file that is removed at exit. */
export function writeCsv(rows) {
  const folder = mkdtempSync(join(tmpdir(), 'rbfit-scale-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const path = join(folder, 'rows.csv');
  const file = openSync(path, 'w');
  writeSync(file, `${NAMES.join()}\n`);
  for (const block of generate(rows, 1)) {
    const lines = Array.from(block[0], (_, i) => block.map((column) => column[i].toFixed(6)).join());
    writeSync(file, `${lines.join('\n')}\n`);
  }
  closeSync(file);
  return path;
}
