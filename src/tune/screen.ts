import { type Matrix, rowRange } from '../support/matrix.ts';
import { dot, range, square } from '../support/vector.ts';

const BINS = 5;

function binsOf(values: Float64Array): Uint8Array {
  const sorted = values.toSorted();
  const edges = range(BINS - 1).map((bin) => sorted[Math.floor(((bin + 1) * values.length) / BINS)]);
  const bins = new Uint8Array(values.length);
  for (let i = 0; i < values.length; i++) {
    // A column with two values has no edge below its larger one.
    if (values[i] === sorted[values.length - 1]) bins[i] = BINS - 1;
    while (bins[i] < BINS - 1 && values[i] > edges[bins[i]]) bins[i]++;
  }
  return bins;
}

/** The sum of squares that the bins' means account for. */
function explained(bins: Uint8Array, { data, columns: outputs }: Matrix): number {
  const sums = new Float64Array(BINS * outputs);
  const sizes = new Float64Array(BINS);
  for (let i = 0; i < bins.length; i++) {
    sizes[bins[i]]++;
    for (let k = 0; k < outputs; k++) sums[bins[i] * outputs + k] += data[i * outputs + k];
  }
  return sums.reduce((total, value, at) => total + (value && square(value) / sizes[Math.floor(at / outputs)]), 0);
}

/**
 * A function that finds the axes along which targets clearly vary, the clearest first. Each axis is cut into bins, so
 * that a curve with no overall slope shows too. `axes` has one row an axis.
 */
export function screenFor(axes: Matrix): (candidates: readonly number[], targets: Matrix) => number[] {
  const bins: Uint8Array[] = [];
  return (candidates, targets) => {
    const variance = dot(targets.data, targets.data) / targets.data.length;
    const freedom = (BINS - 1) * targets.columns;
    // The bar rises with the candidates, to keep chance finds rare, by Laurent and Massart's tail bound for χ².
    const rarity = Math.log(10 * candidates.length);
    const bar = freedom + 2 * Math.sqrt(freedom * rarity) + 2 * rarity;
    const scored = candidates.map((axis) => {
      bins[axis] ??= binsOf(rowRange(axes, axis, axis + 1).data);
      return { axis, statistic: explained(bins[axis], targets) / variance };
    });
    return scored
      .filter(({ statistic }) => statistic > bar)
      .sort((a, b) => b.statistic - a.statistic)
      .map(({ axis }) => axis);
  };
}
