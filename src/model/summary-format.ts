import * as z from 'zod/mini';
import { familyName, index, kernelName, linkName, nonNegative, numbers } from './schemas.ts';
import type { Summary } from './summary.ts';

const MOST_NESTING = 32;

const figure = z.optional(z.number());
const fields = {
  rows: index,
  family: familyName,
  link: linkName,
  basis: z.enum(['rbf', 'linear', 'polynomial']),
  kernel: z.optional(kernelName),
  method: z.string(),
  penalty: z.optional(z.enum(['ridge', 'kernel'])),
  errorMethod: z.optional(z.enum(['exact', 'sample'])),
  interpolation: z.optional(
    z.object({ smoothing: nonNegative, repeats: index, merged: index, largestResidual: nonNegative }),
  ),
  lambda: nonNegative,
  deviance: z.number(),
  nullDeviance: z.number(),
  ...{ width: figure, centers: figure, power: figure, theta: figure, rank: figure, effectiveDof: figure },
  ...{ dispersion: figure, aic: figure, looRmse: figure },
  standardErrors: z.optional(numbers),
  pValues: z.optional(numbers),
  expectedError: z.optional(
    z.object({
      metric: z.enum(['rmse', 'logLoss', 'meanDeviance']),
      model: z.number(),
      constant: z.number(),
      linear: figure,
    }),
  ),
  importance: z.optional(z.array(z.object({ name: z.string(), share: z.number() }))),
  converged: z.boolean(),
  warnings: z.array(z.string()),
  options: z.looseObject({ degree: figure }),
  search: z.array(z.looseObject({ lambda: z.number(), error: z.number() })),
} satisfies Record<keyof Summary, z.ZodMiniType>;

/** Whether it is plain data whose arrays and objects nest no deeper than `levels`. */
function isShallow(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'function' && typeof value !== 'symbol';
  return levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1));
}

/** Figures that a later release has added are kept. */
export const summarySchema = z.looseObject(fields).check(z.refine((summary) => isShallow(summary, MOST_NESTING)));
