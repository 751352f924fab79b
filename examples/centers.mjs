// The four ways to place centers: at random rows, by k-means, on every row, and by nonlinear regression.
import { fit } from 'rbfit';
import { noise, points, rmse, show } from './toy-data.mjs';

const hills = ([a, b]) => Math.sin(5 * a) * Math.cos(4 * b) * Math.exp(-a * a - b * b);
const x = points(300, 2);
const y = x.map((row) => hills(row) + noise(0.05));
const newX = points(2000, 2);

// The width is about the spacing of 20 evenly spread centers, so a gap between them is a blind spot.
const ways = {
  '20 random rows': { centers: { method: 'random', count: 20 } },
  '20 by k-means': { centers: 20 },
  'every row': { centers: 'all' },
  '20 refined': { centers: 20, refine: true },
};

// Luck plays a part in placing few centers, so each way gets several draws.
const seeds = [1, 2, 3];
console.log('Mean error against the true surface');
for (const [label, options] of Object.entries(ways)) {
  let total = 0;
  for (const seed of seeds) {
    const model = await fit(x, y, { kernel: 'gaussian', scale: 'none', width: 0.4, seed, ...options });
    total += rmse(model.predict(newX), newX.map(hills));
  }
  show(label, total / seeds.length);
}
