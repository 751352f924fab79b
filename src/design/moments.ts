import type { Pass } from '../data/dataset.ts';
import { eachSlab } from '../data/slabs.ts';
import { productOf } from '../linalg/product.ts';
import type { Matrix } from '../support/matrix.ts';
import { plusScaled, square } from '../support/vector.ts';
import { type Chart, embed } from './chart.ts';
import { placeIn, type Space } from './space.ts';

/** Weighted sums over the columns of a matrix, in a form that merges without loss. */
export interface Moments {
  weight: number;
  mean: Float64Array;
  /** The sums of squared deviations from the mean. */
  squares: Float64Array;
  low: Float64Array;
  high: Float64Array;
}

export function momentsOf({ data, rows, columns }: Matrix, weights?: Float64Array): Moments {
  const all = new Float64Array(4 * columns);
  const [mean, squares, low, high] = [0, 1, 2, 3].map((k) => all.subarray(k * columns, (k + 1) * columns));
  let weight = 0;
  for (let j = 0; j < columns; j++) {
    // Summing deviations from the first value keeps the digits of a column that lies far from zero.
    const first = data[j];
    let [total, least, most] = [0, first, first];
    weight = 0;
    for (let i = 0; i < rows; i++) {
      const value = data[i * columns + j];
      const share = weights ? weights[i] : 1;
      weight += share;
      total += share * (value - first);
      if (value < least) least = value;
      if (value > most) most = value;
    }
    const center = first + total / weight;
    total = 0;
    for (let i = 0; i < rows; i++) total += (weights ? weights[i] : 1) * square(data[i * columns + j] - center);
    [mean[j], squares[j], low[j], high[j]] = [center, total, least, most];
  }
  return { weight, mean, squares, low, high };
}

function mergeMoments(a: Moments, b: Moments): Moments {
  const weight = a.weight + b.weight;
  const gap = b.mean.map((mean, j) => mean - a.mean[j]);
  return {
    weight,
    mean: a.mean.map((mean, j) => mean + (gap[j] * b.weight) / weight),
    squares: a.squares.map((squares, j) => squares + b.squares[j] + (gap[j] ** 2 * a.weight * b.weight) / weight),
    low: a.low.map((low, j) => Math.min(low, b.low[j])),
    high: a.high.map((high, j) => Math.max(high, b.high[j])),
  };
}

/** The sample standard deviation, and 0 for a column that is constant but for rounding. */
export function spreadOf({ weight, squares, low, high }: Moments, column: number): number {
  const constant = high[column] - low[column] <= 2 * Number.EPSILON * Math.abs(high[column]);
  return constant ? 0 : Math.sqrt(squares[column] / (weight - 1));
}

/** What one look at all rows shows. */
export interface Survey {
  /** Of the coordinates, unweighted. */
  x: Moments;
  /** Weighted. */
  y: Moments;
  /** Weighted, and present if the rows have an offset. */
  offset?: Moments;
  logWeights: number;
}

/** Few enough rows that a column's second reading comes from the cache. */
const SLAB_ENTRIES = 2 ** 15;

function mergeSurveys(a: Survey | undefined, b: Survey | undefined): Survey | undefined {
  if (!a || !b) return a ?? b;
  const offset = a.offset && b.offset && mergeMoments(a.offset, b.offset);
  return { x: mergeMoments(a.x, b.x), y: mergeMoments(a.y, b.y), offset, logWeights: a.logWeights + b.logWeights };
}

export const SURVEY: Pass<Chart, Survey | undefined> = {
  name: 'survey',
  async run(blocks, chart, job) {
    let survey: Survey | undefined;
    await eachSlab(job, blocks, Math.ceil(SLAB_ENTRIES / (chart.columns + 1)), ({ x, y, weights, offset }) => {
      survey = mergeSurveys(survey, {
        x: momentsOf(embed(chart, x)),
        y: momentsOf(y, weights),
        offset: offset && momentsOf({ data: offset, rows: x.rows, columns: 1 }, weights),
        logWeights: weights?.reduce((total, weight) => total + Math.log(weight), 0) ?? 0,
      });
    });
    return survey;
  },
  merge: mergeSurveys,
};

interface Standardization {
  chart: Chart;
  space: Space;
}

/** The sums of products of the places in a space whose shifts are the means. */
export const SCATTER: Pass<Standardization, Float64Array> = {
  name: 'scatter',
  async run(blocks, { chart, space }, job) {
    let total: Float64Array = new Float64Array(space.axes.length ** 2);
    await eachSlab(job, blocks, 4096, ({ x }) => {
      const places = placeIn(space, embed(chart, x));
      total = plusScaled(total, 1, productOf(job.host, places, places, { transposeA: true }).data);
    });
    return total;
  },
  merge: (first, second) => plusScaled(first, 1, second),
};
