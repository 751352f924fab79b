import { isList } from '../data/matrix-input.ts';
import { KERNEL_NAMES, KERNELS } from '../formulas/kernels.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { range } from '../support/vector.ts';

/** The records to use, out of a row-major block of `dblk` × `nvar` values. */
export interface Records {
  rec1: number;
  nvar: number;
  nrec: number;
  dblk: number;
  data: ArrayLike<number>;
}

/** The inputs of `nagdmc_rbf`, with `null` for a null pointer. */
export interface RbfArguments extends Records {
  nxvar: number;
  xvar?: ArrayLike<number> | null;
  yvar: number;
  nrbf: number;
  cen: ArrayLike<number>;
  dtype: number;
  mtype: number;
  m?: ArrayLike<number> | null;
  rbftype: number;
  alpha?: number;
  tol?: number;
  lambda: number;
  /** `null` leaves the model out of the result. */
  model?: unknown;
}

export const within = (value: unknown, low: number, high = Infinity) =>
  Number.isInteger(value) && (value as number) >= low && (value as number) <= high;

export function holds(list: unknown, count: number, test: (value: number) => boolean = Number.isFinite): boolean {
  if (!isList(list) || list.length < count) return false;
  for (let i = 0; i < count; i++) if (!test(list[i] as number)) return false;
  return true;
}

export const kernelOf = (rbftype: unknown) =>
  KERNEL_NAMES.find((name) => within(rbftype, 0) && KERNELS[name].nagCode === rbftype);

/** The position, from 1, of the first check that fails, and 0 if none does. */
export const firstFailure = (checks: (() => boolean)[]) => checks.findIndex((check) => !check()) + 1;

/** Parameters 1 to 5, but for the values in `data`. */
export function recordChecks({ rec1, nvar, nrec, dblk, data }: Records, least: number): (() => boolean)[] {
  return [
    () => within(rec1, 0),
    () => within(nvar, least),
    () => within(nrec, least),
    () => within(dblk, rec1 + nrec),
    () => isList(data) && data.length >= dblk * nvar,
  ];
}

export function independentColumns({ nvar, nxvar, xvar, yvar }: RbfArguments): number[] {
  return nxvar > 0 ? range(nxvar).map((i) => (xvar as ArrayLike<number>)[i]) : range(nvar).filter((j) => j !== yvar);
}

/** The selected records' values in `columns`, or nothing if one is not a finite number. */
export function readColumns({ rec1, nvar, nrec, data }: Records, columns: readonly number[]): Matrix | undefined {
  const values = zeros(nrec, columns.length);
  for (let i = 0, at = 0; i < nrec; i++) {
    for (let j = 0; j < columns.length; j++) {
      const value = data[(rec1 + i) * nvar + columns[j]];
      if (!Number.isFinite(value)) return undefined;
      values.data[at++] = value;
    }
  }
  return values;
}

/** Parameters 1 to 8, which say where the values are. */
export function layoutChecks(args: RbfArguments): (() => boolean)[] {
  const { nvar, nxvar, xvar, yvar } = args;
  return [
    ...recordChecks(args, 2),
    () => within(nxvar, 0, nvar - 1),
    () => (nxvar === 0 ? !xvar : holds(xvar, nxvar, (j) => within(j, 0, nvar - 1))),
    () => within(yvar, 0, nvar - 1) && !independentColumns(args).includes(yvar),
  ];
}

/** Parameters 9 to 17, for `p` independent variables. */
export function modelChecks({ nrbf, cen, dtype, mtype, m, rbftype, alpha, lambda }: RbfArguments, p: number) {
  const positive = (value: number) => Number.isFinite(value) && value > 0;
  const kernel = kernelOf(rbftype);
  return [
    () => within(nrbf, 1),
    () => holds(cen, nrbf * p),
    () => within(dtype, 0, 1),
    () => within(mtype, 0, dtype === 0 ? 3 : 2),
    () => (mtype % 2 === 0 ? holds(m, mtype === 0 ? 1 : p, positive) : !m),
    () => kernel !== undefined,
    () => !(kernel && KERNELS[kernel].usesAlpha) || positive(alpha as number),
    // The routine has no code for `tol`: whatever is not above the machine's accuracy is set to it.
    () => true,
    () => Number.isFinite(lambda) && lambda >= 0,
  ];
}
