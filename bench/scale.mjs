// Time and peak memory of a fit whose rows are never all in memory: 8 columns, 256 centers, default search.
// Usage, after a build: node bench/scale.mjs [ROWS] [generated|csv] [FAMILY]
import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fit } from 'rbfit';
import { readTable } from 'rbfit/node';

const [size = '1e7', kind = 'generated', family = 'gaussian'] = process.argv.slice(2);
const ROWS = Number(size);
const BLOCK_ROWS = 10_000;
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'y'];

/** Friedman's first test function, which three of the columns do not enter. */
const truth = (a, b, c, d, e) => 10 * Math.sin(Math.PI * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e;

/** The same rows on every call, sorted by their first column as files often are. */
function* generate(rows, seed) {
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

const generated = {
  columns: async () => NAMES,
  async *blocks(request) {
    for (const block of generate(ROWS, 1)) {
      const columns = request.columns.map((name) => ({ type: 'number', values: block[NAMES.indexOf(name)] }));
      yield { rows: block[0].length, columns, locate: () => 'a generated row' };
    }
  },
};

function writeCsv() {
  const folder = mkdtempSync(join(tmpdir(), 'rbfit-scale-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const path = join(folder, 'rows.csv');
  const file = openSync(path, 'w');
  writeSync(file, `${NAMES.join()}\n`);
  for (const block of generate(ROWS, 1)) {
    const lines = Array.from(block[0], (_, i) => block.map((column) => column[i].toFixed(6)).join());
    writeSync(file, `${lines.join('\n')}\n`);
  }
  closeSync(file);
  return path;
}

const source = kind === 'csv' ? readTable(writeCsv()) : generated;
const stages = new Map();
const start = performance.now();
let last = { stage: 'reading', time: start };
function onProgress({ stage }) {
  const time = performance.now();
  stages.set(last.stage, (stages.get(last.stage) ?? 0) + (time - last.time) / 1e3);
  last = { stage, time };
}
const model = await fit(source, { target: 'y', centers: 256, family, onProgress });
const seconds = (performance.now() - start) / 1e3;
const megabytes = (process.resourceUsage().maxRSS * 1024) / 1e6;

const [test] = generate(BLOCK_ROWS, 2);
const predicted = model.predict(Object.fromEntries(NAMES.map((name, j) => [name, test[j]])));
const squares = predicted.reduce((sum, value, i) => sum + (value - truth(...test.map((column) => column[i]))) ** 2, 0);

console.log(
  `${ROWS.toLocaleString('en')} ${kind} rows, ${family}: ${seconds.toFixed(1)} s, peak ${megabytes.toFixed(0)} MB`,
);
console.log(`RMSE against the noiseless function: ${Math.sqrt(squares / BLOCK_ROWS).toPrecision(3)}`);
for (const [stage, time] of stages) console.log(`  ${stage}: ${time.toFixed(1)} s`);
