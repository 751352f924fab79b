export function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** a + factor · b, in `out` if that is given. */
export function plusScaled(
  a: Float64Array,
  factor: number,
  b: Float64Array,
  out: Float64Array = new Float64Array(a.length),
): Float64Array {
  for (let i = 0; i < a.length; i++) out[i] = a[i] + factor * b[i];
  return out;
}

/** Writes (values − shift) · factor to `out`. */
export function rescale(values: Float64Array, shift: number, factor: number, out: Float64Array): Float64Array {
  for (let i = 0; i < values.length; i++) out[i] = (values[i] - shift) * factor;
  return out;
}

export function joined(vectors: readonly Float64Array[]): Float64Array {
  const all = new Float64Array(sum(vectors.map(({ length }) => length)));
  let at = 0;
  for (const vector of vectors) {
    all.set(vector, at);
    at += vector.length;
  }
  return all;
}

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

/** The largest absolute value. */
export function largest(values: ArrayLike<number>): number {
  let most = 0;
  for (let i = 0; i < values.length; i++) most = Math.max(most, Math.abs(values[i]));
  return most;
}

export function range(count: number): number[] {
  const indices: number[] = [];
  for (let i = 0; i < count; i++) indices.push(i);
  return indices;
}

/** On Node 20, `** 2` is six times slower. */
export const square = (value: number) => value * value;

export const clamp = (value: number, low: number, high: number) => Math.min(high, Math.max(low, value));

/** The middle value, or the upper of the two. */
export const median = (values: ArrayLike<number>) => Float64Array.from(values).sort()[values.length >> 1];

/** The least and the greatest of the finite values. */
export function extentOf(...lists: ArrayLike<number>[]): [number, number] {
  let low = Infinity;
  let high = -Infinity;
  for (const values of lists) {
    for (let i = 0; i < values.length; i++) {
      if (!Number.isFinite(values[i])) continue;
      low = Math.min(low, values[i]);
      high = Math.max(high, values[i]);
    }
  }
  return [low, high];
}

/** Where each index stands in a permutation. */
export function positionsIn(order: ArrayLike<number>): Int32Array {
  const positions = new Int32Array(order.length);
  for (let i = 0; i < order.length; i++) positions[order[i]] = i;
  return positions;
}
