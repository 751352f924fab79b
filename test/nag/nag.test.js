import { describe, expect, test } from 'vitest';
import { nagdmcPredictRbf, nagdmcRbf } from '../../src/nag/index.ts';
import { hill, inner, penalizedFit, solve } from '../solve/naive.js';
import { draws, expectClose, flip, NAIVE_KERNELS, range, sum } from '../support/oracles.js';

const { points, normal } = draws(31);
const records = points(40, 2).map(([a, b]) => [b + a / 2, hill([a, b]) + 0.1 * normal(), 99, 3 * a]);
const centers = points(5, 2);
const block = { rec1: 4, nvar: 4, nrec: 30, dblk: 40, data: records.flat() };
const valid = {
  ...{ ...block, nxvar: 2, xvar: [3, 0], yvar: 1, nrbf: 5, cen: centers.flat() },
  ...{ dtype: 0, mtype: 0, m: [2], rbftype: 4, alpha: 0.8, tol: 1e-12, lambda: 0.1 },
};
const used = records.slice(4, 34);
const x = used.map((record) => [record[3], record[0]]);
const deviations = flip(x).map((column) => column.map((value) => value - sum(column) / 30));
const covariance = deviations.map((a) => deviations.map((b) => inner(a, b) / 29));
const KERNELS = ['linear', 'cubic', 'thin-plate', 'gaussian', 'multiquadric', 'inverse-multiquadric', 'cauchy'];

function distance({ dtype, mtype, m }, row, center) {
  const gap = row.map((v, j) => v - center[j]);
  if (mtype === 3) return Math.sqrt(inner(gap, solve(covariance, gap)));
  const scaling = (j) => (m ? m[j % m.length] : Math.sqrt(covariance[j][j]));
  return dtype
    ? sum(gap.map((v, j) => Math.abs(v) / scaling(j)))
    : Math.sqrt(sum(gap.map((v, j) => v ** 2 / scaling(j))));
}

describe.each([
  { dtype: 0, mtype: 0, m: [2], scalings: 1 },
  { dtype: 0, mtype: 1, m: null, scalings: 2 },
  { dtype: 0, mtype: 2, m: [3, 0.5], scalings: 2 },
  { dtype: 0, mtype: 3, m: null, scalings: 3 },
  { dtype: 1, mtype: 0, m: [2], scalings: 1 },
  { dtype: 1, mtype: 1, m: null, scalings: 2 },
  { dtype: 1, mtype: 2, m: [3, 0.5], scalings: 2 },
])('dtype $dtype, mtype $mtype', ({ scalings, ...metric }) => {
  test.each(range(7))('rbftype %d minimizes the stated objective, and its model array predicts', async (rbftype) => {
    const { w, yhat, model, info } = await nagdmcRbf({ ...valid, ...metric, rbftype });
    const value = (row, center) => NAIVE_KERNELS[KERNELS[rbftype]](distance(metric, row, center), 0.8);
    const design = x.map((row) => [...centers.map((center) => value(row, center)), 1]);
    const weights = penalizedFit(design, flip(used)[1], range(30).fill(1), (a, b) => (a === b ? 0.1 : 0));
    expect(info).toBe(0);
    expectClose(w, weights, 1e-9);
    expectClose(
      yhat,
      design.map((row) => inner(row, weights)),
      1e-9,
    );

    const layout = [2, 5, metric.dtype, metric.mtype, rbftype, 0.8, 3, 0, ...valid.cen, ...w];
    expect([...model.subarray(0, -scalings)]).toEqual(layout);
    expect(await nagdmcPredictRbf({ ...block, model: [...model] })).toEqual({ yhat, info: 0 });
  });
});

test('model: null leaves the model out', async () => {
  expect(await nagdmcRbf({ ...valid, model: null })).toMatchObject({ info: 0, model: null });
});

const collinear = records.flatMap(([a, y]) => [a, y, 99, 2 * a + 1]);

test.each([
  [1, { rec1: -1 }],
  [1, { rec1: 0.5, lambda: -1 }],
  [2, { nvar: 1 }],
  [3, { nrec: 1 }],
  [4, { dblk: 33 }],
  [5, { data: null }],
  [5, { data: valid.data.slice(1) }],
  [5, { data: valid.data.with(17, Number.NaN) }],
  [0, { data: valid.data.with(0, Number.NaN).with(18, Number.NaN) }],
  [6, { nxvar: 4 }],
  [7, { xvar: [3, 4] }],
  [7, { nxvar: 0 }],
  [8, { yvar: 3 }],
  [8, { yvar: 4 }],
  [9, { nrbf: 0 }],
  [10, { cen: [1, 2] }],
  [11, { dtype: 2 }],
  [12, { dtype: 1, mtype: 3 }],
  [13, { m: [0] }],
  [13, { mtype: 1 }],
  [13, { mtype: 2 }],
  [14, { rbftype: 7 }],
  [15, { alpha: 0 }],
  [0, { alpha: -1, rbftype: 3, tol: -1 }],
  [17, { lambda: -1 }],
  [42, { mtype: 1, m: null, xvar: [2, 0] }],
  [42, { mtype: 3, m: null, data: collinear }],
])('info is %d in case %#', async (info, change) => {
  expect((await nagdmcRbf({ ...valid, ...change })).info).toBe(info);
});

test('prediction reports its first bad parameter', async () => {
  const { model } = await nagdmcRbf(valid);
  const infoOf = async (change) => (await nagdmcPredictRbf({ ...block, model, ...change })).info;
  const changes = [{ rec1: -1 }, { nvar: 3 }, { nrec: 0 }, { dblk: 5 }, { data: [] }, { model: model.subarray(0, -1) }];
  expect(await Promise.all(changes.map(infoOf))).toEqual([1, 2, 3, 4, 5, 6]);
  expect(await infoOf({ model: null })).toBe(6);
  expect((await nagdmcRbf()).info).toBe(1);
});
