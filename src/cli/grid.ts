import type { TableSource } from '../data/table.ts';
import { badOption, counted, show, showList } from '../data/wording.ts';
import type { JobOptions } from '../engine/start.ts';
import { Model } from '../model/model.ts';
import { zeros } from '../support/matrix.ts';
import type { Axis, Grid } from './grid-formats.ts';
import { outputNames } from './predictions.ts';
import type { ShowProgress } from './progress.ts';

const SLAB_NODES = 65_536;

export interface GridFlags {
  /** The number of nodes along each axis. */
  counts: number[];
  /** The least and greatest value on each axis in turn. The default is the extent of the data. */
  bounds?: number[];
}

/** The model's values at evenly spaced nodes. */
export async function predictGrid(
  model: Model,
  table: TableSource,
  flags: GridFlags,
  options: JobOptions,
  showProgress: ShowProgress,
): Promise<Grid> {
  const axes = await gridAxes(model, table, flags);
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
  return { axes, outputs: outputNames(model), values };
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
