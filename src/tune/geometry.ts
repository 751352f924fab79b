import { coordinateSets } from '../design/chart.ts';
import { categoryOf } from '../design/inputs.ts';
import { placeIn, type Space } from '../design/space.ts';
import { productOf } from '../linalg/product.ts';
import { columnOf, type Matrix, toArrays, transpose, zeros } from '../support/matrix.ts';
import { dot, range, rescale, sum } from '../support/vector.ts';
import type { Study } from './study.ts';
import { type Step, Thresholds } from './thresholds.ts';
import { WARP_PARAMETERS, WarpFamily } from './warping.ts';

/** The numbers that shape a space. Each is a logarithm or a departure from none, so that zeros change nothing. */
export interface Shaping {
  /** One for all directions together. */
  zoom: Float64Array;
  /** One for each column. */
  scales: Float64Array;
  /** One for each category, for all of its levels together. */
  categories: Float64Array;
  /** One for each step. */
  steps: Float64Array;
  /** WARP_PARAMETERS for each axis. */
  warps: Float64Array;
  /** Square, over the axes in use, and added to the identity. Empty for none. */
  mixing: Float64Array;
}

/** Which axes of the starting space are in use, and how far they may be warped. */
export interface Layout {
  axes: readonly number[];
  warping: 'none' | 'bends' | 'shapes';
  /** Further axes. With no zoom and no shaping, a step's two sides are e^`logGap` widths apart. */
  steps: readonly (Step & { logGap: number })[];
}

const rowOf = ({ data, columns }: Matrix, row: number) => data.subarray(row * columns, (row + 1) * columns);

/** The spaces that can be made from a starting one, on some sampled points, with the slopes needed to search them. */
export class Geometry {
  /** The points in the starting space, one row an axis. */
  readonly plain: Matrix;
  /** The column whose scale each axis takes. The axes of a sphere or a circle share one. */
  readonly columnOf: readonly number[];
  readonly #study: Study;
  readonly #points: Matrix;
  readonly #start: Space;
  /** Each axis's index among the categories, or −1. */
  readonly #categoryOf: readonly number[];
  readonly #flat: readonly boolean[];
  readonly #families = new Map<number, WarpFamily | undefined>();

  constructor(study: Study, points: Matrix, start: Space) {
    const setOf = new Map(coordinateSets(study.chart).flatMap((set) => set.map((coordinate) => [coordinate, set])));
    const sets = start.axes.map(({ coordinate }) => setOf.get(coordinate) as number[]);
    this.plain = transpose(placeIn(start, points));
    this.columnOf = sets.map(([column]) => column);
    const categories = this.columnOf.map((column) => categoryOf(study.columns, column));
    const distinct = [...new Set(categories)].filter((category) => category !== undefined);
    this.#categoryOf = categories.map((category) => distinct.indexOf(category ?? -1));
    this.#flat = sets.map((set) => set.length === 1);
    this.#study = study;
    this.#points = points;
    this.#start = start;
  }

  /** The warps that an axis can take, if it is a plain numeric column. */
  familyOf(axis: number): WarpFamily | undefined {
    if (!this.#families.has(axis)) {
      const { coordinate } = this.#start.axes[axis];
      const { low, high } = this.#study.survey.x;
      const values = columnOf(this.#points, coordinate);
      this.#families.set(axis, this.#flat[axis] ? WarpFamily.of(values, low[coordinate], high[coordinate]) : undefined);
    }
    return this.#families.get(axis);
  }

  /** The places where an axis could be parted by a step. */
  thresholdsOf(axis: number): Thresholds {
    const { coordinate } = this.#start.axes[axis];
    return new Thresholds(coordinate, columnOf(this.#points, coordinate));
  }

  neutral(zoom: number): Shaping {
    return {
      zoom: Float64Array.of(zoom),
      scales: new Float64Array(this.#study.chart.columns),
      categories: new Float64Array(Math.max(...this.#categoryOf, -1) + 1),
      steps: new Float64Array(),
      warps: new Float64Array(this.plain.rows * WARP_PARAMETERS),
      mixing: new Float64Array(),
    };
  }

  /** The points' places in widths, one row an axis, and the way back from slopes in those to slopes in the shaping. */
  at({ axes, warping, steps }: Layout, shaping: Shaping) {
    const { host } = this.#study.job;
    const count = axes.length + steps.length;
    const points = this.plain.columns;
    const warped = axes.map((axis) => {
      const family = warping === 'none' ? undefined : this.familyOf(axis);
      const parameters = shaping.warps.subarray(axis * WARP_PARAMETERS, (axis + 1) * WARP_PARAMETERS);
      return family && (family.bent || warping === 'shapes') ? family.at(parameters) : undefined;
    });
    const curves = [...warped, ...steps];
    const factors = [
      ...axes.map((axis) => shaping.scales[this.columnOf[axis]] + (shaping.categories[this.#categoryOf[axis]] ?? 0)),
      ...steps.map(({ logGap }, s) => logGap + shaping.steps[s]),
    ].map((logarithm) => Math.exp(shaping.zoom[0] + logarithm));
    const shifts = curves.map((curve) => (curve ? sum(curve.values) / points : 0));
    const scaled = zeros(count, points);
    for (const [a, curve] of curves.entries()) {
      rescale(curve?.values ?? rowOf(this.plain, axes[a]), shifts[a], factors[a], rowOf(scaled, a));
    }
    const mixed = shaping.mixing.length > 0;
    const mixing = {
      data: shaping.mixing.map((entry, at) => entry + Number(at % (count + 1) === 0)),
      rows: count,
      columns: count,
    };

    const places = mixed ? productOf(host, mixing, scaled) : scaled;

    const pullBack = (placeSlopes: Matrix, everything: boolean): Shaping => {
      const result = this.neutral(dot(placeSlopes.data, places.data));
      if (!everything) return result;
      const slopes = mixed ? productOf(host, mixing, placeSlopes, { transposeA: true }) : placeSlopes;
      if (mixed) result.mixing = productOf(host, placeSlopes, scaled, { transposeB: true }).data;
      const inFactors = Float64Array.from(range(count), (a) => dot(rowOf(slopes, a), rowOf(scaled, a)));
      for (const [a, axis] of axes.entries()) {
        result.scales[this.columnOf[axis]] += inFactors[a];
        if (this.#categoryOf[axis] >= 0) result.categories[this.#categoryOf[axis]] += inFactors[a];
        const inWarp = warped[a]?.pullBack(rowOf(slopes, a), warping === 'shapes') ?? [];
        result.warps.set(
          inWarp.map((value) => value * factors[a]),
          axis * WARP_PARAMETERS,
        );
      }
      return { ...result, steps: inFactors.subarray(axes.length) };
    };

    /** The space in which the kernel has the given width. */
    const space = (width: number): Space => {
      const starts = axes.map((axis) => this.#start.axes[axis]);
      const placed = [...starts, ...steps].map(({ coordinate }, a) => {
        const warp = curves[a]?.warp;
        return warp
          ? { coordinate, warp, shift: shifts[a], factor: factors[a] * width }
          : { ...starts[a], factor: starts[a].factor * factors[a] * width };
      });
      return { axes: placed, ...(mixed && { mixing: toArrays(mixing) }) };
    };
    return {
      places,
      /** Each axis's root mean square in widths, before mixing. Those of the steps come last. */
      spreads: () => range(count).map((a) => Math.sqrt(dot(rowOf(scaled, a), rowOf(scaled, a)) / points)),
      pullBack,
      space,
    };
  }
}
