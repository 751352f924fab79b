import type { Pass } from '../data/dataset.ts';
import { GATHER } from '../data/sample.ts';
import { SCATTER, SURVEY } from '../design/moments.ts';
import { GRAM, TRIANGLE } from './curvature.ts';
import { PAIRS } from './label-pairs.ts';
import { ASSESS, SWEEP } from './sweep.ts';

/** Every way in which a fit reads its data, so that a worker can run a pass from its name. */
export const PASSES = [SURVEY, SCATTER, GATHER, SWEEP, ASSESS, GRAM, TRIANGLE, PAIRS] as Pass<unknown, unknown>[];
