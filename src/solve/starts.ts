import { inMemory } from '../data/dataset.ts';
import { RbfitError } from '../support/errors.ts';
import { descend, type Landscape, type Point } from './descent.ts';
import type { Objective } from './objective.ts';
import { CLOSE, earlyRows } from './review.ts';
import type { Systems } from './systems.ts';

/** A fit to a sample that needs more steps than this has found too little in it to go by. */
const MOST_SAMPLED_STEPS = 8;

export interface Beginning {
  objective: Objective;
  systems: Systems;
  lambda: number;
  /** The last fit or the constant. */
  latest: Float64Array;
}

/**
 * The fit to the rows of the sampled curvature, which saves a first fit its early passes, and the constant's objective
 * as those rows show it. Nothing if the fit is poor.
 */
export async function sampledStart(
  { objective, systems, lambda, latest }: Beginning,
  landscape: Landscape,
): Promise<{ point: Point; magnitude: number } | undefined> {
  const { data, sample, start } = objective.problem;
  const count = earlyRows(systems);
  // With no penalty, the sample could lead out of the span in which the solution of least norm lies.
  if (!count || start || lambda === 0 || !objective.hasIntercept) return undefined;
  const rows = await sample(count);
  const weights = (rows.weights ?? new Float64Array(count).fill(1)).map((weight) => (weight * data.count) / count);
  const few = { data: inMemory({ ...rows, weights }) };
  const onSample: Landscape = {
    ...landscape,
    evaluate: (coefficients) => objective.at(coefficients, lambda, few),
    // How fast steps shrink here says nothing of how well the sample stands for all rows.
    review: (point, { promise }) => landscape.review(point, { promise, contraction: 0 }),
    // The sample's own minimum is off by about a row's share for each feature, so to come closer to it gains nothing.
    tolerance: Math.max(CLOSE, objective.features / count / 4),
    mostSteps: MOST_SAMPLED_STEPS,
  };
  const constant = await onSample.evaluate(latest);
  const outcome = Number.isFinite(constant.objective) ? await descend(onSample, constant) : undefined;
  if (!outcome?.converged) return undefined;
  const point = await objective.at(outcome.point.coefficients, lambda, { coarse: systems.singlesServe });
  return point.objective < constant.objective ? { point, magnitude: constant.objective } : undefined;
}

/** The latest coefficients, or else the classical first step from predictors near the targets. */
export async function validStart({ objective, systems, lambda, latest }: Beginning): Promise<Point> {
  const { response, intercepts } = objective.problem;
  const here = await objective.at(latest, lambda);
  if (Number.isFinite(here.objective) && (objective.hasIntercept || here.descent.some(Boolean))) return here;
  const means = new Float64Array(intercepts.length);
  response.means({ data: intercepts, rows: 1, columns: means.length }, means);
  systems.moveTo(objective.restore(latest), latest, means);
  await systems.factor(lambda);
  const first = await objective.at(systems.target(), lambda);
  if (Number.isFinite(first.objective)) return first;
  // Offsets can push rows out of range, and a large enough intercept brings them back.
  for (let size = 1 / 64; objective.hasIntercept && size < 1e12; size *= 2) {
    for (const shift of [size, -size]) {
      const moved = latest.map((value, at) =>
        at % objective.features ? value : value + shift * (Math.abs(value) || 1),
      );
      const point = await objective.at(moved, lambda);
      if (Number.isFinite(point.objective)) return point;
    }
  }
  const { family, link } = response.spec;
  const message = `No coefficients were found that keep every ${family} mean in range under the ${link} link. Use another link, or keep the intercept.`;
  throw new RbfitError('invalid-data', message);
}
