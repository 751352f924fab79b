// How time grows with the rows and falls with the threads.
import { fit } from 'rbfit';
import { givenModel, head, printHeader, printRow, quickest, showTime, simulate } from './support.mjs';

const ROWS = 1_000_000;
const { x, y, counts } = simulate(ROWS, 8);
const options = givenModel(x, 256);
const model = await fit(head(x, 10_000), y.subarray(0, 10_000), options);

const JOBS = {
  fit: (rows, threads) => fit(head(x, rows), y.subarray(0, rows), { ...options, threads }),
  'Poisson fit': (rows, threads) =>
    fit(head(x, rows), counts.subarray(0, rows), { ...options, family: 'poisson', threads }),
  predictAsync: (rows, threads) => model.predictAsync(head(x, rows), { threads }),
};

printHeader('8 columns, 256 centers', '1M rows, 2 threads', '÷ 100,000 rows', 'Gain over 1 thread');
for (const [name, job] of Object.entries(JOBS)) {
  const time = async (rows, threads) => (await quickest(2, () => job(rows, threads))).seconds;
  const whole = await time(ROWS, 2);
  printRow(
    name,
    showTime(whole),
    (whole / (await time(ROWS / 10, 2))).toFixed(1),
    `${((await time(ROWS, 1)) / whole).toFixed(2)}×`,
  );
}
