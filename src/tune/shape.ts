import type { Rows } from '../data/dataset.ts';
import { findSites } from '../data/repeats.ts';
import { embed } from '../design/chart.ts';
import { polynomialOf } from '../design/polynomial.ts';
import { dimensionsOf, type Space } from '../design/space.ts';
import { isDefinite, KERNELS, type KernelName } from '../formulas/kernels.ts';
import type { RadialStructure } from '../solve/kernel-matrix.ts';
import type { Penalty } from '../solve/problem.ts';
import { type Matrix, pickRows } from '../support/matrix.ts';
import type { Request } from './request.ts';
import type { Study } from './study.ts';

/** Everything about a radial model but λ. */
export interface Shape {
  space: Space;
  kernel: KernelName;
  width: number;
  /** One for each center, in place of `width`. */
  widths?: Float64Array;
  penalty: Penalty;
  centers: Matrix | 'all';
}

/** Its penalty is definite only beside polynomials of the space, and a model's polynomial is in the unwarped columns. */
export const needsStraightAxes = (kernel: KernelName) => (KERNELS[kernel].leastDegree ?? 0) > 0;

/** Why the kernel penalty cannot be used, if it cannot. */
export function kernelPenaltyObstacle(
  { manhattan, degree, intercept }: Request,
  kernel: KernelName,
  space: Space,
): string | undefined {
  const { leastDegree = -1, mostDimensions } = KERNELS[kernel];
  if (leastDegree >= 0 && (!intercept || (degree ?? leastDegree) < leastDegree)) {
    return `the ${kernel} kernel needs a degree of at least ${leastDegree}, with an intercept`;
  }
  if (needsStraightAxes(kernel) && space.axes.some(({ warp }) => warp)) {
    return `the ${kernel} kernel is not definite on warped columns`;
  }
  if (isDefinite(kernel, manhattan, dimensionsOf(space))) return undefined;
  return `the ${kernel} kernel is not definite ${manhattan ? 'under the Manhattan distance' : `above ${mostDimensions} dimensions`}`;
}

export function degreeOf({ degree }: Request, { kernel, penalty }: Shape): number {
  return degree ?? (penalty === 'kernel' ? Math.max(0, KERNELS[kernel].leastDegree ?? 0) : 0);
}

/** The centers for a fit on `rows`. Under the kernel penalty a repeated center changes nothing, so it is taken once. */
export function centersOf({ chart }: Study, { centers, penalty }: Shape, rows: Rows | undefined): Matrix {
  if (centers !== 'all') return centers;
  const { x } = rows as Rows;
  return penalty === 'kernel' ? pickRows(x, findSites(embed(chart, x)).firsts) : { ...x, data: x.data.slice() };
}

/** `rows` are needed only where every row is a center. */
export function structureOf(study: Study, request: Request, shape: Shape, rows?: Rows): RadialStructure {
  const { chart, columns, survey } = study;
  const { space, kernel, width } = shape;
  const centers = centersOf(study, shape, rows);
  const widths = shape.widths ?? new Float64Array(centers.rows).fill(width);
  const polynomial = polynomialOf(columns, survey.x, degreeOf(request, shape), request.intercept);
  const radial = { space, kernel, alpha: request.alpha, manhattan: request.manhattan, centers, widths };
  return { chart, polynomial, free: polynomial.terms.length, radial };
}
