import { isList } from '../data/matrix-input.ts';
import type { Structure } from '../design/basis.ts';
import { flatChart } from '../design/chart.ts';
import type { Space } from '../design/space.ts';
import { KERNELS, type KernelName } from '../formulas/kernels.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { range } from '../support/vector.ts';
import { holds, kernelOf, within } from './arguments.ts';

/** The contents of the `model` array. */
export interface NagModel {
  dtype: number;
  mtype: number;
  rbftype: number;
  alpha: number;
  columns: number[];
  centers: Matrix;
  /** The intercept is last. */
  weights: Float64Array;
  /** As given, the standard deviations, or the rows of the lower triangle L⁻¹ where LLᵀ is the covariance. */
  scalings: Float64Array;
}

const HEADER = 6;
const scalingCount = (mtype: number, p: number) => (mtype === 0 ? 1 : mtype === 3 ? (p * (p + 1)) / 2 : p);

export function packModel({
  dtype,
  mtype,
  rbftype,
  alpha,
  columns,
  centers,
  weights,
  scalings,
}: NagModel): Float64Array {
  const header = [columns.length, centers.rows, dtype, mtype, rbftype, alpha];
  return Float64Array.from([...header, ...columns, ...centers.data, ...weights, ...scalings]);
}

/** Nothing if the array is not a model. */
export function unpackModel(array: unknown): NagModel | undefined {
  if (!isList(array) || !holds(array, Math.max(HEADER, array.length))) return undefined;
  const values = Float64Array.from(array as ArrayLike<number>);
  const [p, nrbf, dtype, mtype, rbftype, alpha] = values;
  const kernel = kernelOf(rbftype);
  if (!(within(p, 1) && within(nrbf, 1) && within(dtype, 0, 1) && within(mtype, 0, 3 - dtype) && kernel))
    return undefined;
  if (values.length < HEADER + (p + 1) * (nrbf + 1) + scalingCount(mtype, p)) return undefined;
  let at = HEADER;
  const [columns, data, weights, scalings] = [p, nrbf * p, nrbf + 1, scalingCount(mtype, p)].map((count) => {
    at += count;
    return values.subarray(at - count, at);
  });
  const sound = columns.every((j) => within(j, 0)) && (mtype === 3 || scalings.every((value) => value > 0));
  if (!sound || (KERNELS[kernel].usesAlpha && alpha <= 0)) return undefined;
  return {
    dtype,
    mtype,
    rbftype,
    alpha,
    columns: [...columns],
    centers: { data, rows: nrbf, columns: p },
    weights,
    scalings,
  };
}

function spaceOf({ dtype, mtype, centers, scalings }: Omit<NagModel, 'weights'>): Space {
  const p = centers.columns;
  // Euclidean scalings divide the squared differences, and Manhattan ones the differences.
  const factor = (j: number) => (mtype === 3 ? 1 : scalings[mtype === 0 ? 0 : j] ** (dtype === 0 ? -0.5 : -1));
  const axes = range(p).map((j) => ({ coordinate: j, shift: centers.data[j], factor: factor(j) }));
  if (mtype !== 3) return { axes };
  return { axes, mixing: range(p).map((i) => range(p).map((j) => (j <= i ? scalings[(i * (i + 1)) / 2 + j] : 0))) };
}

/** The routine penalizes the intercept too, so no term is free. */
export function structureOf(model: Omit<NagModel, 'weights'>): Structure {
  const { dtype, rbftype, alpha, centers } = model;
  const kernel = kernelOf(rbftype) as KernelName;
  const widths = new Float64Array(centers.rows).fill(1);
  const radial = { space: spaceOf(model), kernel, alpha, manhattan: dtype === 1, centers, widths };
  return { chart: flatChart(centers.columns), polynomial: { shift: [], factor: [], terms: [[]] }, free: 0, radial };
}

/** The weights with the intercept first, as the solver has them. */
export function coefficientsOf({ weights }: NagModel): Matrix {
  const coefficients = zeros(1, weights.length);
  coefficients.data.set(weights.subarray(-1));
  coefficients.data.set(weights.subarray(0, -1), 1);
  return coefficients;
}
