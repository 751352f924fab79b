import type { Arithmetic } from '../../formulas/arithmetic.ts';
import { EXP_TABLE, LOG_TABLE } from '../layout.ts';
import { add, type Body, type Code, multiply, op, range, subtract } from './code.ts';

const TABLE_BITS = 8;
const TABLE_SIZE = 1 << TABLE_BITS;
/** Adding this rounds to an integer, which is then in the low bits of the sum. */
export const ROUNDER = 1.5 * 2 ** 52;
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

/** The table's entries at the lowest byte of each of a pair. */
function lookUp(table: number, indices: Code): Code {
  const entry = (byte: number) => op('i32.shl', op(`i8x16.extract_lane_u ${byte}`, indices), 3);
  return op(`v128.load64_lane offset=${table} 1`, entry(8), op(`v128.load64_zero offset=${table}`, entry(0)));
}

/** e^(sign · x) · 2^(HEADROOM + shift), where `shift` is a pair of exponent fields. */
function scaledExp(f: Body, x: Code, sign: 1 | -1, shift?: Code): Code {
  const rounded = f.let('v128', f.multiplyAdd(x, f.constant((sign * TABLE_SIZE) / Math.LN2), f.constant(ROUNDER)));
  const steps = f.let('v128', subtract(rounded, f.constant(ROUNDER)));
  const coarse = f.multiplyAdd(steps, f.constant((-sign * LN2_HIGH) / TABLE_SIZE), x);
  const rest = f.let('v128', f.multiplyAdd(steps, f.constant((-sign * LN2_LOW) / TABLE_SIZE), coarse));
  const entries = lookUp(EXP_TABLE, rounded);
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

/** The bits of one step in the table of logarithms. */
const LOG_STEP = 1n << BigInt(52 - TABLE_BITS);
/** Mantissas from this step on count as halves, so that the logarithm of a number near 1 has no large parts. */
const FIRST_HALVED = 106;

/** ln c for each mantissa c of 8 bits. */
export function logTable(): BigUint64Array {
  return BigUint64Array.from(range(TABLE_SIZE), (j) =>
    bitsOf(Math.log((1 + j / TABLE_SIZE) / (j < FIRST_HALVED ? 1 : 2))),
  );
}

/** ln(x · 2^-shift) for a normal x below 2^1023, from x = 2^k c (1 + u) with c from the table. */
export function normalLog(f: Body, x: Code, shift?: Code): Code {
  const rounded = f.let('v128', op('v128.and', op('i64x2.add', x, f.constant(LOG_STEP / 2n)), f.constant(-LOG_STEP)));
  const u = f.let('v128', op('f64x2.div', subtract(x, rounded), rounded));
  const centered = op('i64x2.add', rounded, f.constant(BigInt(TABLE_SIZE - FIRST_HALVED) * LOG_STEP));
  const field = op('v128.or', op('i64x2.shr_u', centered, 52), f.constant(2 ** 52));
  const exponent = subtract(field, f.constant(2 ** 52 + 1023));
  const k = shift ? subtract(exponent, shift) : exponent;
  const entries = lookUp(LOG_TABLE, f.let('v128', op('i64x2.shr_u', rounded, 52 - TABLE_BITS)));
  const square = f.let('v128', multiply(u, u));
  // Short chains of dependent steps let the processor overlap several logarithms.
  const line = (constant: number, slope: number) => f.multiplyAdd(u, f.constant(slope), f.constant(constant));
  const tail = f.multiplyAdd(square, f.constant(-1 / 6), line(-1 / 4, 1 / 5));
  const series = f.multiplyAdd(f.multiplyAdd(tail, square, line(-1 / 2, 1 / 3)), square, u);
  return f.multiplyAdd(k, f.constant(Math.LN2), add(entries, series));
}

/** ln x for any finite x > 0. */
export function log(f: Body, x: Code): Code {
  const small = f.let('v128', op('f64x2.lt', x, f.constant(1)));
  const either = (below: number, above: number) => op('v128.bitselect', f.constant(below), f.constant(above), small);
  const moved = f.let('v128', multiply(x, either(2 ** HEADROOM, 2 ** -HEADROOM)));
  return normalLog(f, moved, either(HEADROOM, -HEADROOM));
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
