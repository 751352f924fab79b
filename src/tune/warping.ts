import { momentsOf } from '../design/moments.ts';
import { polynomialAt, type Warp, warpFunction } from '../design/warp.ts';
import { dot, plusScaled, range, rescale, sum } from '../support/vector.ts';

/** A warp's slope is a Bernstein polynomial with this many positive coefficients, so the warp always rises. */
const PIECES = 6;
/** Their logarithms, then that of the factor by which the bend is eased. */
export const WARP_PARAMETERS = PIECES + 1;
const LEAST_DISTINCT = 4;

const choose = (n: number, k: number): number => (k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);

/** The integral of each Bernstein basis polynomial, in powers of the position. Together they sum to the position. */
const INTEGRALS = range(PIECES).map((k) =>
  Float64Array.from(range(PIECES + 1), (power) =>
    power > k ? (choose(PIECES - 1, k) * choose(PIECES - 1 - k, power - 1 - k) * (-1) ** (power - 1 - k)) / power : 0,
  ),
);

function standardized(values: Float64Array): { values: Float64Array; spread: number } {
  const { mean, squares } = momentsOf({ data: values, rows: values.length, columns: 1 });
  const spread = Math.sqrt(squares[0] / values.length) || 1;
  return { values: rescale(values, mean[0], 1 / spread, new Float64Array(values.length)), spread };
}

function skewAndKurtosis(values: Float64Array): [number, number] {
  let [third, fourth] = [0, 0];
  for (const value of standardized(values).values) {
    third += value * value * value;
    fourth += value * value * value * value;
  }
  return [third / values.length, fourth / values.length];
}

/** The bend that makes a skewed or long-tailed column closest to a bell, if it is either. */
function bendFor(values: Float64Array, low: number, high: number): Warp['bend'] {
  const [skew, kurtosis] = skewAndKurtosis(values);
  if (Math.abs(skew) < 1 && kurtosis < 6) return undefined;
  const sorted = values.toSorted();
  const [least, lowerQuartile, median, upperQuartile, most] = [0, 0.25, 0.5, 0.75, 1].map(
    (share) => sorted[Math.round(share * (sorted.length - 1))],
  );
  const body = upperQuartile - lowerQuartile || (high - low) / 100;
  const bends = [skew > 0 ? least : most, median].flatMap((center) =>
    [4, 2, 1, 0.5].map((share) => ({ center, scale: share * body })),
  );
  // The statistic of Jarque and Bera, with no reward for tails that are lighter than a bell's.
  const oddness = bends.map(({ center, scale }) => {
    const [third, fourth] = skewAndKurtosis(values.map((value) => Math.asinh((value - center) / scale)));
    return third ** 2 + Math.max(0, fourth - 3) ** 2 / 4;
  });
  return bends[oddness.indexOf(Math.min(...oddness))];
}

/** A bend, and a column's positions under it with their standard deviation. */
interface Eased {
  ease: number;
  warp: Warp;
  positions: Float64Array;
  spread: number;
}

function polynomialValues(polynomial: number[], positions: Float64Array): Float64Array {
  const values = new Float64Array(positions.length);
  for (let i = 0; i < values.length; i++) values[i] = polynomialAt(polynomial, positions[i]);
  return values;
}

/** The warps of one column, by their parameters. All zeros give the bend alone, with unit variance. */
export class WarpFamily {
  readonly bent: boolean;
  readonly #values: Float64Array;
  readonly #base: Warp;
  #recent: Eased[] = [];

  /** Nothing for a column with too few values to reshape. */
  static of(values: Float64Array, low: number, high: number): WarpFamily | undefined {
    if (new Set(values.subarray(0, 2000)).size < LEAST_DISTINCT) return undefined;
    return new WarpFamily(values, { low, high, bend: bendFor(values, low, high), polynomial: [0, 1] });
  }

  private constructor(values: Float64Array, base: Warp) {
    this.bent = base.bend !== undefined;
    this.#values = values;
    this.#base = base;
  }

  /** The warp, the column under it, and the way back from slopes in that column to slopes in the parameters. */
  at(parameters: Float64Array) {
    const stretches = parameters.subarray(0, PIECES).map(Math.exp);
    const shaped = (ease: number) => {
      const { warp, positions, spread } = this.#eased(this.bent ? ease : 0);
      const polynomial = range(PIECES + 1).map(
        (power) => sum(stretches.map((stretch, k) => stretch * INTEGRALS[k][power])) / spread,
      );
      return { warp: { ...warp, polynomial }, positions, spread, values: polynomialValues(polynomial, positions) };
    };
    const { warp, positions, spread, values } = shaped(parameters[PIECES]);
    const pullBack = (slopes: Float64Array, reshaping: boolean): number[] => {
      const moments = new Float64Array(PIECES + 1);
      for (let i = 0; reshaping && i < positions.length; i++) {
        for (let power = 0, term = slopes[i]; power <= PIECES; power++, term *= positions[i]) moments[power] += term;
      }
      const step = 1e-6;
      return [
        ...INTEGRALS.map((integral, k) => (stretches[k] * dot(integral, moments)) / spread),
        this.bent ? dot(plusScaled(shaped(parameters[PIECES] + step).values, -1, values), slopes) / step : 0,
      ];
    };
    return { warp, values, pullBack };
  }

  /** The bend alone. Most steps of a search leave its ease as it is, so the last two are kept. */
  #eased(ease: number): Eased {
    let eased = this.#recent.find((each) => each.ease === ease);
    if (eased) return eased;
    const { low, high, bend } = this.#base;
    const scaled = bend && { bend: { ...bend, scale: bend.scale * Math.exp(ease) } };
    const warp = { low, high, ...scaled, polynomial: [0, 1] };
    const positions = this.#values.map(warpFunction(warp).value);
    eased = { ease, warp, positions, spread: standardized(positions).spread };
    this.#recent = [eased, ...this.#recent.slice(0, 1)];
    return eased;
  }
}
