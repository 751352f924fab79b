import { Blend } from '../centers/blend.ts';
import type { Box, Cover } from '../centers/cover.ts';
import type { KdTree } from '../centers/kd-tree.ts';
import { withNodeMeans } from '../centers/node-means.ts';
import { PatchLayout } from '../centers/patches.ts';
import { type Rows, selectRows } from '../data/dataset.ts';
import { flatChart } from '../design/chart.ts';
import { momentsOf } from '../design/moments.ts';
import { type Polynomial, polynomialOf } from '../design/polynomial.ts';
import { type Job, scoped } from '../engine/job.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { onHost } from '../linalg/reduction.ts';
import { type Matrix, pickRows, rowRange } from '../support/matrix.ts';
import { scramble } from '../support/random.ts';
import { positionsIn, range } from '../support/vector.ts';
import { isDefiniteSystem, leftOutErrors, solveInterpolant } from './interpolant.ts';
import type { RadialStructure } from './kernel-matrix.ts';
import { solveQuickly } from './quick-patches.ts';
import { type Spline, splineStructure } from './spline.ts';

/** About this many points are left out in turn. */
const LEFT_OUT_POINTS = 3000;
const BATCH_PATCHES = 128;

export interface Patch {
  /** The rows of the patchwork's places that are its centers. */
  members: Int32Array;
  coefficients: Matrix;
}

/** Small interpolants, one for each leaf of a cover and one for its root, which the cover's weights blend. */
export interface Patchwork {
  spline: Omit<Spline, 'degree' | 'smoothing'>;
  /** The monomials of each patch. */
  terms: number[][];
  cover: Cover;
  /** In the units of x. */
  sites: Matrix;
  /** The sites in the spline's space, then, under smoothing, the middles of groups that a patch may take as one point. */
  places: Matrix;
  patches: (Patch | undefined)[];
}

const cellPolynomial = ({ middle, half }: Box, terms: number[][]): Polynomial => ({
  shift: middle,
  factor: half.map((side) => side && 1 / side),
  terms,
});

/** A patch's basis, over places. It is measured from the middle of its cell, which keeps the digits of small cells. */
export function patchStructure({ spline, terms, cover }: Patchwork, cell: number, centers: Matrix): RadialStructure {
  const box = cover.cells[cell];
  const space = { axes: box.middle.map((shift, coordinate) => ({ coordinate, shift, factor: 1 })) };
  const { kernel, alpha, manhattan, width } = spline;
  return splineStructure(
    { chart: flatChart(centers.columns), space, kernel, alpha, manhattan, width },
    cellPolynomial(box, terms),
    centers,
  );
}

export async function solvePatchwork(job: Job, spline: Spline, sites: Rows, tree: KdTree) {
  const { rows: count, columns: outputs } = sites.y;
  // In the tree's order, each patch's points lie close together in memory.
  const ordered = selectRows(sites, tree.order);
  const placed = { ...ordered, x: tree.points };
  // Smoothing weighs all the points that a node stands for, where interpolation can take any one of them.
  const pool = spline.smoothing > 0 ? withNodeMeans(tree, placed) : placed;
  const layout = await PatchLayout.build(job, tree, {
    // The faster a kernel grows, the sooner far points drown the near ones in rounding.
    reach: (KERNELS[spline.kernel].leastDegree ?? 0) > 1 ? 4 : 16,
    averaged: pool !== placed,
  });
  const { cover } = layout;
  const { terms } = polynomialOf([], momentsOf(rowRange(placed.x, 0, 1)), spline.degree, true);
  const patches: Patchwork['patches'] = cover.cells.map(() => undefined);
  const patchwork: Patchwork = {
    spline,
    terms,
    cover,
    sites: ordered.x,
    places: pool.x,
    patches,
  };

  const local = onHost(job);
  const leftOut: number[] = [];
  const solveCarefully = (cell: number, members: Int32Array, tested: boolean) =>
    scoped(local, async () => {
      const rows = selectRows(pool, members);
      const solved = await solveInterpolant(local, patchStructure(patchwork, cell, rows.x), rows, spline);
      if (tested) {
        const weights = cover.weights(cell, pool.x, members);
        const own = range(members.length).filter((i) => weights[i] > 0.5 && members[i] < count);
        for (const error of (await leftOutErrors(solved, selectRows(rows, own))).data) leftOut.push(error);
      }
      await job.pause();
      return solved;
    });

  const residuals = new Blend(pool.x.rows, outputs);
  const cells = cover.weighted();
  const isQuick = !spline.manhattan && isDefiniteSystem(spline);
  for (let first = 0; first < cells.length; first += BATCH_PATCHES) {
    const problems = cells.slice(first, first + BATCH_PATCHES).map((cell) => ({
      cell,
      members: layout.members(cell),
      polynomial: cellPolynomial(cover.cells[cell], terms),
    }));
    const quick = isQuick ? solveQuickly(job.host, spline, pool, problems) : [];
    for (const [index, { cell, members }] of problems.entries()) {
      const tested = (scramble(cell) >>> 0) / 2 ** 32 < LEFT_OUT_POINTS / count;
      const solved = (!tested && quick[index]) || (await solveCarefully(cell, members, tested));
      patches[cell] = { members, coefficients: solved.coefficients };
      residuals.add(members, cover.weights(cell, pool.x, members), solved.residuals.data);
    }
    job.advance(first / cells.length);
    await job.pause();
  }
  return {
    patchwork,
    residuals: pickRows(residuals.finish(), positionsIn(tree.order)),
    leftOut: { data: Float64Array.from(leftOut), rows: leftOut.length / outputs, columns: outputs },
  };
}
