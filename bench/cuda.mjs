// Times the CUDA back end against blocked float64 PyTorch on the same card. Build first.
// Usage: node bench/cuda.mjs [dense] [iterative]. PYTHON names an interpreter that has torch.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { fit } from 'rbfit';

const COLUMNS = 8;
const GIVEN = { kernel: 'gaussian', scale: 'none', width: Math.sqrt(COLUMNS), lambda: 1e-3, backend: 'cuda' };
const JOBS = {
  dense: { rows: 4_000_000, centers: 4096, repeats: 3, peers: true },
  iterative: { rows: 10_000_000, centers: 20_000, repeats: 0 },
};

/** Standard normal columns, and a smooth function of them with noise. */
function makeData(rows) {
  const generator = xoroshiro128plus(1);
  const uniform = () => uniformFloat64(generator);
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const x = new Float64Array(rows * COLUMNS).map(normal);
  const truth = new Float64Array(rows).map((_, i) => {
    const [a, b, c, d, e] = x.subarray(i * COLUMNS, (i + 1) * COLUMNS);
    return Math.sin(a + b) + 0.5 * c * Math.cos(d) + 0.3 * e;
  });
  return { x, truth, y: truth.map((value) => value + 0.1 * normal()) };
}

/** The first run's seconds, the median of those after it, and the last result. */
async function timed(repeats, work) {
  const seconds = [];
  let result;
  for (let run = 0; run <= repeats; run++) {
    const start = performance.now();
    result = await work();
    seconds.push((performance.now() - start) / 1000);
  }
  const [first, ...rest] = seconds;
  return { first, median: rest.sort((a, b) => a - b)[repeats >> 1] ?? first, result };
}

function timePeers(data, centers, repeats) {
  const folder = mkdtempSync(join(tmpdir(), 'rbfit-bench-'));
  try {
    for (const [name, values] of Object.entries(data)) writeFileSync(join(folder, name), values);
    const script = fileURLToPath(new URL('cuda.py', import.meta.url));
    const args = [script, folder, COLUMNS, centers, GIVEN.width, GIVEN.lambda, repeats].map(String);
    return JSON.parse(execFileSync(process.env.PYTHON ?? 'python3', args));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

console.log(execFileSync('nvidia-smi', ['--query-gpu=name', '--format=csv,noheader']).toString().trim());
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(JOBS)) {
  const { rows, centers, repeats, peers } = JOBS[name];
  const data = makeData(rows);
  const firstRows = (count) => ({ data: data.x.subarray(0, count * COLUMNS), rows: count, columns: COLUMNS });
  const fitted = await timed(repeats, () => fit(firstRows(rows), data.y, { ...GIVEN, centers: firstRows(centers) }));
  const model = fitted.result;
  const predicted = await timed(repeats, () => model.predictAsync(firstRows(rows), { backend: 'cuda' }));
  const rmse = Math.sqrt(predicted.result.reduce((sum, value, i) => sum + (value - data.truth[i]) ** 2, 0) / rows);
  const { method, converged } = model.summary;
  console.log(`${rows} × ${COLUMNS}, ${centers} centers, by ${method}${converged ? '' : ', not converged'}`);
  console.table({
    'rbfit, first call': { fit: fitted.first, predict: predicted.first, rmse },
    ...(repeats > 0 && { rbfit: { fit: fitted.median, predict: predicted.median, rmse } }),
    ...(peers && timePeers(data, centers, repeats)),
  });
}
