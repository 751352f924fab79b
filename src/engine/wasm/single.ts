import type { Arithmetic } from '../../formulas/arithmetic.ts';
import { type Body, type Code, op, shuffle } from './code.ts';
import { normalLog } from './elementary.ts';

/** Adding this rounds a float32 to an integer, which is then in the low bits of the sum. */
const ROUNDER = 1.5 * 2 ** 23;
const LEAST_NORMAL = 2 ** -126;
/** e^-x is a normal float32 up to here. */
const FURTHEST = 87;

/** e^-r for |r| ≤ ln 2 / 2, highest power first: Taylor's series, with Chebyshev's polynomial in place of r⁶. */
function series(): number[] {
  const square = (Math.LN2 / 2) ** 2;
  const sixth = 1 / 720 / 32;
  return [
    -1 / 120,
    1 / 24 + 48 * square * sixth,
    -1 / 6,
    1 / 2 - 18 * square ** 2 * sixth,
    -1,
    1 + square ** 3 * sixth,
  ];
}

/** Prints a formula as instructions on four float32 numbers. */
export function singleArithmetic(f: Body): Arithmetic<Code> {
  const named = (value: Code) => f.let('v128', value);
  const lanes = (name: string, ...operands: Code[]) => named(op(`f32x4.${name}`, ...operands));
  const constant = (value: number) => f.constant(value, 'f32x4');
  const multiplyAdd = (a: Code, b: Code, c: Code) => named(f.multiplyAdd(a, b, c, 'f32x4'));
  return {
    constant,
    add: (a, b) => lanes('add', a, b),
    subtract: (a, b) => lanes('sub', a, b),
    multiply: (a, b) => lanes('mul', a, b),
    divide: (a, b) => lanes('div', a, b),
    sqrt: (a) => lanes('sqrt', a),
    decay(a) {
      const bounded = lanes('pmin', a, constant(FURTHEST));
      const rounded = multiplyAdd(bounded, constant(-Math.LOG2E), constant(ROUNDER));
      const rest = multiplyAdd(lanes('sub', rounded, constant(ROUNDER)), constant(Math.LN2), bounded);
      const mantissa = series()
        .map(constant)
        .reduce((sum, term) => multiplyAdd(sum, rest, term));
      return named(op('i32x4.add', mantissa, op('i32x4.shl', rounded, 23)));
    },
    log(a) {
      const [low, high] = [a, shuffle([1, 1], 8, a, a)].map((half) =>
        op('f32x4.demote_f64x2_zero', normalLog(f, named(op('f64x2.promote_low_f32x4', half)))),
      );
      return named(shuffle([0, 2], 8, low, high));
    },
    atLeast: (a, floor) => lanes('pmax', a, constant(floor > 0 ? Math.max(floor, LEAST_NORMAL) : floor)),
  };
}
