import type { Rows } from '../data/dataset.ts';
import type { Space } from '../design/space.ts';
import { isDefinite, KERNELS, type KernelName } from '../formulas/kernels.ts';
import { largest } from '../support/vector.ts';
import { evidenceOf } from './evidence.ts';
import { Geometry } from './geometry.ts';
import { Learner } from './learner.ts';
import { noiseOf } from './process.ts';
import type { Request } from './request.ts';
import { needsStraightAxes } from './shape.ts';
import type { Study } from './study.ts';
import { type Hint, kernelCandidates } from './tuner.ts';

export interface Learned {
  space: Space;
  hint?: Hint;
  /** How many numbers were fitted. */
  tuned: number;
}

const LEAST_POINTS = 6;

/**
 * Fits a Gaussian process by its marginal likelihood, in stages of growing freedom: one width, a scale for each column,
 * the kernel, a warp of each column, steps, and a full metric. With a fixed scale, only the width, kernel and noise
 * move.
 */
export async function learnMetric(
  study: Study,
  request: Request,
  rows: Rows,
  start: Space,
  centers = Infinity,
): Promise<Learned> {
  const { job } = study;
  const { effort, manhattan } = request;
  // A model with few centers cannot use fine detail, and a row with many columns costs more.
  const most = Math.min(effort.metricRows / (1 + start.axes.length / 100), Math.max(1000, 8 * centers));
  const { evidence, points, unit } = evidenceOf(study, rows, most);
  const geometry = new Geometry(study, points, start);
  const dimensions = geometry.plain.rows;
  if (points.rows < LEAST_POINTS || !largest(geometry.plain.data) || !largest(evidence.y.data))
    return { space: start, tuned: 0 };

  const kernels = kernelCandidates(request).filter((name) => isCovariance(name, dimensions));
  const learner = new Learner({ job, geometry, evidence, blocks: [], temperature: 1 }, effort);
  const learning = request.scale === 'learned';
  const warpable = request.penalty === 'ridge' || !request.kernel || !needsStraightAxes(request.kernel);
  job.stage('learning the scales', 0.25);
  await learner.begin(kernels.length === 1 ? kernels[0] : 'matern32');
  if (learning) await learner.learnScales(warpable ? 'bends' : 'none');
  job.stage('choosing the kernel', 0.32);
  await learner.chooseKernel(kernels);
  job.stage('learning the shapes', 0.45);
  if (learning && warpable) await learner.learnShapes();
  const stepped = learning && warpable && !request.smooth && (await learner.learnSteps());
  // A jump calls for a rough kernel, which a step may have made needless. Labels jump elsewhere too.
  const smoother = kernels.slice(0, kernels.indexOf(learner.best.kernel) + 1);
  if (stepped && !evidence.discrete && smoother.length > 1) await learner.chooseKernel(smoother);
  if (learning && !manhattan) await learner.learnMixing();

  const { best, tuned } = learner;
  if (!Number.isFinite(best.cost)) return { space: start, tuned: 0 };
  const { spreads, space } = geometry.at(best, best.parameters);
  const width = learning ? 1 / largest(spreads()) : Math.exp(-best.parameters.zoom[0]);
  const own = evidence.repeats > 0 ? Math.exp(best.parameters.variances[1]) : 0;
  const hint = { kernel: best.kernel, width, lambda: (noiseOf(evidence, best.parameters) + own) * unit };
  return { space: learning ? space(width) : start, hint, tuned };
}

/** Whether the kernel is definite by itself, with a value of 1 at its center. */
function isCovariance(name: KernelName, dimensions: number): boolean {
  const { leastDegree, usesAlpha } = KERNELS[name];
  return leastDegree === undefined && !usesAlpha && isDefinite(name, false, dimensions);
}
