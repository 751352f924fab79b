// A link function makes a linear model nonlinear: under the log link, ŷ = exp(w₀ + w₁x).
import { fit } from 'rbfit';
import { noise, points, rmse, show } from './toy-data.mjs';

const growth = ([time]) => Math.exp(1 + 2 * time);
const x = points(200, 1);
const y = x.map((row) => growth(row) + noise(0.2));
const newX = points(1000, 1);

const straight = await fit(x, y, { basis: 'linear' });
const linked = await fit(x, y, { basis: 'linear', link: 'log' });

console.log('Error against the true curve');
show('no link', rmse(straight.predict(newX), newX.map(growth)));
show('log link', rmse(linked.predict(newX), newX.map(growth)));
console.log('The true coefficients are 1 and 2');
show('intercept', linked.coefficients[0]);
show('slope', linked.coefficients[1]);
