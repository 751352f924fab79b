import type { FamilyName } from '../formulas/families.ts';
import type { KernelName } from '../formulas/kernels.ts';
import type { LinkName } from '../formulas/links.ts';
import type { Method, Penalty } from '../solve/problem.ts';
import type { Trial } from '../tune/tuner.ts';
import type { InterpolateOptions } from './interpolate-options.ts';
import type { FitOptions } from './options.ts';

export interface ExpectedError {
  metric: 'rmse' | 'logLoss' | 'meanDeviance';
  /** On new data, with an allowance for the tuning. */
  model: number;
  /** The same for the best constant, and for a linear model. */
  constant: number;
  linear?: number;
}

/** What was fitted and how well. A figure that has no meaning for the model is absent. */
export interface Summary {
  rows: number;
  family: FamilyName;
  link: LinkName;
  basis: 'rbf' | 'linear' | 'polynomial' | 'functions';
  kernel?: KernelName;
  width?: number;
  /** How many there are. */
  centers?: number;
  lambda: number;
  penalty?: Penalty;
  power?: number;
  theta?: number;
  /** How it was solved. */
  method: Method | 'dense' | 'local';
  /** Present for `interpolate`: the rows averaged as repeats, the close points merged, and the worst miss. */
  interpolation?: { smoothing: number; repeats: number; merged: number; largestResidual: number };
  rank?: number;
  effectiveDof?: number;
  deviance: number;
  nullDeviance: number;
  dispersion?: number;
  aic?: number;
  looRmse?: number;
  /** Whether the leave-one-out figures come from every row or from a seeded sample. */
  errorMethod?: 'exact' | 'sample';
  /** In the order of the coefficients, for unpenalized fits. */
  standardErrors?: number[];
  pValues?: number[];
  expectedError?: ExpectedError;
  /** Each column's share of what the predictions vary by, largest first. */
  importance?: { name: string; share: number }[];
  converged: boolean;
  warnings: string[];
  /** Passed back with the same data, these give the same model. */
  options: FitOptions & InterpolateOptions;
  /** The candidates that were tried. `error` is the held-out mean deviance. */
  search: Trial[];
}
