import { cpus } from 'node:os';

/** A seeded stream of uniform numbers (mulberry32's recurrence). */
export function uniformStream(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    const again = mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61));
    return ((again ^ (again >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Normal points, a smooth function of them, and that with noise and as Poisson counts. */
export function simulate(rows, columns, seed = 1) {
  const uniform = uniformStream(seed);
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const data = Float64Array.from({ length: rows * columns }, normal);
  const truth = Float64Array.from({ length: rows }, (_, i) => {
    const at = (j) => data[i * columns + (j % columns)];
    return Math.sin(at(0)) + 0.5 * Math.cos(at(1) + at(2)) + 0.3 * Math.tanh(at(3) * at(4)) + 0.1 * at(5);
  });
  const counts = truth.map((value) => {
    let count = 0;
    for (let product = uniform(); product > Math.exp(-Math.exp(value)); product *= uniform()) count++;
    return count;
  });
  return { x: { data, rows, columns }, truth, y: truth.map((value) => value + 0.1 * normal()), counts };
}

export const head = ({ data, columns }, rows) => ({ data: data.subarray(0, rows * columns), rows, columns });
export const toArrays = ({ data, rows, columns }) =>
  Array.from({ length: rows }, (_, i) => [...data.subarray(i * columns, (i + 1) * columns)]);
export const rmse = (a, b) => Math.sqrt(a.reduce((total, value, i) => total + (value - b[i]) ** 2, 0) / a.length);

export function toCsv(x, y) {
  const header = [...Array.from({ length: x.columns }, (_, j) => `x${j + 1}`), 'y'];
  const lines = toArrays(x).map((row, i) => [...row, y[i]].map((value) => value.toFixed(6)).join(','));
  return `${header.join(',')}\n${lines.join('\n')}\n`;
}

/** The Gaussian network that the Python peers fit: γ = 1 / columns, the first rows as centers, λ = 0.001. */
export const givenModel = (x, centers) => ({
  kernel: 'gaussian',
  scale: 'none',
  width: Math.sqrt(x.columns),
  lambda: 1e-3,
  centers: head(x, centers),
});

/** The seconds of the quickest of some runs, and the last result. */
export async function quickest(repeats, work) {
  let seconds = Infinity;
  let result;
  for (let run = 0; run < repeats; run++) {
    const start = performance.now();
    result = work();
    if (result instanceof Promise) result = await result;
    seconds = Math.min(seconds, (performance.now() - start) / 1e3);
  }
  return { seconds, result };
}

export function showTime(seconds) {
  const [unit, size] = seconds >= 1 ? ['s', 1] : seconds >= 1e-3 ? ['ms', 1e-3] : ['µs', 1e-6];
  return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}

export const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);

export function printHeader(...cells) {
  console.log(`\nNode ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}\n`);
  printRow(...cells);
  printRow(...cells.map(() => '---'));
}

/** The entries whose names contain one of the words on the command line, or all of them. */
export function selected(entries) {
  const words = process.argv.slice(2).map((word) => word.toLowerCase());
  return Object.entries(entries).filter(
    ([name]) => words.length === 0 || words.some((word) => name.toLowerCase().includes(word)),
  );
}
