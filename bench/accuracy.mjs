// Test error of default fits beside the peers'.
// Usage: npm run bench -- accuracy FOLDER [EFFORT], for a folder as tables.mjs describes it.
import { printHeader, printRow } from './support.mjs';
import { fitAndTest, geometricMean, tablesIn } from './tables.mjs';

const [folder, effort] = process.argv.slice(2);

printHeader('Table', 'Rows', 'Test error', '÷ RBF network', '÷ boosting', 'Expected ÷ test', 'Seconds');
const ratios = [];
for (const table of tablesIn(folder)) {
  const { name, peers } = table;
  const { seconds, expected, error } = await fitAndTest(table, effort);
  const shares = [error / peers.rbf_network, error / peers.boosting, expected / error];
  ratios.push(shares);
  printRow(
    name,
    peers.rows.toLocaleString('en'),
    Number(error.toPrecision(4)),
    ...shares.map((share) => share.toFixed(2)),
    seconds.toFixed(1),
  );
}
const means = [0, 1, 2].map((k) => geometricMean(ratios.map((shares) => shares[k])).toFixed(2));
printRow('Geometric mean', '', '', ...means, '');
