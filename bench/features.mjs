// Times each feature through each interface, small and large, so that a slow sibling stands out.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fit, load } from 'rbfit';
import { nagdmcRbf } from 'rbfit/nag';
import {
  givenModel,
  head,
  printHeader,
  printRow,
  quickest,
  selected,
  showTime,
  simulate,
  toArrays,
  toCsv,
} from './support.mjs';
import { runCommand, scratch } from './tables.mjs';

const KERNELS = [
  'gaussian',
  'linear',
  'cubic',
  'quintic',
  'thin-plate',
  'multiquadric',
  'inverse-multiquadric',
  'cauchy',
  'matern12',
  'matern32',
  'matern52',
  'wendland',
];
const SIZES = [
  { rows: 500, centers: 25, repeats: 100 },
  { rows: 60_000, centers: 300, repeats: 2 },
];

const toTable = (x, y) =>
  toArrays(x).map((row, i) => ({ ...Object.fromEntries(row.map((value, j) => [`x${j}`, value])), y: y[i] }));

/** Each takes the data and the plain options, and gives the work to time. */
const fitting =
  (change) =>
  ({ x, y, ...data }, options) => {
    const { y: target = y, ...changed } = change({ x, y, ...data }, options);
    return () => fit(x, target, { ...options, ...changed });
  };
const using =
  (use, change = {}) =>
  async ({ x, y }, options) => {
    const model = await fit(x, y, { ...options, ...change });
    return () => use(model, x);
  };
const eachOf = (values, name, feature) =>
  Object.fromEntries(values.map((value) => [`${name} ${value}`, feature(value)]));
const withColumns = (columns, feature) => (data, options) => {
  const other = simulate(data.x.rows, columns);
  return feature(other, givenModel(other.x, options.centers.rows));
};
const predict = (model, x) => model.predict(x);

/** Fits a CSV file with the command, and gives the arguments of that fit and of a prediction from it. */
function commands({ x, y }, { kernel, scale, width, lambda, centers }) {
  const [table, model, out] = ['table.csv', 'model.json', 'out.csv'].map((name) => join(scratch, name));
  writeFileSync(table, toCsv(x, y));
  const given = Object.entries({ target: 'y', kernel, scale, width, lambda, centers: centers.rows });
  const fit = ['fit', table, ...given.flatMap(([name, value]) => [`--${name}`, `${value}`]), '-o', model];
  runCommand(...fit);
  return { fit, predict: ['predict', model, table, '-o', out] };
}

const FEATURES = {
  'fit, typed array': fitting(() => ({})),
  'fit, number[][]': ({ x, y }, options) => {
    const [rows, targets] = [toArrays(x), [...y]];
    return () => fit(rows, targets, options);
  },
  'fit, row objects': ({ x, y }, options) => {
    const table = toTable(x, y);
    return () => fit(table, { ...options, target: 'y' });
  },
  'fit, rbfit/nag': ({ x, y }, { centers }) => {
    const data = Float64Array.from(toArrays(x).flatMap((row, i) => [...row, y[i]]));
    const records = {
      rec1: 0,
      nvar: x.columns + 1,
      nrec: x.rows,
      dblk: x.rows,
      data,
      nxvar: 0,
      xvar: null,
      yvar: x.columns,
    };
    const basis = { nrbf: centers.rows, cen: centers.data, dtype: 0, mtype: 0, m: [x.columns], rbftype: 3 };
    return () => nagdmcRbf({ ...records, ...basis, tol: 1e-6, lambda: 1e-3 });
  },
  'fit, weights': fitting(({ y }) => ({ weights: y.map((value) => 1 + value ** 2) })),
  'fit, 20 outputs': fitting(({ y }) => ({
    y: {
      data: Float64Array.from({ length: 20 * y.length }, (_, at) => y[Math.floor(at / 20)] * (at % 20)),
      rows: y.length,
      columns: 20,
    },
  })),
  'fit, k-means': fitting((_, { centers }) => ({ centers: centers.rows })),
  'fit, kernel penalty': fitting(() => ({ penalty: 'kernel' })),
  'fit, careful route': fitting(() => ({ width: 100, lambda: 0 })),
  'fit, manhattan': fitting(() => ({ distance: 'manhattan', width: 7 })),
  'fit, mahalanobis': fitting(() => ({ scale: 'mahalanobis' })),
  'fit, poisson': fitting(({ counts }) => ({ y: counts, family: 'poisson' })),
  'fit, binomial': fitting(({ counts }) => ({ y: counts.map(Math.sign), family: 'binomial' })),
  'fit, 4 classes': fitting(({ counts }) => ({ y: counts.map((count) => Math.min(count, 3)), family: 'multinomial' })),
  ...eachOf(KERNELS, 'fit, kernel', (kernel) => fitting(() => ({ kernel }))),
  ...eachOf([1, 50, 500], 'fit, columns', (columns) =>
    withColumns(
      columns,
      fitting(() => ({})),
    ),
  ),
  ...eachOf(KERNELS, 'predict, kernel', (kernel) => using(predict, { kernel })),
  ...eachOf([1, 50, 500], 'predict, columns', (columns) => withColumns(columns, using(predict))),
  'predict, manhattan': using(predict, { distance: 'manhattan', width: 7 }),
  'predict, number[][]': async (data, options) => {
    const rows = toArrays(data.x);
    return using((model) => model.predict(rows))(data, options);
  },
  'predict, row objects': async ({ x, y }, options) => {
    const table = toTable(x, y);
    const model = await fit(table, { ...options, target: 'y' });
    return () => model.predict(table);
  },
  ...eachOf(['fit', 'predict'], 'command,', (name) => (data, options) => {
    const args = commands(data, options)[name];
    return () => runCommand(...args);
  }),
  predictAsync: using((model, x) => model.predictAsync(x)),
  transform: using((model, x) => model.transform(x)),
  gradient: using((model, x) => model.gradient(x)),
  'gradient, manhattan': using((model, x) => model.gradient(x), { distance: 'manhattan', width: 7 }),
  interval: using((model, x) => model.interval(x)),
  save: using((model) => JSON.stringify(model)),
  load: async ({ x, y }, options) => {
    const text = JSON.stringify(await fit(x, y, options));
    return () => load(text).predict(head(x, 1));
  },
};

printHeader('Feature', ...SIZES.map(({ rows, centers }) => `${rows} × 6, ${centers} centers`));
const tables = SIZES.map(({ rows }) => simulate(rows, 6));
for (const [name, feature] of selected(FEATURES)) {
  const times = [];
  for (const [k, { centers, repeats }] of SIZES.entries()) {
    times.push((await quickest(repeats, await feature(tables[k], givenModel(tables[k].x, centers)))).seconds);
  }
  printRow(name, ...times.map(showTime));
}
