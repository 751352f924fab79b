import { nearestOf } from '../centers/kmeans.ts';
import { placedBasis, type Radial, type Structure } from '../design/basis.ts';
import { embed } from '../design/chart.ts';
import { momentsOf } from '../design/moments.ts';
import { placeIn } from '../design/space.ts';
import type { Engine } from '../engine/engine.ts';
import { KERNELS } from '../formulas/kernels.ts';
import type { RadialStructure } from '../solve/kernel-matrix.ts';
import { type Matrix, pickRows } from '../support/matrix.ts';
import { clamp, largest, range, sum } from '../support/vector.ts';

/** Where the data lies, as distances from the centers after scaling. It lets intervals widen where the basis dies out. */
export interface Reach {
  /** The centers that no training row is near. */
  empty: number[];
  /** A point within this distance of any other center is inside the data. */
  radius: number;
  /** The further distance over which the model's knowledge fades. */
  fade: number;
  /** An interpolant's variance falls to 0 within this distance of a center. */
  pinned?: number;
}

/** With this many rows a center, they show the data's extent, and a center that none is near lies outside it. */
const AMPLE_ROWS = 8;
const SPACING_PROBES = 128;

/** At most `count` indices below `total`, evenly spread. */
export function evenIndices(total: number, count: number): number[] {
  return range(Math.min(total, count)).map((i) => Math.floor((i * total) / Math.min(total, count)));
}

function without(centers: Matrix, indices: number[]): Matrix {
  if (indices.length === 0) return centers;
  const dropped = new Set(indices);
  return pickRows(
    centers,
    range(centers.rows).filter((j) => !dropped.has(j)),
  );
}

/** The greatest of the distances, unless that is an outlier's. */
const usualMost = (squares: Float64Array) =>
  Math.sqrt(Math.min(largest(squares), (16 * sum(squares)) / squares.length));

/** The squared distances from some centers to the nearest of the rest. */
function spacings(engine: Engine, centers: Matrix): Float64Array {
  if (centers.rows < 2) return new Float64Array(1);
  const probes = evenIndices(centers.rows, Math.min(SPACING_PROBES, Math.ceil(centers.rows / 3)));
  return nearestOf(engine, pickRows(centers, probes), without(centers, probes)).squared;
}

/** `x` is a fair sample of the training rows. */
export function measureReach(
  engine: Engine,
  { chart, radial }: RadialStructure,
  x: Matrix,
  interpolates: boolean,
): Reach {
  const { centers, widths } = placedBasis(chart, radial);
  const places = placeIn(radial.space, embed(chart, x));
  const { index, squared } = nearestOf(engine, places, centers);
  const ample = x.rows >= AMPLE_ROWS * centers.rows;
  const gaps = ample && !interpolates ? new Float64Array(1) : spacings(engine, centers).sort();
  const inhabited = new Uint8Array(centers.rows);
  for (let i = 0; i < x.rows; i++) inhabited[index[i]] = 1;

  const radius = Math.max(usualMost(squared), usualMost(gaps));
  const spread = Math.sqrt(sum(momentsOf(places).squares) / x.rows);
  const width = KERNELS[radial.kernel].scaleFree ? spread : sum(widths) / widths.length;
  return {
    empty: ample ? range(centers.rows).filter((j) => !inhabited[j]) : [],
    radius,
    fade: clamp(width, radius / 2, spread) || 1,
    ...(interpolates && { pinned: Math.sqrt(gaps[gaps.length >> 3]) / 8 }),
  };
}

/** For each row, how remote it is from the data and how free from an interpolant's points, each from 0 to 1. */
export function remoteness(engine: Engine, structure: Structure, reach: Reach, x: Matrix) {
  const { chart } = structure;
  const radial = structure.radial as Radial;
  const { empty, radius, fade, pinned } = reach;
  const centers = without(placedBasis(chart, radial).centers, empty);
  const { squared } = nearestOf(engine, placeIn(radial.space, embed(chart, x)), centers);
  return {
    remote: squared.map((square) => -Math.expm1(-((Math.max(0, Math.sqrt(square) - radius) / fade) ** 2))),
    slack: squared.map((square) => (pinned ? -Math.expm1(-square / pinned ** 2) : 1)),
  };
}
