// Times each job beside scikit-learn, SciPy and blocked NumPy, on the same data in one run.
// PYTHON names an interpreter that has them; PEERS names speed.py. Words on the command line select jobs.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fit, interpolate } from 'rbfit';
import { givenModel, printHeader, printRow, quickest, rmse, selected, showTime, simulate, toCsv } from './support.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { PYTHON = 'python3', PEERS = here('../../shared/peers/speed.py') } = process.env;
const hasPeers = existsSync(PEERS) && spawnSync(PYTHON, ['-c', 'import sklearn, pandas']).status === 0;
if (!hasPeers) console.error(`No peers: set PYTHON to a Python with scikit-learn and pandas, and PEERS to speed.py.`);

const folder = mkdtempSync(join(tmpdir(), 'rbfit-bench-'));
const python = (...args) => execFileSync(PYTHON, args.map(String), { encoding: 'utf8' });

function peers(job, x, y, query, truth, centers, repeats) {
  if (!hasPeers) return {};
  for (const [name, values] of Object.entries({ x: x.data, y, query: query.data, truth }))
    writeFileSync(join(folder, name), values);
  return JSON.parse(python(PEERS, job, folder, x.columns, centers, repeats));
}

function fitJob(job, rows, columns, centers, repeats, optionsOf = givenModel) {
  return async () => {
    const { x, y: noisy, counts } = simulate(rows, columns);
    const test = simulate(20_000, columns, 2);
    const [y, truth] = job === 'poisson' ? [counts, test.truth.map(Math.exp)] : [noisy, test.truth];
    const { seconds, result } = await quickest(repeats, () => fit(x, y, optionsOf(x, centers)));
    const peerRepeats = job === 'tune' ? 1 : Math.min(repeats, 500);
    return {
      seconds,
      rmse: rmse(result.predict(test.x), truth),
      ...peers(job, x, y, test.x, truth, centers, peerRepeats),
    };
  };
}

const predictJob = (method) => async () => {
  const [{ x, y }, test] = [simulate(20_000, 8), simulate(400_000, 8, 2)];
  const model = await fit(x, y, givenModel(x, 512));
  const { seconds, result } = await quickest(3, () => model[method](test.x));
  return { seconds, rmse: rmse(result, test.truth), ...peers('predict', x, y, test.x, test.truth, 512, 3) };
};

const JOBS = {
  'Whole recipe, 100,000 × 8, 256 centers': fitJob('tune', 100_000, 8, 256, 3, (_, centers) => ({
    kernel: 'gaussian',
    scale: 'none',
    centers,
  })),
  'Given centers, 400,000 × 8, 256 centers': fitJob('fit', 400_000, 8, 256, 3),
  'Many centers, 100,000 × 8, 2,048 centers': fitJob('fit', 100_000, 8, 2048, 2),
  'Small fit, 200 × 2, 20 centers': fitJob('fit', 200, 2, 20, 5000),
  'predictAsync, 400,000 × 8, 512 centers': predictJob('predictAsync'),
  'predict on one thread, the same': predictJob('predict'),
  'Poisson, 100,000 × 8, 256 centers': fitJob('poisson', 100_000, 8, 256, 3, (x, centers) => ({
    ...givenModel(x, centers),
    family: 'poisson',
  })),
  async 'Thin-plate, 4,000 points, 100,000 queries'() {
    const [{ x, truth }, test] = [simulate(4000, 2), simulate(100_000, 2, 2)];
    const { seconds, result } = await quickest(3, async () => (await interpolate(x, truth)).predictAsync(test.x));
    return { seconds, rmse: rmse(result, test.truth), ...peers('interpolate', x, truth, test.x, test.truth, 0, 2) };
  },
  async 'One row, 8 columns, 256 centers'() {
    const { x, y } = simulate(1024, 8);
    const model = await fit(x, y, givenModel(x, 256));
    const row = [...x.data.subarray(-8)];
    const { seconds } = await quickest(200, () => {
      for (let call = 0; call < 200; call++) model.predict(row);
    });
    return {
      seconds: seconds / 200,
      library: hasPeers && { seconds: Number(python(here('peer-extras.py'), 'row', 8, 256)) },
    };
  },
  async 'CSV to saved model, 500,000 × 8, 256 k-means centers'() {
    const { x, y } = simulate(500_000, 8);
    const [table, model] = ['table.csv', 'model'].map((name) => join(folder, name));
    writeFileSync(table, toCsv(x, y));
    const flags =
      `--target y --kernel gaussian --scale none --width ${Math.sqrt(8)} --lambda 0.001 --centers 256`.split(' ');
    const ours = await quickest(2, () =>
      execFileSync(process.execPath, [here('../dist/node/cli.js'), 'fit', table, ...flags, '-o', `${model}.json`], {
        stdio: 'pipe',
      }),
    );
    return {
      seconds: ours.seconds,
      library: hasPeers && (await quickest(1, () => python(here('peer-extras.py'), 'csv', table, 256, model))),
    };
  },
};

printHeader('Job', 'rbfit', 'Library', 'Speed-up', 'NumPy', 'Speed-up', 'Error ÷ library’s');
try {
  for (const [name, job] of selected(JOBS)) {
    const { seconds, rmse: error, library, numpy } = await job();
    const beside = (peer) => (peer ? [showTime(peer.seconds), `${(peer.seconds / seconds).toFixed(2)}×`] : ['', '']);
    printRow(
      name,
      showTime(seconds),
      ...beside(library),
      ...beside(numpy),
      library?.rmse ? (error / library.rmse).toFixed(3) : '',
    );
  }
} finally {
  rmSync(folder, { recursive: true });
}
