import { type Arithmetic, differentiating } from './arithmetic.ts';

/** A function of `square` = z² and `alphaSquare` = α². */
export type Formula = <T>(ops: Arithmetic<T>, square: T, alphaSquare: T) => T;

export interface Kernel {
  value: Formula;
  /** The sign that makes it conditionally positive definite. Defaults to 1. */
  sign?: -1;
  /** The least degree of the polynomial with which it is definite. Defaults to -1, which is none. */
  leastDegree?: number;
  /** It is definite in this many dimensions at most. */
  mostDimensions?: number;
  /** It is definite under the Manhattan distance too. */
  definiteInManhattan?: true;
  /** A change of width only rescales it, so the width needs no search. */
  scaleFree?: true;
  /** It is not twice differentiable at its center. */
  rough?: true;
  usesAlpha?: true;
  /** Its `rbftype` in NAG DMC. */
  nagCode?: number;
}

const LEAST_NORMAL = 2 ** -1022;

const kernels = {
  linear: {
    value: (ops, square) => ops.sqrt(square),
    sign: -1,
    leastDegree: 0,
    definiteInManhattan: true,
    scaleFree: true,
    rough: true,
    nagCode: 0,
  },
  cubic: {
    value: (ops, square) => ops.multiply(square, ops.sqrt(square)),
    leastDegree: 1,
    scaleFree: true,
    nagCode: 1,
  },
  'thin-plate': {
    value: (ops, square) =>
      ops.multiply(ops.multiply(square, ops.constant(0.5)), ops.log(ops.atLeast(square, LEAST_NORMAL))),
    leastDegree: 1,
    scaleFree: true,
    rough: true,
    nagCode: 2,
  },
  gaussian: {
    value: (ops, square) => ops.decay(square),
    nagCode: 3,
  },
  multiquadric: {
    value: (ops, square, alphaSquare) => ops.sqrt(ops.add(square, alphaSquare)),
    sign: -1,
    leastDegree: 0,
    usesAlpha: true,
    nagCode: 4,
  },
  'inverse-multiquadric': {
    value: (ops, square, alphaSquare) => ops.divide(ops.constant(1), ops.sqrt(ops.add(square, alphaSquare))),
    usesAlpha: true,
    nagCode: 5,
  },
  cauchy: {
    value: (ops, square, alphaSquare) => ops.divide(ops.constant(1), ops.add(square, alphaSquare)),
    usesAlpha: true,
    nagCode: 6,
  },
  quintic: {
    value: (ops, square) => ops.multiply(ops.multiply(square, square), ops.sqrt(square)),
    sign: -1,
    leastDegree: 2,
    scaleFree: true,
  },
  matern12: {
    value: (ops, square) => ops.decay(ops.sqrt(square)),
    definiteInManhattan: true,
    rough: true,
  },
  matern32: {
    value(ops, square) {
      const reach = ops.sqrt(ops.multiply(square, ops.constant(3)));
      return ops.multiply(ops.add(reach, ops.constant(1)), ops.decay(reach));
    },
  },
  matern52: {
    value(ops, square) {
      const reach = ops.sqrt(ops.multiply(square, ops.constant(5)));
      const polynomial = ops.add(ops.add(reach, ops.constant(1)), ops.multiply(square, ops.constant(5 / 3)));
      return ops.multiply(polynomial, ops.decay(reach));
    },
  },
  wendland: {
    value(ops, square) {
      const z = ops.sqrt(square);
      const inside = ops.atLeast(ops.subtract(ops.constant(1), z), 0);
      const squared = ops.multiply(inside, inside);
      return ops.multiply(ops.multiply(squared, squared), ops.add(ops.multiply(z, ops.constant(4)), ops.constant(1)));
    },
    mostDimensions: 3,
  },
} satisfies Record<string, Kernel>;

export type KernelName = keyof typeof kernels;
export const KERNELS: Record<KernelName, Kernel> = kernels;
export const KERNEL_NAMES = Object.keys(kernels) as KernelName[];

/** Every kernel, for a menu. One that is `scaleFree` has no width to choose. */
export function listKernels(): { name: KernelName; scaleFree: boolean }[] {
  return KERNEL_NAMES.map((name) => ({ name, scaleFree: KERNELS[name].scaleFree === true }));
}

/** dφ / d(z²). It may be infinite or NaN at z = 0, where a target must use 0 instead. */
export function slopeOf({ value }: Kernel): Formula {
  return (ops, square, alphaSquare) =>
    value(differentiating(ops), { value: square, slope: ops.constant(1) }, { value: alphaSquare }).slope ??
    ops.constant(0);
}

/** Whether the kernel among any distinct points is conditionally positive definite, given its sign. */
export function isDefinite(name: KernelName, manhattan: boolean, dimensions: number): boolean {
  const { definiteInManhattan, mostDimensions = Infinity } = KERNELS[name];
  return dimensions <= mostDimensions && (!manhattan || dimensions === 1 || definiteInManhattan === true);
}
