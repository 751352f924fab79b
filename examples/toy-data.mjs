// Repeatable toy data for the examples.

let state = 1;

/** Between 0 and 1, from the Park-Miller generator. */
export function uniform() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

export const noise = (size) => size * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());

/** Random points between -1 and 1 in each column. */
export const points = (rows, columns) =>
  Array.from({ length: rows }, () => Array.from({ length: columns }, () => 2 * uniform() - 1));

export const rmse = (predicted, actual) =>
  Math.sqrt(actual.reduce((total, value, i) => total + (predicted[i] - value) ** 2, 0) / actual.length);

export const show = (label, value) => console.log(`${label.padEnd(24)}  ${value.toPrecision(3)}`);
