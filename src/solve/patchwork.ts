import type { Cover } from '../centers/cover.ts';
import type { KdTree } from '../centers/kd-tree.ts';
import { NodeMeans } from '../centers/node-means.ts';
import { PatchLayout } from '../centers/patches.ts';
import { type Rows, selectRows } from '../data/dataset.ts';
import { joinRows } from '../data/sample.ts';
import { embed, flatChart } from '../design/chart.ts';
import { momentsOf } from '../design/moments.ts';
import { polynomialOf } from '../design/polynomial.ts';
import { placeIn } from '../design/space.ts';
import { type Job, scoped } from '../engine/job.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { type Matrix, rowRange, stackRows, zeros } from '../support/matrix.ts';
import { scramble } from '../support/random.ts';
import { range } from '../support/vector.ts';
import { leftOutErrors, solveInterpolant } from './interpolant.ts';
import type { RadialStructure } from './kernel-matrix.ts';
import { type Spline, splineStructure } from './spline.ts';

/** About this many points are left out in turn. */
const LEFT_OUT_POINTS = 20_000;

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
  /** The sites in the spline's space, then the middles of any groups of them that a patch takes as one point. */
  places: Matrix;
  patches: (Patch | undefined)[];
}

/** A patch's basis, over places. It is measured from the middle of its cell, which keeps the digits of small cells. */
export function patchStructure(
  { spline, terms, cover }: Pick<Patchwork, 'spline' | 'terms' | 'cover'>,
  cell: number,
  centers: Matrix,
): RadialStructure {
  const { middle, half } = cover.cells[cell];
  const space = { axes: middle.map((shift, coordinate) => ({ coordinate, shift, factor: 1 })) };
  const polynomial = { shift: middle, factor: half.map((side) => side && 1 / side), terms };
  return splineStructure({ ...spline, chart: flatChart(middle.length), space }, polynomial, centers);
}

export async function solvePatchwork(job: Job, spline: Spline, sites: Rows, tree: KdTree) {
  const { rows: count, columns: outputs } = sites.y;
  const placed = { ...sites, x: placeIn(spline.space, embed(spline.chart, sites.x)) };
  const layout = await PatchLayout.build(job, tree);
  const { cover } = layout;
  const { terms } = polynomialOf([], momentsOf(rowRange(placed.x, 0, 1)), spline.degree, true);
  // The faster a kernel grows, the sooner far points drown the near ones in rounding.
  const reach = (KERNELS[spline.kernel].leastDegree ?? 0) > 1 ? 4 : 16;
  // Smoothing weighs all the points that a node stands for, where interpolation can take any one of them.
  const means = spline.smoothing > 0 ? new NodeMeans(tree, placed) : undefined;

  const patches: Patchwork['patches'] = cover.cells.map(() => undefined);
  const residuals = zeros(count, outputs);
  const totals = new Float64Array(count);
  const leftOut: number[] = [];
  for (const cell of patches.keys()) {
    if (cell > 0 && cover.children[cell]) continue;
    const { rows, nodes } = layout.neighborhood(cell, reach, means ? 2 : 1);
    const own = rows.map((row) => tree.order[row]);
    const others = nodes.map(
      (node) => means?.memberFor(node) ?? tree.order[(tree.starts[node] + tree.ends[node]) >> 1],
    );
    const members = Int32Array.from([...own, ...others]);
    const patch = means ? joinRows([selectRows(means.sites, own), means.rowsOf(nodes)]) : selectRows(placed, members);
    const weights = cover.weights(cell, rowRange(patch.x, 0, own.length));
    await scoped(job, async () => {
      const solved = await solveInterpolant(
        job,
        patchStructure({ spline, terms, cover }, cell, patch.x),
        patch,
        spline,
      );
      patches[cell] = { members, coefficients: solved.coefficients };
      for (let i = 0; i < own.length; i++) {
        totals[own[i]] += weights[i];
        for (let k = 0; k < outputs; k++)
          residuals.data[own[i] * outputs + k] += weights[i] * solved.residuals.data[i * outputs + k];
      }
      if ((scramble(cell) >>> 0) / 2 ** 32 > LEFT_OUT_POINTS / count) return;
      const inside = range(own.length).filter((i) => weights[i] > 0.5);
      leftOut.push(...(await leftOutErrors(solved, selectRows(patch, inside))).data);
    });
    job.advance(cell / patches.length);
    await job.pause();
  }
  for (let at = 0; at < residuals.data.length; at++) residuals.data[at] /= totals[Math.floor(at / outputs)];
  const places = means ? stackRows(placed.x, means.places()) : placed.x;
  const patchwork: Patchwork = {
    spline,
    terms,
    cover,
    sites: { ...sites.x, data: sites.x.data.slice() },
    places,
    patches,
  };
  return {
    patchwork,
    residuals,
    leftOut: { data: Float64Array.from(leftOut), rows: leftOut.length / outputs, columns: outputs },
  };
}
