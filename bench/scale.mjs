// Time and peak memory of a fit whose rows are never all in memory: 8 columns, 256 centers.
// Usage, after a build: node bench/scale.mjs [ROWS] [generated|csv] [OPTIONS], the last as JSON for `fit`
import { fit } from 'rbfit';
import { readTable } from 'rbfit/node';
import { BLOCK_ROWS, generate, generatedSource, NAMES, truth, writeCsv } from './scale-rows.mjs';

const [size = '1e7', kind = 'generated', options = '{}'] = process.argv.slice(2);
const ROWS = Number(size);
const source = kind === 'csv' ? readTable(writeCsv(ROWS)) : generatedSource(ROWS);
const stages = new Map();
const start = performance.now();
let last = { stage: 'reading', time: start };
function onProgress({ stage }) {
  const time = performance.now();
  stages.set(last.stage, (stages.get(last.stage) ?? 0) + (time - last.time) / 1e3);
  last = { stage, time };
}
const model = await fit(source, { target: 'y', centers: 256, ...JSON.parse(options), onProgress });
const seconds = (performance.now() - start) / 1e3;
const megabytes = (process.resourceUsage().maxRSS * 1024) / 1e6;

const [test] = generate(BLOCK_ROWS, 2);
const predicted = model.predict(Object.fromEntries(NAMES.map((name, j) => [name, test[j]])));
const squares = predicted.reduce((sum, value, i) => sum + (value - truth(...test.map((column) => column[i]))) ** 2, 0);

console.log(
  `${ROWS.toLocaleString('en')} ${kind} rows, ${options}: ${seconds.toFixed(1)} s, peak ${megabytes.toFixed(0)} MB`,
);
console.log(`RMSE against the noiseless function: ${Math.sqrt(squares / BLOCK_ROWS).toPrecision(3)}`);
for (const [stage, time] of stages) console.log(`  ${stage}: ${time.toFixed(1)} s`);
