import { momentsOf } from '../design/moments.ts';
import { polynomialAt, type Warp, warpAll } from '../design/warp.ts';
import { dot, range, square, sum } from '../support/vector.ts';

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

function meanAndSpread(values: Float64Array): { mean: number; spread: number } {
  const { mean, squares } = momentsOf({ data: values, rows: values.length, columns: 1 });
  return { mean: mean[0], spread: Math.sqrt(squares[0] / values.length) || 1 };
}

function skewAndKurtosis(values: Float64Array): [number, number] {
  const { mean, spread } = meanAndSpread(values);
  let [third, fourth] = [0, 0];
  for (let i = 0; i < values.length; i++) {
    const standard = (values[i] - mean) / spread;
    third += square(standard) * standard;
    fourth += square(square(standard));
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
  const oddness = bends.map((bend) => {
    const [third, fourth] = skewAndKurtosis(warpAll({ low, high, bend, polynomial: [0, 1] }, values));
    return third ** 2 + Math.max(0, fourth - 3) ** 2 / 4;
  });
  return bends[oddness.indexOf(Math.min(...oddness))];
}

/** A bend, and a column's positions under it. */
interface Eased {
  ease: number;
  warp: Warp;
  positions: Float64Array;
  /** The positions' mean and standard deviation. */
  mean: number;
  spread: number;
}

/** A warp, the column under it, and the way back from slopes in that column to slopes in the warp's parameters. */
interface Warped {
  warp: Warp;
  values: Float64Array;
  pullBack(slopes: Float64Array, reshaping: boolean): number[];
}

function easedBy(ease: number, { low, high, bend }: Warp, values: Float64Array): Eased {
  const scaled = bend && { bend: { ...bend, scale: bend.scale * Math.exp(ease) } };
  const warp = { low, high, ...scaled, polynomial: [0, 1] };
  const positions = warpAll(warp, values);
  return { ease, warp, positions, ...meanAndSpread(positions) };
}

/** Σ slopes · positionᵏ, for each power k of a warp's polynomial. */
function powerSums(slopes: Float64Array, positions: Float64Array): Float64Array {
  const sums = new Float64Array(PIECES + 1);
  for (let i = 0; i < positions.length; i++) {
    for (let power = 0, term = slopes[i]; power <= PIECES; power++, term *= positions[i]) sums[power] += term;
  }
  return sums;
}

/** The slope in the ease, which moves each position, and through their spread rescales all warped values. */
function easeSlope(
  plain: Float64Array,
  { positions, mean, spread }: Eased,
  { warp, values }: Warped,
  slopes: Float64Array,
) {
  const { low, high, bend, polynomial } = warp;
  if (!bend) return 0;
  const { center, scale } = bend;
  const driftAt = (x: number) => (center - x) / Math.sqrt(square(scale) + square(x - center));
  const [first, last] = [driftAt(low), driftAt(high)];
  const derivative = polynomial.slice(1).map((coefficient, k) => (k + 1) * coefficient);
  let [direct, widening] = [0, 0];
  for (let i = 0; i < positions.length; i++) {
    const drift = driftAt(plain[i]) - first - positions[i] * (last - first);
    direct += slopes[i] * polynomialAt(derivative, positions[i]) * drift;
    widening += (positions[i] - mean) * drift;
  }
  const span = Math.asinh((high - center) / scale) - Math.asinh((low - center) / scale);
  return (direct - (dot(slopes, values) * widening) / positions.length / square(spread)) / span;
}

/** The warps of one column, by their parameters. All zeros give the bend alone, with unit variance. */
export class WarpFamily {
  readonly bent: boolean;
  readonly #values: Float64Array;
  readonly #base: Warp;
  /** Many steps of a search leave the parameters, or at least the ease, as they were. */
  #latest?: { parameters: Float64Array; eased: Eased; warped: Warped };

  /** Nothing for a column with too few values to reshape. */
  static of(values: Float64Array, low: number, high: number): WarpFamily | undefined {
    const distinct = new Set<number>();
    if (!values.some((value) => distinct.add(value).size >= LEAST_DISTINCT)) return undefined;
    return new WarpFamily(values, { low, high, bend: bendFor(values, low, high), polynomial: [0, 1] });
  }

  private constructor(values: Float64Array, base: Warp) {
    this.bent = base.bend !== undefined;
    this.#values = values;
    this.#base = base;
  }

  at(parameters: Float64Array): Warped {
    const latest = this.#latest;
    if (latest?.parameters.every((value, k) => value === parameters[k])) return latest.warped;
    const ease = this.bent ? parameters[PIECES] : 0;
    const eased = latest?.eased.ease === ease ? latest.eased : easedBy(ease, this.#base, this.#values);
    const { positions, spread } = eased;
    const stretches = parameters.subarray(0, PIECES).map((logarithm) => Math.exp(logarithm) / spread);
    const polynomial = range(PIECES + 1).map((power) => sum(stretches.map((each, k) => each * INTEGRALS[k][power])));
    const warped: Warped = {
      warp: { ...eased.warp, polynomial },
      values: polynomialValues(polynomial, positions),
      pullBack: (slopes, reshaping) => {
        const sums = reshaping && powerSums(slopes, positions);
        const inStretches = INTEGRALS.map((integral, k) => (sums ? stretches[k] * dot(integral, sums) : 0));
        return [...inStretches, easeSlope(this.#values, eased, warped, slopes)];
      },
    };
    this.#latest = { parameters: parameters.slice(), eased, warped };
    return warped;
  }
}

function polynomialValues(polynomial: number[], positions: Float64Array): Float64Array {
  const values = new Float64Array(positions.length);
  for (let i = 0; i < values.length; i++) values[i] = polynomialAt(polynomial, positions[i]);
  return values;
}
