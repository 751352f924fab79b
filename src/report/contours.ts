import * as Plot from '@observablehq/plot';
import { clamp } from '../support/vector.ts';
import { tick } from './markup.ts';

/** Values at the middles of equal cells, row by row from the lowest y. The bounds are the outer edges. */
export interface Cells {
  width: number;
  height: number;
  x1: number;
  x2: number;
  y1: number;
  y2: number;
}

const LEVELS = 14;
const FLAT = 1e-11;

/** Filled contours and their colors. Stepped colors need no canvas, which Plot's smooth ones do. */
export function filledContours(
  values: Float64Array,
  cells: Cells,
  [low, high]: readonly number[],
  label: string,
  scheme: Plot.ColorScheme = 'viridis',
) {
  // A flat surface gets one color, not a map of its rounding errors.
  const size = Math.abs(high) || 1;
  const domain = high - low > FLAT * size ? [low, high] : [low - 0.1 * size, high + 0.1 * size];
  const levels = [...(Plot.scale({ color: { type: 'quantize', domain, n: LEVELS } }).domain as number[])];
  const every = Math.ceil((levels.length * Math.max(...levels.map((level) => tick(level).length + 2))) / 50);
  const tickFormat = (level: number) => (levels.indexOf(level) % every === 0 ? tick(level) : '');
  const color = {
    type: 'threshold' as const,
    domain: levels,
    scheme,
    label,
    tickFormat,
    legend: true,
    width: 340,
  };
  const thresholds = [-Number.MAX_VALUE, ...levels];
  const mark = Plot.contour(values, {
    ...cells,
    thresholds,
    fill: Plot.identity,
    stroke: 'white',
    strokeOpacity: 0.25,
    strokeWidth: 0.5,
  });
  return { color, mark };
}

const MARGINS = { marginLeft: 56, marginRight: 14, marginTop: 26, marginBottom: 38 };

/** A map keeps its shape, unless that would make it a sliver. */
export function frameFor({ x1, x2, y1, y2 }: Cells, isMap: boolean, width: number) {
  const ratio = (y2 - y1) / (x2 - x1);
  const shape = isMap && ratio > 0.25 && ratio < 4 ? ratio : 0.7;
  const inner = (width - MARGINS.marginLeft - MARGINS.marginRight) / clamp(shape, 1, 4);
  return {
    ...MARGINS,
    width: Math.round(inner) + MARGINS.marginLeft + MARGINS.marginRight,
    height: Math.round(inner * shape) + MARGINS.marginTop + MARGINS.marginBottom,
  };
}
