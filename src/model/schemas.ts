import * as z from 'zod/mini';
import type { Space } from '../design/space.ts';
import { FAMILY_NAMES } from '../formulas/families.ts';
import { KERNEL_NAMES } from '../formulas/kernels.ts';
import { LINK_NAMES } from '../formulas/links.ts';

/** Pieces that options and saved models have in common. */

export const positive = z.number().check(z.positive());
export const nonNegative = z.number().check(z.nonnegative());
export const index = z.int().check(z.nonnegative());
export const kernelName = z.enum(KERNEL_NAMES);
export const familyName = z.enum(FAMILY_NAMES);
export const linkName = z.enum(LINK_NAMES);
export const power = z.number().check(z.refine((value) => value === 0 || value >= 1));

/** A long list of finite numbers, checked in one loop. */
export const numbers = z.custom<number[]>(
  (value) => Array.isArray(value) && value.every(Number.isFinite),
  'expected finite numbers',
);

const warp = z
  .object({
    low: z.number(),
    high: z.number(),
    bend: z.optional(z.object({ center: z.number(), scale: positive })),
    polynomial: numbers,
  })
  .check(z.refine(({ low, high }) => low < high, 'the range is empty'));

export const space: z.ZodMiniType<Space> = z
  .object({
    axes: z.array(z.object({ coordinate: index, warp: z.optional(warp), shift: z.number(), factor: z.number() })),
    mixing: z.optional(z.array(numbers)),
  })
  .check(
    z.refine(
      ({ axes, mixing = [] }) => mixing.every((row) => row.length === axes.length),
      'mixing does not match the axes',
    ),
  );

export const chart = z.object({
  columns: index,
  sphere: z.boolean(),
  periodic: z.array(z.object({ column: index, period: positive })),
});
