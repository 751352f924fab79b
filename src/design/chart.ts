import { RbfitError } from '../support/errors.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { range } from '../support/vector.ts';

/**
 * How columns become coordinates in flat space. Coordinate j stands for column j; the sphere and each periodic column
 * add one more at the end.
 */
export interface Chart {
  columns: number;
  /** The first two columns are longitude and latitude in degrees, and become a unit vector. */
  sphere: boolean;
  /** Each becomes a circle whose circumference is its period. */
  periodic: { column: number; period: number }[];
}

export const flatChart = (columns: number): Chart => ({ columns, sphere: false, periodic: [] });

export const coordinateCount = ({ columns, sphere, periodic }: Chart) => columns + Number(sphere) + periodic.length;

/** The coordinates in sets that stand for one thing and so share one scale. Each starts with its column. */
export function coordinateSets({ columns, sphere, periodic }: Chart): number[][] {
  const sets = range(columns).map((column) => [column]);
  for (const [k, { column }] of periodic.entries()) sets[column].push(columns + Number(sphere) + k);
  if (sphere) sets.splice(0, 2, [0, 1, columns]);
  return sets;
}

/** Whole turns are taken off first, so that the two ends of a period give exactly the same point. */
function angle(value: number, period: number): number {
  const rest = value % period;
  return (2 * Math.PI * (rest < 0 ? rest + period : rest)) / period;
}

function latitudeCosine(degrees: number): number {
  if (Math.abs(degrees) <= 90) return Math.abs(degrees) === 90 ? 0 : Math.cos((degrees * Math.PI) / 180);
  const message = `A latitude of ${degrees} is outside -90 to 90. On the sphere, put longitude first and latitude second, in degrees.`;
  throw new RbfitError('invalid-data', message);
}

/** The coordinates of each row. For a flat chart that is `x` itself. */
export function embed(chart: Chart, x: Matrix): Matrix {
  const { columns, sphere, periodic } = chart;
  const count = coordinateCount(chart);
  if (count === columns) return x;
  const points = zeros(x.rows, count);
  const { data } = points;
  for (let i = 0, at = 0; i < x.rows; i++, at += count) {
    for (let j = 0; j < columns; j++) data[at + j] = x.data[i * columns + j];
    let extra = at + columns;
    if (sphere) {
      const longitude = angle(data[at], 360);
      const radius = latitudeCosine(data[at + 1]);
      data[extra++] = Math.sin((data[at + 1] * Math.PI) / 180);
      data[at] = radius * Math.cos(longitude);
      data[at + 1] = radius * Math.sin(longitude);
    }
    for (const { column, period } of periodic) {
      const turn = angle(data[at + column], period);
      data[at + column] = (period / (2 * Math.PI)) * Math.cos(turn);
      data[extra++] = (period / (2 * Math.PI)) * Math.sin(turn);
    }
  }
  return points;
}

/** The rows whose coordinates lie nearest to `points`. */
export function unembed({ columns, sphere, periodic }: Chart, points: Matrix): Matrix {
  const x = zeros(points.rows, columns);
  const { data } = points;
  for (let i = 0, at = 0; i < x.rows; i++, at += points.columns) {
    const row = x.data.subarray(i * columns, (i + 1) * columns);
    row.set(data.subarray(at, at + columns));
    let extra = at + columns;
    if (sphere) {
      row[0] = (Math.atan2(data[at + 1], data[at]) * 180) / Math.PI;
      row[1] = (Math.atan2(data[extra++], Math.hypot(data[at], data[at + 1])) * 180) / Math.PI;
    }
    for (const { column, period } of periodic) {
      row[column] = ((Math.atan2(data[extra++], data[at + column]) / (2 * Math.PI) + 1) % 1) * period;
    }
  }
  return x;
}

/** Turns slopes along the coordinates into slopes along the columns. Each row of `x` may have several rows of slopes. */
export function slopesInColumns({ columns, sphere, periodic }: Chart, x: Matrix, slopes: Matrix): Matrix {
  if (slopes.columns === columns) return slopes;
  const result = zeros(slopes.rows, columns);
  const from = slopes.data;
  for (let i = 0, at = 0; i < slopes.rows; i++, at += slopes.columns) {
    const row = Math.floor(i / (slopes.rows / x.rows)) * columns;
    for (let j = 0; j < columns; j++) result.data[i * columns + j] = from[at + j];
    let extra = at + columns;
    if (sphere) {
      const [longitude, latitude] = [angle(x.data[row], 360), angle(x.data[row + 1], 360)];
      const eastward = from[at + 1] * Math.cos(longitude) - from[at] * Math.sin(longitude);
      const outward = from[at] * Math.cos(longitude) + from[at + 1] * Math.sin(longitude);
      const northward = from[extra++] * Math.cos(latitude) - outward * Math.sin(latitude);
      result.data[i * columns] = (eastward * Math.cos(latitude) * Math.PI) / 180;
      result.data[i * columns + 1] = (northward * Math.PI) / 180;
    }
    for (const { column, period } of periodic) {
      const turn = angle(x.data[row + column], period);
      result.data[i * columns + column] = from[extra++] * Math.cos(turn) - from[at + column] * Math.sin(turn);
    }
  }
  return result;
}
