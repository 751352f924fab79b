import { clamp, range } from '../support/vector.ts';
import type { Output } from './evidence.ts';

export interface Group {
  predicted: number;
  actual: number;
  /** The standard error of the mean difference between the two. */
  error: number;
}

/** Sorts the rows by their prediction and cuts them into groups of equal size. The means are weighted. */
export function groupByPrediction({ actual, predicted }: Output, weights: Float64Array | undefined): Group[] {
  const order = range(actual.length).sort((a, b) => predicted[a] - predicted[b]);
  const count = Math.min(order.length, clamp(Math.round(Math.sqrt(order.length) / 2), 3, 15));
  const edge = (group: number) => Math.round((group * order.length) / count);
  return range(count).map((group) => {
    const rows = order.slice(edge(group), edge(group + 1));
    const weight = rows.reduce((total, row) => total + (weights?.[row] ?? 1), 0);
    const share = (row: number) => (weights?.[row] ?? 1) / weight;
    const mean = (values: Float64Array) => rows.reduce((total, row) => total + share(row) * values[row], 0);
    const means = { predicted: mean(predicted), actual: mean(actual) };
    const surprise = (row: number) => actual[row] - predicted[row] - (means.actual - means.predicted);
    return { ...means, error: Math.sqrt(rows.reduce((total, row) => total + (share(row) * surprise(row)) ** 2, 0)) };
  });
}
