import type { Rows } from '../data/dataset.ts';
import type { Space } from '../design/space.ts';
import type { Request } from './request.ts';
import type { Study } from './study.ts';
import type { Hint } from './tuner.ts';

export async function learnMetric(
  _study: Study,
  _request: Request,
  _rows: Rows,
  space: Space,
  _count?: number,
): Promise<{ space: Space; hint?: Hint; tuned: number }> {
  return { space, tuned: 0 };
}
