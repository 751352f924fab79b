// The time and the traffic of each pass in a fit from a CSV file: 8 columns, 256 centers, default search.
// Usage: npx tsx bench/passes.mjs [FAMILY]
import { serialize } from 'node:v8';
import { LocalTable } from '../src/design/local-table.ts';
import { prepareTraining } from '../src/design/training.ts';
import { withJob } from '../src/engine/start.ts';
import { fitTraining } from '../src/model/fit.ts';
import { readTable } from '../src/node.ts';
import { writeCsv } from './scale-rows.mjs';

const ROWS = 1e6;
const options = { target: 'y', centers: 256, family: process.argv[2] ?? 'gaussian' };
const table = new LocalTable(readTable(writeCsv(ROWS)), 0);
const microsecondsSince = (start) => Number((((performance.now() - start) * 1e3) / ROWS).toPrecision(2));

await withJob({}, async (job) => {
  const opened = performance.now();
  const training = await prepareTraining(table, undefined, options, job);
  const passes = [{ pass: 'read', 'µs a row': microsecondsSince(opened) }];
  const { run } = training.data;
  training.data.run = async (pass, args) => {
    const start = performance.now();
    const result = await run(pass, args, job);
    const time = microsecondsSince(start);
    passes.push({
      pass: pass.name,
      'µs a row': time,
      'bytes out': serialize(args).length,
      'bytes back': serialize(result).length,
    });
    return result;
  };
  await fitTraining(job, training, options);
  console.table(passes);
});
