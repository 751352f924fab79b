// How honest the expected error is. One small test file is too noisy to tell, so each fifth of a table takes a turn.
// Usage: npm run bench -- estimates FOLDER, for a folder as tables.mjs describes it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printHeader, printRow, uniformStream } from './support.mjs';
import { fitAndTest, geometricMean, scratch, tablesIn } from './tables.mjs';

const FOLDS = 5;
const linesOf = (path) => readFileSync(path, 'utf8').trim().split('\n');
const [train, test] = ['train.csv', 'test.csv'].map((name) => join(scratch, name));

printHeader('Table', 'Expected ÷ test', 'Lowest fifth', 'Highest fifth');
for (const table of tablesIn(process.argv[2]).filter(({ peers }) => peers.rows > 1000)) {
  const [header, ...trained] = linesOf(table.train);
  const uniform = uniformStream(1);
  const lines = [...trained, ...linesOf(table.test).slice(1)].map((line) => ({ line, draw: uniform() }));
  const ratios = [];
  for (let fold = 0; fold < FOLDS; fold++) {
    for (const path of [train, test]) {
      const chosen = lines.filter(({ draw }) => (Math.floor(draw * FOLDS) === fold) === (path === test));
      writeFileSync(path, [header, ...chosen.map(({ line }) => line)].join('\n'));
    }
    const { expected, error } = await fitAndTest({ ...table, train, test });
    ratios.push(expected / error);
  }
  const figures = [geometricMean(ratios), Math.min(...ratios), Math.max(...ratios)];
  printRow(table.name, ...figures.map((ratio) => ratio.toFixed(2)));
}
