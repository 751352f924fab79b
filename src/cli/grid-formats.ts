import { extname } from 'node:path';
import { badOption } from '../data/wording.ts';
import { csvHeader, csvRows, splitColumns } from './csv.ts';

import type { Content } from './output.ts';

export interface Axis {
  name: string;
  /** Evenly spaced and rising. */
  values: Float64Array;
  /** Whether the values are milliseconds since 1970. */
  dates: boolean;
}

export const stepOf = ({ values }: Axis) => (values[values.length - 1] - values[0]) / (values.length - 1);

export interface Grid {
  axes: Axis[];
  targets: string[];
  /** The names of the targets' columns in a table of predictions. */
  outputs: string[];
  /** Nodes × outputs. The first axis varies fastest. */
  values: Float64Array;
}

export interface GridFormat {
  /** It holds one target over two coordinates. */
  isMap?: boolean;
  /** Its nodes must be equally far apart along both. */
  squareCells?: boolean;
  /** Where that is fewer than a grid may have. */
  mostNodes?: number;
  write(grid: Grid): Content | Promise<Content>;
}

const CSV_ROWS = 16_384;

/** A row for each node: its coordinates, then its values. */
function* csv({ axes, outputs, values }: Grid): Generator<string> {
  yield csvHeader([...axes.map(({ name }) => name), ...outputs]);
  for (let start = 0; start * outputs.length < values.length; start += CSV_ROWS) {
    const slab = values.subarray(start * outputs.length, (start + CSV_ROWS) * outputs.length);
    const columns = splitColumns(slab, outputs.length);
    let stride = 1;
    const coordinates = axes.map((axis) => {
      const along = columns[0].map((_, i) => axis.values[Math.floor((start + i) / stride) % axis.values.length]);
      stride *= axis.values.length;
      return axis.dates ? Array.from(along, (time) => new Date(time).toISOString()) : along;
    });
    yield csvRows([...coordinates, ...columns]);
  }
}

/** By the extension of the output's name. Each map's writer is loaded only when it is asked for. */
const FORMATS: Record<string, GridFormat> = {
  '.csv': { write: csv },
  '.asc': { isMap: true, squareCells: true, write: async (grid) => (await import('./grid-esri.ts')).esriGrid(grid) },
  '.png': { isMap: true, write: async (grid) => [(await import('./grid-png.ts')).pngGrid(grid)] },
  '.svg': { isMap: true, mostNodes: 1_000_000, write: async (grid) => [(await import('./grid-svg.ts')).svgGrid(grid)] },
};

export function gridFormat(path: string | undefined): GridFormat {
  const format = FORMATS[extname(path ?? '').toLowerCase() || '.csv'];
  if (format) return format;
  throw badOption(`A grid cannot be saved as ${path}. Give -o a name that ends in ${Object.keys(FORMATS).join(', ')}.`);
}
