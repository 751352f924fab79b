import { type Matrix, zeros } from '../support/matrix.ts';
import { type Warp, warpFunction } from './warp.ts';

/** One direction in which distance is measured: (warp(coordinate) − shift) · factor. */
export interface Axis {
  coordinate: number;
  warp?: Warp;
  shift: number;
  factor: number;
}

/** Where distances are measured. A coordinate with no axis does not count. */
export interface Space {
  axes: Axis[];
  /** Each row combines the axes into one dimension. Without it, each axis is a dimension. */
  mixing?: number[][];
}

export const dimensionsOf = ({ axes, mixing }: Space) => (mixing ?? axes).length;

/** Each point's place in the space, from its coordinates. Equal points get exactly equal places. */
export function placeIn({ axes, mixing }: Space, { data, rows, columns }: Matrix): Matrix {
  const count = axes.length;
  const places = zeros(rows, count);
  const out = places.data;
  for (let a = 0; a < count; a++) {
    const { coordinate, warp, shift, factor } = axes[a];
    if (warp) {
      const { value } = warpFunction(warp);
      for (let i = 0; i < rows; i++) out[i * count + a] = (value(data[i * columns + coordinate]) - shift) * factor;
    } else {
      for (let i = 0; i < rows; i++) out[i * count + a] = (data[i * columns + coordinate] - shift) * factor;
    }
  }
  if (!mixing) return places;
  const mixed = zeros(rows, mixing.length);
  for (const [k, shares] of mixing.entries()) {
    for (let i = 0; i < rows; i++) {
      let total = 0;
      for (let a = 0; a < count; a++) total += shares[a] * out[i * count + a];
      mixed.data[i * mixing.length + k] = total;
    }
  }
  return mixed;
}

/** Turns slopes in the space into slopes along the coordinates. Each point may have several rows of slopes. */
export function slopesInCoordinates({ axes, mixing }: Space, points: Matrix, slopes: Matrix): Matrix {
  const result = zeros(slopes.rows, points.columns);
  const perPoint = slopes.rows / points.rows;
  for (const [a, { coordinate, warp, factor }] of axes.entries()) {
    const slopeOf = warp && warpFunction(warp).slope;
    for (let i = 0, at = 0; i < slopes.rows; i++, at += slopes.columns) {
      let along = mixing ? 0 : slopes.data[at + a];
      if (mixing) for (let k = 0; k < mixing.length; k++) along += mixing[k][a] * slopes.data[at + k];
      const stretch = slopeOf ? slopeOf(points.data[Math.floor(i / perPoint) * points.columns + coordinate]) : 1;
      result.data[i * points.columns + coordinate] += along * factor * stretch;
    }
  }
  return result;
}
