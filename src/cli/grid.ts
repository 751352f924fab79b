import type { TableSource } from '../data/table.ts';
import { badOption, counted, show, showList } from '../data/wording.ts';
import type { JobOptions } from '../engine/start.ts';
import { Model } from '../model/model.ts';
import { zeros } from '../support/matrix.ts';
import { clamp, extentOf } from '../support/vector.ts';
import { type Axis, type Grid, type GridFormat, stepOf } from './grid-formats.ts';
import { outputNames } from './predictions.ts';
import type { ShowProgress } from './progress.ts';

const SLAB_NODES = 65_536;

export interface GridFlags {
  /** The number of nodes along each axis. */
  counts: number[];
  /** The least and greatest value on each axis in turn. The default is the extent of the data. */
  bounds?: number[];
  format: GridFormat;
}

/** The model's values at evenly spaced nodes. */
export async function predictGrid(
  model: Model,
  table: TableSource,
  flags: GridFlags,
  options: JobOptions,
  showProgress: ShowProgress,
): Promise<Grid> {
  const { isMap, squareCells } = flags.format;
  if (isMap && (flags.counts.length !== 2 || model.outputs > 1)) {
    throw badOption(
      'A map shows one target over two coordinates. For any other grid, give -o a name that ends in .csv.',
    );
  }
  const asked = await gridAxes(model, table, flags);
  const axes = squareCells ? withSquareCells(asked) : asked;
  const nodes = axes.reduce((product, { values }) => product * values.length, 1);
  const values = new Float64Array(nodes * model.outputs);
  for (let start = 0; start < nodes; start += SLAB_NODES) {
    const points = zeros(Math.min(SLAB_NODES, nodes - start), axes.length);
    for (let i = 0; i < points.rows; i++) {
      for (let j = 0, rest = start + i; j < axes.length; j++) {
        points.data[i * axes.length + j] = axes[j].values[rest % axes[j].values.length];
        rest = Math.floor(rest / axes[j].values.length);
      }
    }
    values.set(await model.predictAsync(points, options), start * model.outputs);
    showProgress('filling the grid', (start + points.rows) / nodes);
  }
  return { axes, targets: model.targets, outputs: outputNames(model), values };
}

async function gridAxes(model: Model, table: TableSource, { counts, bounds }: GridFlags): Promise<Axis[]> {
  const { features, rules } = Model.partsOf(model).encoding;
  const advice = 'Name the coordinates with --features.';
  const category = features.find((_, j) => rules?.[j].type === 'text' || rules?.[j].type === 'boolean');
  if (category) throw badOption(`A grid cannot run along ${show(category)}, which holds labels. ${advice}`);
  const surface = `the surface has ${counted(features.length, 'coordinate')}: ${showList(features)}`;
  if (counts.length !== features.length)
    throw badOption(`--grid has ${counted(counts.length, 'size')}, but ${surface}. ${advice}`);
  if (bounds && bounds.length !== 2 * features.length) {
    throw badOption(`--bounds needs a least and a greatest value for each coordinate, and ${surface}.`);
  }
  const limits = bounds ?? (await extent(table, features));
  return features.map((name, j) => {
    const [low, high, last] = [limits[2 * j], limits[2 * j + 1], counts[j] - 1];
    if (!(low < high))
      throw badOption(`The grid has no extent along ${show(name)}. Give --bounds with the least value first.`);
    const values = Float64Array.from({ length: last + 1 }, (_, i) =>
      i === last ? high : low + ((high - low) * i) / last,
    );
    return { name, values, dates: rules?.[j].type === 'date' };
  });
}

/** Spaces all nodes like the widest apart. They stay within the bounds, and their cells still cover those. */
function withSquareCells(axes: Axis[]): Axis[] {
  const step = Math.max(...axes.map(stepOf));
  return axes.map((axis) => {
    // The allowance keeps rounding from costing a row.
    const count = Math.floor(((axis.values.length - 1) * stepOf(axis)) / step + 1e-6) + 1;
    if (count === axis.values.length) return axis;
    if (count < 2) {
      const problem = `This format has square cells, and the grid is less than one cell wide along ${show(axis.name)}.`;
      throw badOption(`${problem} Give both coordinates the same unit, ask for more nodes, or save it as .csv.`);
    }
    const [low, high] = extentOf(axis.values);
    const first = (low + high - (count - 1) * step) / 2;
    return { ...axis, values: Float64Array.from({ length: count }, (_, i) => clamp(first + i * step, low, high)) };
  });
}

async function extent(table: TableSource, columns: readonly string[]): Promise<number[]> {
  const limits = columns.flatMap(() => [Infinity, -Infinity]);
  for await (const block of table.blocks({ columns })) {
    for (const [j, column] of block.columns.entries()) {
      for (const value of column.type === 'text' ? [] : column.values) {
        if (value < limits[2 * j]) limits[2 * j] = value;
        if (value > limits[2 * j + 1]) limits[2 * j + 1] = value;
      }
    }
  }
  return limits;
}
