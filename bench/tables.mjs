// A folder of tables has NAME.train.csv and NAME.test.csv with the target last, and peers.json with each NAME's `rows`,
// `metric`, `rbf_network` and `boosting`.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quickest } from './support.mjs';

const command = fileURLToPath(new URL('../dist/node/cli.js', import.meta.url));
export const runCommand = (...args) => execFileSync(process.execPath, [command, ...args], { stdio: 'pipe' });
const rbfit = (...args) => JSON.parse(runCommand(...args, '--json'));

export const scratch = mkdtempSync(join(tmpdir(), 'rbfit-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

export function tablesIn(folder) {
  return Object.entries(JSON.parse(readFileSync(join(folder, 'peers.json'), 'utf8'))).map(([name, peers]) => {
    const [train, test] = ['train', 'test'].map((part) => join(folder, `${name}.${part}.csv`));
    return { name, peers, train, test };
  });
}

/** The command's time, the error that it expects, and its error on the test file. */
export async function fitAndTest({ peers, train, test }, effort = 'balanced') {
  const model = join(scratch, 'model.json');
  const target = readFileSync(train, 'utf8').split('\n', 1)[0].trim().split(',').at(-1);
  const family = peers.metric === 'logloss' ? 'binomial' : 'gaussian';
  const { seconds, result } = await quickest(1, () =>
    rbfit('fit', train, '--target', target, '--family', family, '--effort', effort, '-o', model),
  );
  const { metric, model: expected } = result.expectedError;
  return { seconds, expected, error: rbfit('evaluate', model, test)[metric] };
}

export const geometricMean = (values) =>
  Math.exp(values.reduce((total, value) => total + Math.log(value), 0) / values.length);
