// Times interpolation and evaluation beside SciPy's RBFInterpolator, on the same data in one run.
// PYTHON names an interpreter that has SciPy. Words on the command line select jobs.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { interpolate } from 'rbfit';
import { printHeader, printRow, quickest, rmse, selected, showTime, uniformStream } from './support.mjs';

const { PYTHON = 'python3' } = process.env;
const hasScipy = spawnSync(PYTHON, ['-c', 'import scipy']).status === 0;
if (!hasScipy) console.error('No peer: set PYTHON to a Python with SciPy.');

const JOBS = {
  'dense, 4,000 points, 100,000 queries': { points: 4000, queries: 100_000, columns: 2, peer: [] },
  'local, 300,000 points and queries': { points: 300_000, columns: 2, peer: [50] },
  'local 3-D, 100,000 points and queries': { points: 100_000, columns: 3, peer: [50] },
  'local, 1M points and queries': { points: 1e6, columns: 2 },
  'local 3-D, 1M points and queries': { points: 1e6, columns: 3 },
};

/** Points in the unit box that crowd toward one corner, and a wave with a bump on it. */
function scatter(rows, columns, seed) {
  const uniform = uniformStream(seed);
  const data = Float64Array.from({ length: rows * columns }, () => uniform() ** 2);
  const values = Float64Array.from({ length: rows }, (_, i) => {
    const [u, v, w = 0] = data.subarray(i * columns, (i + 1) * columns);
    return Math.sin(6 * u + w) * Math.cos(4 * v) + Math.exp(-30 * ((u - 0.4) ** 2 + (v - 0.6) ** 2));
  });
  return [{ data, rows, columns }, values];
}

function scipy(files, ...args) {
  const folder = mkdtempSync(join(tmpdir(), 'rbfit-bench-'));
  try {
    for (const [name, values] of Object.entries(files)) writeFileSync(join(folder, name), values);
    const script = fileURLToPath(new URL('interpolate.py', import.meta.url));
    return JSON.parse(execFileSync(PYTHON, [script, folder, ...args.map(String)], { encoding: 'utf8' }));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

printHeader('Job', 'interpolate', 'predictAsync', 'predict', 'RMSE', 'SciPy', 'Its RMSE', 'Speed-up', 'With predict');
for (const [name, { points, queries = points, columns, peer }] of selected(JOBS)) {
  const [x, y] = scatter(points, columns, 1);
  const [query, truth] = scatter(queries, columns, 2);
  const repeats = points < 1e6 ? 2 : 1;
  const built = await quickest(repeats, () => interpolate(x, y));
  const shared = await quickest(repeats, () => built.result.predictAsync(query));
  const alone = await quickest(repeats, () => built.result.predict(query));
  const theirs = hasScipy && peer && scipy({ x: x.data, y, query: query.data, truth }, columns, ...peer);
  const speedUps = theirs
    ? [shared, alone].map(({ seconds }) => `${(theirs.seconds / (built.seconds + seconds)).toFixed(1)}×`)
    : [];
  printRow(
    name,
    ...[built, shared, alone].map(({ seconds }) => showTime(seconds)),
    rmse(shared.result, truth).toExponential(1),
    ...(theirs ? [showTime(theirs.seconds), theirs.rmse.toExponential(1), ...speedUps] : ['', '', '', '']),
  );
}
