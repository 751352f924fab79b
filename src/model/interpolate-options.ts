import * as z from 'zod/mini';
import type { Roles } from '../design/inputs.ts';
import type { JobOptions } from '../engine/start.ts';
import { choice, type Rules, rule } from './check-options.ts';
import { FIT_RULES, type FitOptions, GEOMETRY_RULES, type GeometryOptions, JOB_RULES } from './options.ts';
import { nonNegative, positive } from './schemas.ts';

export interface InterpolateOptions
  extends GeometryOptions,
    JobOptions,
    Pick<Roles, 'target' | 'features' | 'categorical'> {
  /** `'none'`, `'standard'`, `'mahalanobis'` or one divisor a column. */
  scale?: FitOptions['scale'];
  /** Added to the diagonal of the kernel matrix. Giving it, even as 0, keeps points that nearly coincide apart. */
  smoothing?: number | 'auto';
  /** One system for all points, or many small ones blended. `'auto'` is dense up to 8,000 points. */
  method?: 'auto' | 'dense' | 'local';
}

export const INTERPOLATE_RULES: Rules<InterpolateOptions> = {
  ...JOB_RULES,
  ...GEOMETRY_RULES,
  target: FIT_RULES.target,
  features: FIT_RULES.features,
  categorical: FIT_RULES.categorical,
  scale: rule(
    z.union([z.enum(['none', 'standard', 'mahalanobis']), z.array(positive)]),
    "'none', 'standard', 'mahalanobis' or one positive divisor a column",
  ),
  smoothing: rule(z.union([nonNegative, z.literal('auto')]), "a number from 0 up, or 'auto'"),
  method: choice(['auto', 'dense', 'local']),
};
