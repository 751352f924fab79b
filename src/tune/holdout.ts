import type { Rows } from '../data/dataset.ts';
import { range, sum } from '../support/vector.ts';
import { type Fold, foldsOf } from './folds.ts';
import type { Judge } from './judge.ts';
import type { Request } from './request.ts';
import { type Shape, structureOf } from './shape.ts';
import type { Study } from './study.ts';
import type { Trial } from './tuner.ts';

/**
 * Judging centers that were placed by looking at the targets. A row that helped to place them cannot judge them, even
 * when it is left out of the fit, so each fold places its own.
 */

/** Like `foldsOf`, but never leave-one-out. */
export function separateFolds(rows: Rows, validation: Request['validation']): Fold[] {
  return foldsOf({ ...rows, groups: rows.groups ?? Float64Array.from(range(rows.x.rows)) }, validation);
}

/** Scores one shape for each of the judge's folds, at their best common λ. `fixed` tries `start` alone. */
export async function scoreShapes(
  study: Study,
  request: Request,
  judge: Judge,
  shapes: Shape[],
  start: number,
  fixed = false,
): Promise<Trial> {
  const { kernel, width, penalty } = shapes[0];
  const structures = new Map(judge.folds.map(({ train }, k) => [train, structureOf(study, request, shapes[k])]));
  const [[train, { radial }]] = structures;
  const verdict = await judge.score({
    structureFor: (rows) => structures.get(rows) as ReturnType<typeof structureOf>,
    penalty,
    tol: request.tol,
    lambdas: request.lambdas ?? (fixed ? [start] : undefined),
    start,
  });
  return { kernel, width, penalty, centers: radial.centers.rows, rows: train.x.rows, ...verdict };
}

/** A number tuned on the held-out rows alone flatters their error as much as this many tuned on all rows would. */
export const tunedOn = ({ data }: Study, folds: readonly Fold[]) =>
  data.count / sum(folds.map(({ test }) => test.x.rows));
