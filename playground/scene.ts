import type { Model } from 'rbfit';
import type { Cell, Table } from './table.ts';

const MOST_DOTS = 1500;
const MOST_BUMPS = 60;
const CURVE_STEPS = 400;
export const SURFACE_STEPS = 120;

export interface Axis {
  name: string;
  /** Its numbers are times. */
  date: boolean;
  range: [number, number];
  /** Of the rows that are drawn, and of the centers. */
  values: number[];
  centers: number[];
}

interface Shared {
  target: string;
  /** With labels, `actual` and `predicted` hold positions in this list. */
  labels?: string[];
  actual: number[];
}

export interface Curve extends Shared {
  kind: 'curve';
  x: Axis;
  steps: number[];
  /** One line for numbers, and one for each label's probability. */
  lines: number[][];
  band?: { lower: Float64Array; upper: Float64Array };
  /** Each center's basis function, where there are few enough to tell apart. */
  bumps: number[][];
}

export interface Surface extends Shared {
  kind: 'surface';
  x: Axis;
  y: Axis;
  /** Row by row, from the lowest y. */
  predicted: number[];
  /** The probability of each predicted label. */
  certainty?: number[];
}

export interface Comparison extends Shared {
  kind: 'comparison';
  predicted: number[];
}

/** All that is drawn of a fit. It is worked out in the worker, so that the page never waits for a prediction. */
export type Scene = Curve | Surface | Comparison;

const isAmount = (cell: Cell) => typeof cell === 'number' || cell instanceof Date;
const toNumber = (cell: Cell) => (isAmount(cell) ? Number(cell) : Number.NaN);

export function sceneOf(model: Model, table: Table): Scene {
  const { features, targets } = model;
  const labels = model.labels?.map(String);
  const positions = labels?.map((label) => label.toLowerCase());
  const measure = (cell: Cell) => (positions ? positions.indexOf(String(cell).toLowerCase()) : toNumber(cell));
  const outcomes = table[targets[0]].map(measure);
  const known = [...outcomes.keys()].filter((row) => (labels ? outcomes[row] >= 0 : !Number.isNaN(outcomes[row])));
  const count = Math.min(known.length, MOST_DOTS);
  const rows = Array.from({ length: count }, (_, i) => known[Math.floor((i * known.length) / count)]);
  const drawn = Object.fromEntries(features.map((name) => [name, rows.map((row) => table[name][row])]));
  const shared = { target: targets[0], labels, actual: rows.map((row) => outcomes[row]) };

  const axes = features.length <= 2 && features.every((name) => drawn[name].some(isAmount)) && axesOf(model, drawn);
  if (axes) return axes.length === 1 ? curveOf(model, shared, axes[0]) : surfaceOf(model, shared, axes[0], axes[1]);
  const predicted = labels ? model.classify(drawn).map(measure) : [...model.predict(drawn)];
  return { kind: 'comparison', ...shared, predicted };
}

/** Absent where the model has more numeric columns than the table, as it does for a column with many empty cells. */
function axesOf({ features, centers }: Model, drawn: Table): Axis[] | undefined {
  if (centers.columns !== features.length) return undefined;
  return features.map((name, j) => {
    const values = drawn[name].map(toNumber);
    const present = values.filter(Number.isFinite);
    const [low, high] = [Math.min(...present), Math.max(...present)];
    const margin = 0.03 * (high - low) || 1;
    const date = drawn[name].some((cell) => cell instanceof Date);
    return {
      name,
      date,
      range: [low - margin, high + margin],
      values,
      centers: columnsOf(centers.data, features.length)[j],
    };
  });
}

function columnsOf(data: Float64Array, count: number): number[][] {
  return Array.from({ length: count }, (_, j) =>
    Array.from({ length: data.length / count }, (_, i) => data[i * count + j]),
  );
}

const stepsAlong = ({ range: [low, high] }: Axis, count: number) =>
  Array.from({ length: count }, (_, i) => low + ((i + 0.5) / count) * (high - low));

/** The prediction, or else each label's probability. */
function outputsOf(model: Model, grid: Table): number[][] {
  const outputs = columnsOf(model.predict(grid), model.outputs);
  const { labels, positive } = model;
  if (!labels || positive === undefined) return outputs;
  return labels.map((label) => outputs[0].map((share) => (label === positive ? share : 1 - share)));
}

function curveOf(model: Model, shared: Shared, x: Axis): Curve {
  const steps = stepsAlong(x, CURVE_STEPS);
  const grid = { [x.name]: steps };
  return {
    kind: 'curve',
    ...shared,
    x,
    steps,
    lines: outputsOf(model, grid),
    band: shared.labels ? undefined : model.interval(grid),
    bumps: x.centers.length <= MOST_BUMPS ? columnsOf(model.transform(grid), x.centers.length) : [],
  };
}

function surfaceOf(model: Model, shared: Shared, x: Axis, y: Axis): Surface {
  const [across, up] = [x, y].map((axis) => stepsAlong(axis, SURFACE_STEPS));
  const grid = { [x.name]: up.flatMap(() => across), [y.name]: up.flatMap((value) => across.map(() => value)) };
  const outputs = outputsOf(model, grid);
  const surface = { kind: 'surface' as const, ...shared, x, y, predicted: outputs[0] };
  if (!shared.labels) return surface;
  const certainty = outputs[0].map((_, i) => Math.max(...outputs.map((shares) => shares[i])));
  return {
    ...surface,
    certainty,
    predicted: certainty.map((most, i) => outputs.findIndex((shares) => shares[i] === most)),
  };
}
