/** The operations that a formula may use. Each target (numbers, Wasm, CUDA, ONNX) supplies its own. */
export interface Arithmetic<T> {
  constant(value: number): T;
  add(a: T, b: T): T;
  subtract(a: T, b: T): T;
  multiply(a: T, b: T): T;
  divide(a: T, b: T): T;
  sqrt(a: T): T;
  /** e^-a, for a ≥ 0. */
  decay(a: T): T;
  /** The natural logarithm, for a > 0. */
  log(a: T): T;
  atLeast(a: T, floor: number): T;
}

export const NUMBERS: Arithmetic<number> = {
  constant: (value) => value,
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  sqrt: Math.sqrt,
  decay: (a) => Math.exp(-a),
  log: Math.log,
  atLeast: Math.max,
};

/** A value with its derivative, which is absent when it is 0. */
export interface Dual<T> {
  value: T;
  slope?: T;
}

/**
 * Forward differentiation, so that no derivative is written by hand. Where `atLeast` clamps, the slope passes through:
 * a formula must be flat there by its other factors.
 */
export function differentiating<T>(ops: Arithmetic<T>): Arithmetic<Dual<T>> {
  const sum = (a?: T, b?: T) => (a === undefined || b === undefined ? (a ?? b) : ops.add(a, b));
  const times = (slope: T | undefined, factor: T) => (slope === undefined ? slope : ops.multiply(slope, factor));
  const over = (slope: T | undefined, divisor: T) => (slope === undefined ? slope : ops.divide(slope, divisor));
  const negated = (slope?: T) => times(slope, ops.constant(-1));
  return {
    constant: (value) => ({ value: ops.constant(value) }),
    add: (a, b) => ({ value: ops.add(a.value, b.value), slope: sum(a.slope, b.slope) }),
    subtract: (a, b) => ({ value: ops.subtract(a.value, b.value), slope: sum(a.slope, negated(b.slope)) }),
    multiply: (a, b) => ({
      value: ops.multiply(a.value, b.value),
      slope: sum(times(a.slope, b.value), times(b.slope, a.value)),
    }),
    divide(a, b) {
      const value = ops.divide(a.value, b.value);
      return { value, slope: over(sum(a.slope, negated(times(b.slope, value))), b.value) };
    },
    sqrt(a) {
      const value = ops.sqrt(a.value);
      return { value, slope: over(a.slope, ops.add(value, value)) };
    },
    decay(a) {
      const value = ops.decay(a.value);
      return { value, slope: negated(times(a.slope, value)) };
    },
    log: (a) => ({ value: ops.log(a.value), slope: over(a.slope, a.value) }),
    atLeast: (a, floor) => ({ value: ops.atLeast(a.value, floor), slope: a.slope }),
  };
}
