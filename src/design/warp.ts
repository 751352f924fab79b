/**
 * A smooth, rising transform of one column that goes on as a straight line outside the training range. An optional
 * inverse hyperbolic sine draws in long tails; a polynomial then stretches the parts of the range that matter.
 */
export interface Warp {
  low: number;
  high: number;
  /** Far beyond `scale` from `center`, values are spaced like their logarithms. */
  bend?: { center: number; scale: number };
  /** From the constant term up, in the bent value's position between its two ends, from 0 to 1. */
  polynomial: number[];
}

export interface WarpFunction {
  value(x: number): number;
  slope(x: number): number;
}

export function polynomialAt(polynomial: readonly number[], position: number): number {
  let total = 0;
  for (let k = polynomial.length - 1; k >= 0; k--) total = total * position + polynomial[k];
  return total;
}

/** Away from zero the logarithm loses no digits, and takes half the time of `Math.asinh`. */
function asinh(x: number): number {
  const size = Math.abs(x);
  return size > 0.25 && size < 1e100 ? Math.sign(x) * Math.log(size + Math.sqrt(size * size + 1)) : Math.asinh(x);
}

export function warpFunction({ low, high, bend, polynomial }: Warp): WarpFunction {
  const bent = (x: number) => (bend ? asinh((x - bend.center) / bend.scale) : x);
  const start = bent(low);
  const span = bent(high) - start;
  const slope = (x: number) => {
    const inside = Math.min(high, Math.max(low, x));
    const position = (bent(inside) - start) / span;
    let total = 0;
    for (let k = polynomial.length - 1; k > 0; k--) total = total * position + k * polynomial[k];
    return total / span / (bend ? Math.hypot(bend.scale, inside - bend.center) : 1);
  };
  const value = (x: number) => {
    const inside = Math.min(high, Math.max(low, x));
    const total = polynomialAt(polynomial, (bent(inside) - start) / span);
    return x === inside ? total : total + (x - inside) * slope(x);
  };
  return { value, slope };
}

export function warpAll(warp: Warp, values: Float64Array): Float64Array {
  const { value } = warpFunction(warp);
  const warped = new Float64Array(values.length);
  for (let i = 0; i < values.length; i++) warped[i] = value(values[i]);
  return warped;
}
