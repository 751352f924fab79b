// Polynomials are global: to follow one sharp peak they ripple everywhere, and beyond the data they shoot off.
// Gaussians are local, and do neither.
import { fit } from 'rbfit';
import { noise, points, rmse, show } from './toy-data.mjs';

const peak = ([a]) => 1 / (1 + 50 * a * a);
const x = points(200, 1);
const y = x.map((row) => peak(row) + noise(0.01));
const inside = points(1000, 1);
const beyond = [[-1.3], [-1.15], [1.15], [1.3]];

// Both have 14 coefficients.
const polynomial = await fit(x, y, { basis: 'polynomial', degree: 13 });
const gaussians = await fit(x, y, { kernel: 'gaussian', centers: { method: 'greedy', count: 13 } });

console.log('Error against the true curve');
for (const [label, model] of Object.entries({ polynomial, gaussians })) {
  show(`${label}, inside`, rmse(model.predict(inside), inside.map(peak)));
  show(`${label}, beyond`, rmse(model.predict(beyond), beyond.map(peak)));
}
