import type { Chart } from '../design/chart.ts';
import type { Moments } from '../design/moments.ts';
import type { Polynomial } from '../design/polynomial.ts';
import type { Space } from '../design/space.ts';
import type { KernelName } from '../formulas/kernels.ts';
import type { Matrix } from '../support/matrix.ts';
import type { RadialStructure } from './kernel-matrix.ts';

/** Every choice about an interpolant but its points. */
export interface Spline {
  chart: Chart;
  space: Space;
  kernel: KernelName;
  alpha: number;
  manhattan: boolean;
  width: number;
  degree: number;
  smoothing: number;
}

export function splineStructure(
  { chart, space, kernel, alpha, manhattan, width }: Omit<Spline, 'degree' | 'smoothing'>,
  polynomial: Polynomial,
  centers: Matrix,
): RadialStructure {
  const widths = new Float64Array(centers.rows).fill(width);
  return {
    chart,
    polynomial,
    free: polynomial.terms.length,
    radial: { space, kernel, alpha, manhattan, centers, widths },
  };
}

/** The largest residual as a share of its output's range. What rounding the values would explain does not count. */
export function relativeMiss({ data, columns }: Matrix, { low, high }: Moments): number {
  let most = 0;
  for (let k = 0; k < columns; k++) {
    const size = high[k] - low[k] + 1e-6 * Math.abs(high[k]) || 1;
    for (let at = k; at < data.length; at += columns) most = Math.max(most, Math.abs(data[at]) / size);
  }
  return most;
}
