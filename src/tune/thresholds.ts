import { type Warp, warpAll } from '../design/warp.ts';
import { clamp, range } from '../support/vector.ts';

/** An axis that tells which side of a threshold a coordinate lies on. */
export interface Step {
  coordinate: number;
  warp: Warp;
  /** The sampled points under the warp, from 0 to 1. */
  values: Float64Array;
}

/** Rises from 0 to 1, with no slope or curvature at its ends. */
const RAMP = [0, 0, 0, 10, -15, 6];
/** Each side of a threshold has at least this many points. */
const LEAST_SIDE = 8;

/** The thresholds along one coordinate, and how much the likelihood would gain by parting the points at each. */
export class Thresholds {
  readonly #coordinate: number;
  readonly #values: Float64Array;
  readonly #order: number[];
  /** How each point changes the sums over the parted pairs, of tensions and their squares, as a threshold passes it. */
  readonly #tensions: Float64Array;
  readonly #squares: Float64Array;

  constructor(coordinate: number, values: Float64Array) {
    this.#coordinate = coordinate;
    this.#values = values;
    this.#order = range(values.length).sort((a, b) => values[a] - values[b]);
    this.#tensions = new Float64Array(values.length);
    this.#squares = new Float64Array(values.length);
  }

  /** Takes in a block's square of tensions: the slopes of the cost in each pair's squared distance. */
  add(rows: readonly number[], tensions: Float64Array): void {
    const values = this.#values;
    const sorted = Int32Array.from(range(rows.length).sort((a, b) => values[rows[a]] - values[rows[b]]));
    // A pair is parted when the threshold passes its lower point, and joined again at its upper one.
    const [totals, squares] = [new Float64Array(rows.length), new Float64Array(rows.length)];
    for (let upper = 0; upper < rows.length; upper++) {
      const start = sorted[upper] * rows.length;
      let total = 0;
      let square = 0;
      for (let lower = 0; lower < upper; lower++) {
        const tension = tensions[start + sorted[lower]];
        totals[lower] += tension;
        squares[lower] += tension * tension;
        total += tension;
        square += tension * tension;
      }
      totals[upper] = -total;
      squares[upper] = -square;
    }
    for (const [rank, at] of sorted.entries()) {
      this.#tensions[rows[at]] = totals[rank];
      this.#squares[rows[at]] = squares[rank];
    }
  }

  /** The clearest threshold, as the count of points below it, and how far its parted pairs agree that they should be. */
  clearest(): { below: number; score: number } {
    const [order, values] = [this.#order, this.#values];
    let best = { below: 0, score: 0 };
    let [total, squares] = [0, 0];
    for (let below = 1; below <= order.length - LEAST_SIDE; below++) {
      total += this.#tensions[order[below - 1]];
      squares += this.#squares[order[below - 1]];
      const score = -total / Math.sqrt(squares);
      const parts = below >= LEAST_SIDE && values[order[below - 1]] < values[order[below]];
      if (parts && squares > 0 && score > best.score) best = { below, score };
    }
    return best;
  }

  /** The step there, whose ramp takes in the share `blur` of the points on each side. */
  stepAt(below: number, blur: number): Step {
    const at = (rank: number) => this.#values[this.#order[clamp(rank, 0, this.#order.length - 1)]];
    const reach = Math.round(blur * this.#order.length);
    const warp = { low: at(below - 1 - reach), high: at(below + reach), polynomial: RAMP };
    return { coordinate: this.#coordinate, warp, values: warpAll(warp, this.#values) };
  }
}
