import { extentOf } from '../support/vector.ts';
import { type Grid, stepOf } from './grid-formats.ts';

/** An ESRI ASCII grid. Each node is the middle of a square cell, and the rows run from north to south. */
export function* esriGrid({ axes: [x, y], values }: Grid): Generator<string> {
  const [columns, rows] = [x.values.length, y.values.length];
  const size = stepOf(x);
  const [least] = extentOf(values);
  const header = {
    ncols: columns,
    nrows: rows,
    xllcorner: x.values[0] - size / 2,
    yllcorner: y.values[0] - size / 2,
    cellsize: size,
    // No cell is empty, but readers expect this line, and it must not hide a real value.
    NODATA_value: Math.min(-9999, Math.floor(2 * least)),
  };
  for (const [name, value] of Object.entries(header)) yield `${name} ${value}\n`;
  for (let row = rows - 1; row >= 0; row--) yield `${values.subarray(row * columns, (row + 1) * columns).join(' ')}\n`;
}
