// A small model of each kind that the file format holds, with rows to ask it about.
import { fit, interpolate } from '../../src/index.ts';
import { hill } from '../solve/naive.js';
import { draws } from '../support/oracles.js';

const { points, normal, poisson } = draws(41);
const x = points(40, 2);
const y = x.map((point) => hill(point) + 0.1 * normal());
const labels = y.map((value) => ['low', 'middle', 'high'][Math.min(2, Math.floor(Math.abs(2 * value + normal())))]);
const table = x.map(([size, age], i) => ({
  size: i % 5 ? size : null,
  day: new Date(Date.UTC(2020, 0, 200 + Math.round(150 * age))),
  region: labels[i],
  urban: i % 3 === 0,
  years: 1 + (i % 4),
  claims: poisson((1 + (i % 4)) * Math.exp(y[i] + normal() / 2)),
}));
const query = [
  [0.25, -0.5],
  [-0.75, 0.125],
  [1.5, 2],
];
const rows = [
  { size: 0.5, day: '2020-06-01', region: 'low', urban: true, years: 2 },
  { size: null, day: '2021-01-01', region: 'high', urban: false, years: 1 },
];
const radial = { kernel: 'matern32', centers: 5, width: 1, lambda: 0.1 };
const warped = {
  axes: [
    {
      coordinate: 0,
      shift: 0.5,
      factor: 3,
      warp: { low: -1, high: 1, bend: { center: 0, scale: 0.5 }, polynomial: [0, 0.7, 0.3] },
    },
    { coordinate: 1, shift: 0, factor: 1 },
  ],
  mixing: [
    [1, 0.5],
    [0, 0.8],
  ],
};
const globe = (places) => places.map(([a, b], i) => [120 * a, 40 * b, (7 * i) % 24]);
const many = points(150, 2);

export const KINDS = {
  linear: [() => fit(x, y, { basis: 'linear' }), query],
  polynomial: [
    () =>
      fit(
        x,
        x.map(([a], i) => [y[i], Math.exp(a)]),
        { basis: 'polynomial', degree: 3, lambda: 0.1 },
      ),
    query,
  ],
  warped: [() => fit(x, y, { ...radial, scale: warped, penalty: 'kernel', degree: 1 }), query],
  refined: [() => fit(x, y, { ...radial, kernel: 'gaussian', refine: true }), query],
  dual: [
    () =>
      fit(x.slice(0, 15), y.slice(0, 15), {
        ...radial,
        kernel: 'multiquadric',
        alpha: 0.5,
        centers: 'all',
        penalty: 'kernel',
      }),
    query,
  ],
  sphere: [() => fit(globe(x), y, { ...radial, distance: 'sphere', periodic: { x3: 24 } }), globe(query)],
  tweedie: [
    () =>
      fit(
        x,
        y.map((value) => [Math.exp(value), value ** 2]),
        { ...radial, distance: 'manhattan', family: 'tweedie', power: 1.3 },
      ),
    query,
  ],
  binomial: [
    () =>
      fit(
        x,
        labels.map((label) => label === 'low'),
        { ...radial, link: 'probit' },
      ),
    query,
  ],
  multinomial: [() => fit(x, labels, radial), query],
  table: [() => fit(table, { ...radial, target: 'claims', family: 'negative-binomial', exposure: 'years' }), rows],
  interpolant: [() => interpolate(x.slice(0, 15), y.slice(0, 15)), query],
  'stand-in': [
    () => interpolate(x.slice(0, 15), y.slice(0, 15), { kernel: 'cauchy', width: 1, distance: 'manhattan' }),
    query,
  ],
  local: [() => interpolate(many, many.map(hill), { method: 'local' }), query],
};

/** All that a model says of the rows. A local one has no basis to show, and no intervals. */
export function answers(model, asked) {
  const plain = { predict: model.predict(asked), gradient: model.gradient(asked) };
  if (model.summary.method === 'local') return plain;
  return { ...plain, ...model.interval(asked), transform: model.transform(asked), coefficients: model.coefficients };
}
