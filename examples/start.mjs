// Fits the fuel economy of real cars, with everything chosen from the data, and checks it on cars that it never saw.
import { readFileSync } from 'node:fs';
import { fit } from 'rbfit';

const target = 'Miles_per_Gallon';
const file = new URL('../data/cars.json', import.meta.resolve('vega-datasets'));
const cars = JSON.parse(readFileSync(file, 'utf8')).filter((car) => car[target] !== null);
const training = cars.filter((_, i) => i % 5 !== 0);
const heldOut = cars.filter((_, i) => i % 5 === 0);

const features = ['Cylinders', 'Displacement', 'Horsepower', 'Weight_in_lbs', 'Acceleration', 'Year', 'Origin'];
const model = await fit(training, { target, features });
const line = await fit(training, { target, features, basis: 'linear' });

function heldOutError(fitted) {
  const squares = fitted.predict(heldOut).map((predicted, i) => (predicted - heldOut[i][target]) ** 2);
  return Math.sqrt(squares.reduce((total, square) => total + square) / squares.length).toFixed(2);
}

console.log(String(model));
console.log(`\nHeld-out RMSE on ${heldOut.length} other cars: ${heldOutError(model)} miles per gallon`);
console.log(`A linear model has ${heldOutError(line)}.`);
