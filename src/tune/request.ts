import type { Rows } from '../data/dataset.ts';
import type { Space } from '../design/space.ts';
import type { KernelName } from '../formulas/kernels.ts';
import type { Penalty } from '../solve/problem.ts';
import type { Matrix } from '../support/matrix.ts';

export type CenterMethod = 'kmeans' | 'random' | 'greedy';

/** What the caller fixed about a radial model. The search chooses the rest. */
export interface Request {
  kernel?: KernelName;
  alpha: number;
  manhattan: boolean;
  smooth: boolean;
  scale: 'learned' | 'standard' | 'mahalanobis' | 'none' | readonly number[] | Space;
  centers: Matrix | 'all' | { method: CenterMethod; count?: number };
  refine?: boolean;
  /** One for each center. */
  ownWidths?: Float64Array;
  /** Candidates. */
  widths?: readonly number[];
  lambdas?: readonly number[];
  penalty?: Penalty;
  degree?: number;
  intercept: boolean;
  tol?: number;
  validation?: Rows | number;
  effort: Effort;
}

/** How much a fit may spend. It is counted in rows and operations, never in time, so a seed fixes the model. */
export interface Effort {
  /** The rows that the search looks at. */
  searchRows: number;
  /** The rows from which the metric is learned, and the most in one block of its likelihood. */
  metricRows: number;
  metricBlock: number;
  /** The evaluations of the likelihood in each stage of that. */
  metricSteps: number;
  /** How many times thresholds are looked for, at most. */
  stepRounds: number;
  /** Floating-point operations for comparing candidates, and for the final fit. */
  searchFlops: number;
  fitFlops: number;
}

export const EFFORTS = {
  fast: {
    searchRows: 6000,
    metricRows: 1400,
    metricBlock: 280,
    metricSteps: 12,
    stepRounds: 0,
    searchFlops: 6e9,
    fitFlops: 1.6e10,
  },
  balanced: {
    searchRows: 20_000,
    metricRows: 5600,
    metricBlock: 400,
    metricSteps: 26,
    stepRounds: 3,
    searchFlops: 8e10,
    fitFlops: 3.5e11,
  },
  best: {
    searchRows: 50_000,
    metricRows: 16_000,
    metricBlock: 1024,
    metricSteps: 50,
    stepRounds: 8,
    searchFlops: 1e12,
    fitFlops: 4e12,
  },
} satisfies Record<string, Effort>;

export type EffortName = keyof typeof EFFORTS;

export const methodOf = ({ centers }: Request): CenterMethod =>
  typeof centers === 'object' && 'method' in centers ? centers.method : 'kmeans';
