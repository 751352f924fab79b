// Time, peak memory and test error with thousands of centers, on a target that needs them.
// The largest fit comes last, so that the process's peak is its own.
import { fit } from 'rbfit';
import { printHeader, printRow, quickest, rmse, showTime, simulate } from './support.mjs';

function ripples(rows, seed) {
  const { x, y, truth: smooth } = simulate(rows, 3, seed);
  x.data = x.data.map(Math.tanh);
  const truth = smooth.map(
    (_, i) => Math.sin(12 * x.data[3 * i]) * Math.cos(10 * x.data[3 * i + 1]) * Math.sin(8 * x.data[3 * i + 2]),
  );
  return { x, truth, y: truth.map((value, i) => value + (y[i] - smooth[i]) / 2) };
}

const [train, test] = [ripples(200_000, 1), ripples(20_000, 2)];
printHeader('Centers, on 200,000 × 3', 'Method', 'Time', 'Peak memory', 'Test RMSE');
for (const centers of [2000, 10_000]) {
  const options = { kernel: 'matern32', scale: 'none', width: 0.2, lambda: 0.01, centers };
  const { seconds, result } = await quickest(1, () => fit(train.x, train.y, options));
  const { method, converged } = result.summary;
  const memory = `${(process.resourceUsage().maxRSS / 2 ** 20).toFixed(2)} GB`;
  const error = rmse(await result.predictAsync(test.x), test.truth).toPrecision(3);
  printRow(centers, converged ? method : `${method}, not converged`, showTime(seconds), memory, error);
}
