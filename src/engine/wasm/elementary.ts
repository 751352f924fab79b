import type { Arithmetic } from '../../formulas/arithmetic.ts';
import { EXP_TABLE } from '../layout.ts';
import { add, type Body, type Code, multiply, op, range, subtract } from './code.ts';

const TABLE_BITS = 8;
const TABLE_SIZE = 1 << TABLE_BITS;
/** Adding this rounds to an integer, which is then in the low bits of the sum. */
const ROUNDER = 1.5 * 2 ** 52;
/** ln 2 in two parts. The first has 32 bits, so its product with a small integer is exact. */
const LN2_HIGH = 2977044471 / 2 ** 32;
const LN2_LOW = 1.9082149292705877e-10;
/** Results are built this many binary places nearer to 1, and moved last, so that underflow rounds only once. */
const HEADROOM = 64;

const bitsOf = (value: number) => new BigUint64Array(Float64Array.of(value).buffer)[0];

function integerSqrt(square: bigint): bigint {
  let root = 1n << BigInt(Math.ceil(square.toString(2).length / 2));
  for (let next = (root + square / root) >> 1n; next < root; next = (root + square / root) >> 1n) root = next;
  return root;
}

/** The bits of 2^(j/256), correctly rounded and scaled up by the headroom, less what the index adds when shifted. */
export function expTable(): BigUint64Array {
  return BigUint64Array.from(range(TABLE_SIZE), (j) => {
    const fixedPoint = range(TABLE_BITS).reduce(integerSqrt, 1n << BigInt(j + 80 * TABLE_SIZE));
    return bitsOf(Number(fixedPoint) * 2 ** (HEADROOM - 80)) - (BigInt(j) << BigInt(52 - TABLE_BITS));
  });
}

/** e^(sign · x) · 2^(HEADROOM + shift), where `shift` is a pair of exponent fields. */
function scaledExp(f: Body, x: Code, sign: 1 | -1, shift?: Code): Code {
  const rounded = f.let('v128', f.multiplyAdd(x, f.constant((sign * TABLE_SIZE) / Math.LN2), f.constant(ROUNDER)));
  const steps = f.let('v128', subtract(rounded, f.constant(ROUNDER)));
  const coarse = f.multiplyAdd(steps, f.constant((-sign * LN2_HIGH) / TABLE_SIZE), x);
  const rest = f.let('v128', f.multiplyAdd(steps, f.constant((-sign * LN2_LOW) / TABLE_SIZE), coarse));
  const entry = (byte: number) => op('i32.shl', op(`i8x16.extract_lane_u ${byte}`, rounded), 3);
  const first = op(`v128.load64_zero offset=${EXP_TABLE}`, entry(0));
  const entries = op(`v128.load64_lane offset=${EXP_TABLE} 1`, entry(8), first);
  const bits = op('i64x2.add', entries, op('i64x2.shl', rounded, 52 - TABLE_BITS));
  const power = f.let('v128', shift ? op('i64x2.add', bits, shift) : bits);
  const series = [sign / 6, 1 / 2, sign].reduce(
    (sum, term) => f.multiplyAdd(sum, rest, f.constant(term)),
    f.constant(1 / 24),
  );
  return f.multiplyAdd(multiply(power, rest), series, power);
}

/** e^-x for x ≥ 0: all that the kernels need, and cheaper than `exp`. */
function decay(f: Body, x: Code): Code {
  const bounded = f.let('v128', op('f64x2.pmin', x, f.constant(746)));
  return multiply(scaledExp(f, bounded, -1), f.constant(2 ** -HEADROOM));
}

export function exp(f: Body, x: Code): Code {
  const bounded = f.let('v128', op('f64x2.pmin', op('f64x2.pmax', x, f.constant(-746)), f.constant(710)));
  const positive = op('f64x2.gt', bounded, f.constant(0));
  const shift = f.let('v128', op('v128.and', positive, f.constant(BigInt(-2 * HEADROOM) << 52n)));
  return multiply(scaledExp(f, bounded, 1, shift), op('i64x2.sub', f.constant(2 ** -HEADROOM), shift));
}

/** ln(x · 2^-shift) for a normal x, from x = 2^k (1 + u) and ln(1 + u) = 2 atanh(u / (2 + u)). */
function normalLog(f: Body, x: Code, shift?: Code): Code {
  const centered = f.let('v128', op('i64x2.add', x, f.constant(bitsOf(1) - bitsOf(Math.SQRT1_2))));
  const field = op('v128.or', op('i64x2.shr_u', centered, 52), f.constant(2 ** 52));
  const exponent = subtract(field, f.constant(2 ** 52 + 1023));
  const k = f.let('v128', shift ? subtract(exponent, shift) : exponent);
  const mantissa = op('i64x2.add', op('v128.and', centered, f.constant(2n ** 52n - 1n)), f.constant(Math.SQRT1_2));
  const u = f.let('v128', subtract(mantissa, f.constant(1)));
  const s = f.let('v128', op('f64x2.div', u, add(u, f.constant(2))));
  const square = f.let('v128', multiply(s, s));
  const fourth = f.let('v128', multiply(square, square));
  // Two interleaved halves of the series shorten the chain of dependent steps.
  const half = (odds: number[]) =>
    odds.map((odd) => f.constant(2 / odd)).reduce((sum, term) => f.multiplyAdd(sum, fourth, term));
  const series = f.multiplyAdd(half([21, 17, 13, 9, 5]), square, half([19, 15, 11, 7, 3]));
  const correction = multiply(s, subtract(multiply(series, square), u));
  return f.multiplyAdd(k, f.constant(LN2_HIGH), add(f.multiplyAdd(k, f.constant(LN2_LOW), correction), u));
}

/** ln x for any finite x > 0. */
export function log(f: Body, x: Code): Code {
  const subnormal = f.let('v128', op('f64x2.lt', x, f.constant(2 ** -1022)));
  const lifted = op('v128.bitselect', multiply(x, f.constant(2 ** HEADROOM)), x, subnormal);
  return normalLog(f, lifted, op('v128.and', subnormal, f.constant(HEADROOM)));
}

/** Prints a formula as instructions on pairs. */
export function pairArithmetic(f: Body): Arithmetic<Code> {
  const named = (value: Code) => f.let('v128', value);
  const knownNormal = new Set<Code>();
  return {
    constant: (value) => f.constant(value),
    add: (a, b) => named(add(a, b)),
    subtract: (a, b) => named(subtract(a, b)),
    multiply: (a, b) => named(multiply(a, b)),
    divide: (a, b) => named(op('f64x2.div', a, b)),
    sqrt: (a) => named(op('f64x2.sqrt', a)),
    decay: (a) => named(decay(f, a)),
    log: (a) => named(knownNormal.has(a) ? normalLog(f, a) : log(f, a)),
    atLeast(a, floor) {
      const clamped = named(op('f64x2.pmax', a, f.constant(floor)));
      if (floor >= 2 ** -1022) knownNormal.add(clamped);
      return clamped;
    },
  };
}
