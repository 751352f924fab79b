import type { Dataset, Rows } from '../data/dataset.ts';
import type { Structure } from '../design/basis.ts';
import type { Response } from '../formulas/response.ts';
import type { Matrix } from '../support/matrix.ts';

/** Up to this many rows, a fit's statistics and leave-one-out figures are exact, so nothing is sampled for them. */
export const EXACT_ROWS = 20_000;

/** Below this many operations, the careful route costs too little to avoid. */
export const CHEAP_FLOPS = 2e7;

export type Penalty = 'ridge' | 'kernel';

/** Minimize Σ weight · deviance + λ · penalty. */
export interface Problem {
  data: Dataset;
  /** The first rows of a fair sample of the data. */
  sample(count: number): Promise<Rows>;
  structure: Structure;
  response: Response;
  penalty: Penalty;
  /** The best constant predictor of each output, to start from. */
  intercepts: Float64Array;
  /** Coefficients near the solution, to start from instead. Under the ridge penalty only. */
  start?: Float64Array;
  /** Singular values below this share of the largest count as zero. */
  tol?: number;
  /** Converge only as far as comparing candidates needs. */
  rough?: boolean;
}

export type Method = 'cholesky' | 'qr' | 'svd' | 'conjugate-gradient' | 'dual';

/** Linear predictors of training rows, each from a fit without that row. NaN where no other row tells anything. */
export interface LeftOut extends Matrix {
  /** Their variances per unit of dispersion; for a multinomial, its logits'. The dual form's are λ times that. */
  variances: Float64Array;
}

/** A fit at one λ. Its functions work until the solver's next fit. */
export interface Solution {
  /** One row an output, in the order of the structure's features. */
  coefficients: Matrix;
  deviance: number;
  converged: boolean;
  /** The objective keeps falling as some coefficients grow without bound, so no solution exists. */
  unbounded?: boolean;
  method: Method;
  rank?: number;
  /** Summed over the outputs only where each has its own weights. */
  effectiveDof(): Promise<number>;
  /** Exact for least squares, and one Newton step otherwise. */
  leftOut(rows: Rows): Promise<LeftOut>;
  /**
   * Matrices B with BᵀB = the coefficients' covariance per unit of dispersion: one for each output, or one for all
   * under least squares, or for a multinomial one that spans the coefficients of all labels. It is absent where the
   * curvature is only approximate, and in the dual form.
   */
  covarianceRoots?(): Promise<Matrix[]>;
}

/** Holds engine memory until the caller's scope ends. Later fits reuse the work of earlier ones. */
export interface Solver {
  fit(lambda: number): Promise<Solution>;
}
