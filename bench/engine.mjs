// The engine's main operations on one core, beside its own matrix product.
import { register } from 'tsx/esm/api';
import { printHeader, printRow, simulate } from './support.mjs';

register();
const { withJob } = await import('../src/engine/start.ts');
const { cholesky } = await import('../src/linalg/cholesky.ts');
const { multiply } = await import('../src/linalg/product.ts');
const { invertFactored, solveRows } = await import('../src/linalg/triangular.ts');

const ORDER = 1000;
const { x } = simulate(ORDER, 8);

await withJob({ threads: 1 }, async (job) => {
  const { engine } = job;
  const radial = {
    kernel: 'gaussian',
    alpha: 1,
    manhattan: false,
    centers: x,
    widths: new Float64Array(ORDER).fill(2),
  };
  const [exact, coarse] = [false, true].map((isCoarse) => engine.loadBasis(radial, undefined, isCoarse));
  const [values, lower, out] = [0, 1, 2].map(() => engine.allocate(ORDER, ORDER));
  for (const block of [values, lower]) exact.values(x, block);
  await cholesky(job, lower);

  /** The quickest of ten runs, each with `out` as a copy of `source`. */
  async function secondsOf(work, source = values) {
    let least = Infinity;
    for (let run = 0; run < 10; run++) {
      engine.copy(source, out);
      const start = performance.now();
      await work();
      least = Math.min(least, (performance.now() - start) / 1e3);
    }
    return least;
  }

  const gram = { transposeA: true, lower: true };
  const operations = [
    ['Matrix product', 2, () => multiply(job, values, values, out)],
    ['HᵀH', 1, () => multiply(job, values, values, out, gram)],
    ['Coarse HᵀH', 1, () => multiply(job, values, values, out, { ...gram, coarse: true })],
    ['Triangular solve', 1, () => solveRows(job, lower, out)],
    ['Cholesky', 1 / 3, () => cholesky(job, out)],
    ['Inverse from the factor', 2 / 3, () => invertFactored(job, out), lower],
  ];
  printHeader('Operation, order 1,000', 'Rate', 'Share of the product’s');
  let limit;
  for (const [name, cubes, work, source] of operations) {
    const rate = (cubes * ORDER ** 3) / (await secondsOf(work, source)) / 1e9;
    limit ??= rate;
    printRow(name, `${rate.toFixed(1)} GFLOP/s`, `${Math.round((100 * rate) / limit)}%`);
  }
  for (const [name, basis] of Object.entries({ float64: exact, float32: coarse })) {
    const seconds = await secondsOf(() => basis.values(x, out));
    printRow(`Gaussian values in ${name}, 8 columns`, `${((seconds * 1e9) / ORDER ** 2).toFixed(2)} ns an entry`, '');
  }
});
