// Test error of default fits beside the peers', and how honest the expected error is.
// Usage: npm run bench -- accuracy FOLDER [EFFORT]. FOLDER has NAME.train.csv and NAME.test.csv with the target last,
// and peers.json with each NAME's `rows`, `metric`, `rbf_network` and `boosting`.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { printHeader, printRow, quickest } from './support.mjs';

const [folder, effort = 'balanced'] = process.argv.slice(2);
const command = fileURLToPath(new URL('../dist/node/cli.js', import.meta.url));
const rbfit = (...args) => JSON.parse(execFileSync(process.execPath, [command, ...args, '--json'], { stdio: 'pipe' }));
const scratch = mkdtempSync(join(tmpdir(), 'rbfit-bench-'));
const model = join(scratch, 'model.json');

printHeader('Table', 'Rows', 'Test error', '÷ RBF network', '÷ boosting', 'Expected ÷ test', 'Seconds');
const ratios = [];
for (const [name, peers] of Object.entries(JSON.parse(readFileSync(join(folder, 'peers.json'), 'utf8')))) {
  const [train, test] = ['train', 'test'].map((part) => join(folder, `${name}.${part}.csv`));
  const target = readFileSync(train, 'utf8').split('\n', 1)[0].trim().split(',').at(-1);
  const family = peers.metric === 'logloss' ? 'binomial' : 'gaussian';
  const { seconds, result } = await quickest(1, () =>
    rbfit('fit', train, '--target', target, '--family', family, '--effort', effort, '-o', model),
  );
  const error = rbfit('evaluate', model, test)[result.expectedError.metric];
  const shares = [error / peers.rbf_network, error / peers.boosting, result.expectedError.model / error];
  ratios.push(shares);
  printRow(
    name,
    peers.rows.toLocaleString('en'),
    Number(error.toPrecision(4)),
    ...shares.map((share) => share.toFixed(2)),
    seconds.toFixed(1),
  );
}
rmSync(scratch, { recursive: true });
const mean = (k) =>
  Math.exp(ratios.reduce((total, shares) => total + Math.log(shares[k]), 0) / ratios.length).toFixed(2);
printRow('Geometric mean', '', '', mean(0), mean(1), mean(2), '');
