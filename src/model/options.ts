import * as z from 'zod/mini';
import { isList, type MatrixInput } from '../data/matrix-input.ts';
import type { TableInput } from '../data/table-input.ts';
import type { BasisFunction } from '../design/basis.ts';
import type { EncodeOptions } from '../design/encoding.ts';
import type { Roles } from '../design/inputs.ts';
import type { Space } from '../design/space.ts';
import type { JobOptions } from '../engine/start.ts';
import { FAMILY_NAMES, type FamilyName } from '../formulas/families.ts';
import { KERNEL_NAMES, type KernelName } from '../formulas/kernels.ts';
import { LINK_NAMES, type LinkName } from '../formulas/links.ts';
import type { Penalty } from '../solve/problem.ts';
import type { CenterMethod, EffortName } from '../tune/request.ts';
import { choice, type Rules, rule } from './check-options.ts';
import type { IntervalOptions } from './interval.ts';
import * as schemas from './schemas.ts';

/** The options that `fit` and `interpolate` share. */
export interface GeometryOptions {
  kernel?: KernelName;
  /** The α of the multiquadric, inverse multiquadric and Cauchy kernels. Defaults to 1. */
  alpha?: number;
  distance?: 'euclidean' | 'manhattan' | 'sphere';
  /** The period of each column that wraps around, by its name or index, such as `{ hour: 24 }`. */
  periodic?: Readonly<Record<string, number>>;
  /** A number, or candidates. */
  width?: number | readonly number[];
  /** The degree of the polynomial part, or of a polynomial basis. */
  degree?: number;
  seed?: number;
}

/** What is given is used exactly. What is left out is chosen from the data. */
export interface FitOptions extends GeometryOptions, JobOptions, Roles {
  basis?: 'rbf' | 'linear' | 'polynomial' | readonly BasisFunction[];
  centers?: number | 'all' | MatrixInput | TableInput | { method: CenterMethod; count?: number };
  /** Moves the centers, and gives each its own width, by nonlinear regression from their start. */
  refine?: boolean;
  /** One for each of the given centers, in place of `width`. */
  widths?: readonly number[];
  /** Keeps the search to twice-differentiable kernels. */
  smooth?: boolean;
  /** A name, one divisor a column, or the learned space from an earlier `summary.options`. */
  scale?: 'learned' | 'standard' | 'mahalanobis' | 'none' | readonly number[] | Space;
  /** A number, or candidates. */
  lambda?: number | readonly number[];
  penalty?: Penalty;
  intercept?: boolean;
  /** Singular values below this share of the largest count as zero. */
  tol?: number;
  family?: FamilyName;
  link?: LinkName;
  /** The tweedie family's variance is μ^power. */
  power?: number;
  /** The negative binomial's variance is μ + μ²/θ. */
  theta?: number;
  /** Held-out data or a fraction of the rows, to choose by instead of leave-one-out. */
  validation?: number | { x: MatrixInput | TableInput; y?: unknown };
  effort?: EffortName;
}

const list = z.custom(isList);
const oneOrMore = (item: z.ZodMiniType) => z.union([item, z.array(item).check(z.minLength(1))]);
const count = z.int().check(z.gte(1));
const anyFunction = z.custom((value) => typeof value === 'function');
const perRow = rule(z.union([z.string(), list]), "an array, or a column's name");
const names = rule(z.array(z.string()), 'a list of column names');
export const flag = rule(z.boolean(), 'true or false');

export const JOB_RULES: Rules<JobOptions> = {
  threads: rule(count, 'a whole number from 1 up'),
  backend: choice(['cpu', 'cuda']),
  signal: rule(
    z.custom((value) => typeof (value as AbortSignal)?.throwIfAborted === 'function'),
    'an AbortSignal',
  ),
  onProgress: rule(anyFunction, 'a function'),
};

export const GEOMETRY_RULES: Rules<GeometryOptions> = {
  kernel: choice(KERNEL_NAMES),
  alpha: rule(z.number(), 'a positive number'),
  distance: choice(['euclidean', 'manhattan', 'sphere']),
  periodic: rule(z.record(z.string(), schemas.positive), 'an object of positive periods, such as { hour: 24 }'),
  width: rule(oneOrMore(schemas.positive), 'a positive number, or an array of them'),
  degree: rule(z.int().check(z.gte(-1)), 'a whole number from -1 up'),
  seed: rule(z.int(), 'a whole number'),
};

const placement = z.strictObject({ method: z.enum(['kmeans', 'random', 'greedy']), count: z.optional(count) });
const centerPoints = z.custom((value) => typeof value === 'object' && value !== null && !('method' in value));

export const FIT_RULES: Rules<FitOptions> = {
  ...JOB_RULES,
  ...GEOMETRY_RULES,
  basis: rule(
    z.union([z.enum(['rbf', 'linear', 'polynomial']), z.array(anyFunction).check(z.minLength(1))]),
    "'rbf', 'linear', 'polynomial' or an array of functions",
  ),
  centers: rule(
    z.union([centerPoints, count, z.literal('all'), placement]),
    "a count from 1 up, 'all', a matrix, or { method: 'kmeans' | 'random' | 'greedy', count }",
  ),
  refine: flag,
  widths: rule(z.array(schemas.positive).check(z.minLength(1)), 'an array of positive numbers, one for each center'),
  smooth: flag,
  scale: rule(
    z.union([z.enum(['learned', 'standard', 'mahalanobis', 'none']), z.array(schemas.positive), schemas.space]),
    "'learned', 'standard', 'mahalanobis', 'none' or one positive divisor a column",
  ),
  lambda: rule(oneOrMore(schemas.nonNegative), 'a number from 0 up, or an array of them'),
  penalty: choice(['ridge', 'kernel']),
  intercept: flag,
  tol: rule(schemas.nonNegative.check(z.lt(1)), 'a number from 0 up to 1'),
  family: choice(FAMILY_NAMES),
  link: choice(LINK_NAMES),
  power: rule(schemas.power, '0, or a number from 1 up'),
  theta: rule(schemas.positive, 'a positive number'),
  validation: rule(
    z.union([schemas.positive.check(z.lt(1)), z.strictObject({ x: z.custom(Boolean), y: z.optional(z.unknown()) })]),
    'a fraction between 0 and 1, or { x, y }',
  ),
  effort: choice(['fast', 'balanced', 'best']),
  target: rule(oneOrMore(z.string()), "a column's name, or a list of them"),
  features: names,
  categorical: names,
  weights: perRow,
  offset: perRow,
  exposure: perRow,
  groups: perRow,
  positive: rule(z.union([z.string(), z.number(), z.boolean()]), 'a label'),
};

const amount = rule(z.union([z.number(), z.string(), list]), "a number, an array, or a column's name");

export const PREDICT_RULES: Rules<EncodeOptions> = { offset: amount, exposure: amount, allowUnseen: flag };
export const INTERVAL_RULES: Rules<IntervalOptions> = {
  ...PREDICT_RULES,
  level: rule(schemas.positive.check(z.lt(1)), 'a number between 0 and 1, such as 0.95'),
  kind: choice(['prediction', 'mean']),
  weights: rule(
    z.custom((value) => (isList(value) ? value : [value]).every((one) => Number.isFinite(one) && (one as number) > 0)),
    'a positive number, or an array of them',
  ),
};
export const SAVE_RULES: Rules<{ intervals?: boolean }> = { intervals: flag };
export const ASYNC_RULES: Rules<EncodeOptions & JobOptions> = { ...PREDICT_RULES, ...JOB_RULES };
