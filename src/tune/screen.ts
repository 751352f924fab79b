import { type Matrix, rowRange } from '../support/matrix.ts';
import { dot, range } from '../support/vector.ts';

const BINS = 5;

/**
 * The axes along which the targets clearly vary, the clearest first. Each axis is cut into bins, so that a curve with
 * no overall slope shows too. `axes` has one row an axis. The bar rises with their number, to keep chance finds rare.
 */
export function screen(axes: Matrix, candidates: readonly number[], targets: Matrix): number[] {
  const { rows: count, columns: outputs } = targets;
  const variance = dot(targets.data, targets.data) / targets.data.length;
  const freedom = (BINS - 1) * outputs;
  const rarity = Math.log(10 * candidates.length);
  // The tail bound of Laurent and Massart for a χ² variable.
  const bar = freedom + 2 * Math.sqrt(freedom * rarity) + 2 * rarity;
  const scored = candidates.map((axis) => {
    const { data: values } = rowRange(axes, axis, axis + 1);
    const sorted = values.toSorted();
    const edges = range(BINS - 1).map((bin) => sorted[Math.floor(((bin + 1) * count) / BINS)]);
    const sums = new Float64Array(BINS * outputs);
    const sizes = new Float64Array(BINS);
    for (let i = 0; i < count; i++) {
      let bin = 0;
      while (bin < BINS - 1 && values[i] > edges[bin]) bin++;
      // A column with two values has no edge below its larger one.
      if (values[i] === sorted[count - 1]) bin = BINS - 1;
      sizes[bin]++;
      for (let k = 0; k < outputs; k++) sums[bin * outputs + k] += targets.data[i * outputs + k];
    }
    const explained = sums.reduce(
      (total, value, at) => total + (value && value ** 2 / sizes[Math.floor(at / outputs)]),
      0,
    );
    return { axis, statistic: explained / variance };
  });
  return scored
    .filter(({ statistic }) => statistic > bar)
    .sort((a, b) => b.statistic - a.statistic)
    .map(({ axis }) => axis);
}
