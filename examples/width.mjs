// Narrow Gaussians leave gaps between the centers, and wide ones all look alike. A search finds the width between.
import { fit } from 'rbfit';
import { noise, points, rmse, show } from './toy-data.mjs';

const wave = ([a]) => Math.sin(7 * a);
const x = points(200, 1);
const y = x.map((row) => wave(row) + noise(0.1));
const newX = points(1000, 1);

const shared = { kernel: 'gaussian', centers: 12, scale: 'none', lambda: 1e-4 };
console.log('Error against the true curve');
for (const [label, width] of [
  ['too small', 0.02],
  ['too large', 5],
  ['searched', undefined],
]) {
  const model = await fit(x, y, { ...shared, width });
  show(label, rmse(model.predict(newX), newX.map(wave)));
  if (!width) show('the width found', model.summary.width);
}
