// The whole command, with no options, on 1,000 rows of each shape. Usage: npm run bench -- small [WORDS]
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printHeader, printRow, quickest, selected, simulate, toArrays } from './support.mjs';
import { runCommand, scratch } from './tables.mjs';

const ROWS = 1000;
const number = ({ y }, i) => y[i].toFixed(4);
/** The label whose own mix of the first columns is the largest. */
const labelOf = (count) => (_, __, row) => {
  const mixes = Array.from({ length: count }, (_, k) =>
    row.slice(0, 8).reduce((total, value, j) => total + value * Math.sin((k + 1) * (j + 2)), 0),
  );
  return `kind ${mixes.indexOf(Math.max(...mixes))}`;
};
const asLevel = (value) => `level ${Math.round(1.5 * value)}`;

const SHAPES = {
  'A number, 8 columns': { columns: 8, target: number },
  'A number, 60 columns': { columns: 60, target: number },
  'A number, 500 columns': { columns: 500, target: number },
  'A number, 8 columns and 30 categories': { columns: 38, numeric: 8, target: number },
  'A number with a jump, 8 columns': { columns: 8, target: ({ y }, i, [a]) => (y[i] + (a > 0.5)).toFixed(4) },
  'Counts, 8 columns': { columns: 8, target: ({ counts }, i) => counts[i], flags: ['--family', 'poisson'] },
  '2 labels, 20 columns': { columns: 20, target: labelOf(2) },
  '10 labels, 20 columns': { columns: 20, target: labelOf(10) },
  '30 labels, 60 columns': { columns: 60, target: labelOf(30) },
};

const [table, model] = ['table.csv', 'model.json'].map((name) => join(scratch, name));
printHeader('1,000 rows', 'Seconds');
for (const [name, { columns, numeric = columns, target, flags = [] }] of selected(SHAPES)) {
  const data = simulate(ROWS, columns);
  const lines = toArrays(data.x).map((row, i) => [
    ...row.map((value, j) => (j < numeric ? value.toFixed(4) : asLevel(value))),
    target(data, i, row),
  ]);
  const header = [...Array.from({ length: columns }, (_, j) => `x${j + 1}`), 'y'];
  writeFileSync(table, [header, ...lines].join('\n'));
  const { seconds } = await quickest(3, () => runCommand('fit', table, '--target', 'y', '-o', model, ...flags));
  printRow(name, seconds.toFixed(1));
}
