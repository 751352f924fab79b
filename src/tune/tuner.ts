import { nearestOf } from '../centers/kmeans.ts';
import { embed } from '../design/chart.ts';
import { momentsOf } from '../design/moments.ts';
import { dimensionsOf, placeIn, type Space } from '../design/space.ts';
import { NUMBERS } from '../formulas/arithmetic.ts';
import { KERNELS, type KernelName } from '../formulas/kernels.ts';
import type { Penalty } from '../solve/problem.ts';
import { linearize } from '../solve/sweep.ts';
import { type Matrix, rowRange, zeros } from '../support/matrix.ts';
import { range, sum } from '../support/vector.ts';
import { bestOf, climb, improves } from './climb.ts';
import { type Judge, type Verdict, weightOf } from './judge.ts';
import type { Request } from './request.ts';
import { kernelPenaltyObstacle, type Shape, structureOf } from './shape.ts';
import type { Study } from './study.ts';

/** One candidate of the search, at its best λ. */
export interface Trial extends Verdict {
  kernel: KernelName;
  width: number;
  penalty: Penalty;
  centers: number;
  /** The rows that it was fitted on. */
  rows: number;
}

export interface Choice extends Verdict {
  shape: Shape;
}

/** The kernel, width and λ under which the data is likeliest as a Gaussian process. */
export interface Hint {
  kernel: KernelName;
  width: number;
  lambda: number;
}

/** From the smoothest to the roughest. */
const SEARCHED_KERNELS: KernelName[] = ['gaussian', 'matern52', 'matern32', 'matern12'];

export function kernelCandidates({ kernel, smooth }: Request): KernelName[] {
  return kernel ? [kernel] : SEARCHED_KERNELS.filter((name) => !(smooth && KERNELS[name].rough));
}

/** The information in a row of weight 1 under the constant model. λ is relative to it. */
export function unitCurvature({ response, intercepts, survey }: Study): number {
  const eta = {
    data: intercepts.map((value) => value + (survey.offset?.mean[0] ?? 0)),
    rows: 1,
    columns: intercepts.length,
  };
  const { curvature } = linearize(response, eta, { x: zeros(1, 0), y: { ...eta, data: survey.y.mean } });
  return sum(curvature) / curvature.length;
}

/** Chooses the kernel, width, penalty and λ for given centers. */
export class Tuner {
  readonly trials: Trial[] = [];
  readonly #study: Study;
  readonly #request: Request;
  readonly #space: Space;

  constructor(study: Study, request: Request, space: Space) {
    this.#study = study;
    this.#request = request;
    this.#space = space;
  }

  /** The caller's penalty, or else `preferred` where it is possible. */
  penaltyFor(kernel: KernelName, preferred: Penalty): Penalty {
    const request = this.#request;
    return request.penalty ?? (kernelPenaltyObstacle(request, kernel, this.#space) ? 'ridge' : preferred);
  }

  /** Scores one shape at its best λ. `fixed` tries `start` alone. */
  async score(judge: Judge, shape: Shape, start?: number, fixed = false): Promise<Choice> {
    const request = this.#request;
    const { kernel, width, penalty, centers } = shape;
    const { train } = judge.folds[0];
    const first = start ?? this.#firstLambda(judge, shape);
    const verdict = await judge.score({
      structureFor: (rows) => structureOf(this.#study, request, shape, rows),
      penalty,
      everyPoint: centers === 'all',
      tol: request.tol,
      lambdas: request.lambdas ?? (fixed ? [first] : undefined),
      start: first,
    });
    const rows = train.x.rows;
    this.trials.push({ kernel, width, penalty, centers: centers === 'all' ? rows : centers.rows, rows, ...verdict });
    return { shape, ...verdict };
  }

  /** The best width for a shape, looked for near `near` if that is given, and otherwise over all that make sense. */
  tuneWidth(judge: Judge, shape: Omit<Shape, 'width'>, near?: Omit<Hint, 'kernel'>): Promise<Choice> {
    let lambda = near?.lambda;
    let cost = 0;
    const attempt = async (width: number) => {
      const before = judge.budget.left;
      const choice = await this.score(judge, { ...shape, width }, lambda);
      cost = before - judge.budget.left;
      // A λ from a plateau would strand the next search there.
      if (choice.error < 0.97 * this.#nullError) lambda = choice.lambda;
      return choice;
    };
    const given = this.#request.widths ?? (KERNELS[shape.kernel].scaleFree ? [1] : undefined);
    if (given) return bestOf(given, attempt);
    const { spacing, extent } = this.#distances(judge, shape.centers);
    const steps = Math.min(5, Math.ceil(Math.log((2 * extent) / spacing) / Math.log(2.5)));
    const ladder = range(steps + 1).map((step) => 2 * extent * (spacing / (2 * extent)) ** ((step + 1) / (steps + 1)));
    const starts = near ? [near.width] : ladder;
    const bounds = [Math.min(spacing / 4, ...starts), Math.max(50 * extent, ...starts)] as const;
    return climb(attempt, { starts, ratio: near ? 1.6 : 2, bounds, affordable: () => cost < judge.budget.left });
  }

  /** Tries the kernels outward from the likeliest while they come close to the best, and then the other penalty. */
  async tune(judge: Judge, centers: Shape['centers'], preferred: Penalty, hint?: Hint): Promise<Choice> {
    const kernels = kernelCandidates(this.#request);
    const shapeOf = (kernel: KernelName) => ({
      space: this.#space,
      kernel,
      centers,
      penalty: this.penaltyFor(kernel, preferred),
    });
    const origin = Math.max(0, kernels.indexOf(hint?.kernel ?? 'matern52'));
    const before = judge.budget.left;
    const first = shapeOf(kernels[origin]);
    let best = await this.tuneWidth(
      judge,
      first,
      hint?.kernel === first.kernel && first.penalty === 'kernel' ? hint : undefined,
    );
    const cost = before - judge.budget.left;
    for (const direction of [-1, 1]) {
      for (let k = origin + direction; kernels[k] && cost < judge.budget.left; k += direction) {
        const shape = shapeOf(kernels[k]);
        const near = { width: Math.min(best.shape.width, this.#distances(judge, centers).extent), lambda: best.lambda };
        const choice = await this.tuneWidth(judge, shape, near);
        if (!improves(choice.error, best.error, 2e-3)) break;
        best = choice;
      }
      if (best.shape.kernel !== first.kernel) break;
    }
    const other = this.penaltyFor(best.shape.kernel, best.shape.penalty === 'ridge' ? 'kernel' : 'ridge');
    if (other === best.shape.penalty || centers === 'all' || cost / 3 > judge.budget.left) return best;
    const rival = await this.score(judge, { ...best.shape, penalty: other });
    return improves(rival.error, best.error, 5e-3) ? rival : best;
  }

  get #nullError(): number {
    return this.#study.nullDeviance / this.#study.survey.y.weight;
  }

  /** The typical distances between a center and its nearest neighbor, and between any two. */
  #distances(judge: Judge, centers: Matrix | 'all'): { spacing: number; extent: number } {
    const { job, chart } = this.#study;
    const { x } = judge.folds[0].train;
    const [all, rows] = [centers === 'all' ? x : centers, x].map((each) => placeIn(this.#space, embed(chart, each)));
    const stretch = this.#request.manhattan ? Math.sqrt(dimensionsOf(this.#space)) : 1;
    const extent = Math.sqrt((2 * sum(momentsOf(rows).squares)) / rows.rows) * stretch || 1;
    const probes = Math.min(64, all.rows >> 2);
    if (probes === 0) return { spacing: extent / 2, extent };
    const { squared } = nearestOf(job.engine, rowRange(all, 0, probes), rowRange(all, probes, all.rows));
    const gaps = squared.filter((value) => value > 0).sort();
    const spacing = Math.sqrt(gaps[gaps.length >> 1]) * stretch || extent / 2;
    return { spacing: Math.min(extent, Math.max(spacing, extent / 1000)), extent };
  }

  /** A λ in proportion to a row's weight and to the size of the kernel's values. */
  #firstLambda(judge: Judge, { kernel, width, penalty, centers }: Shape): number {
    const { train } = judge.folds[0];
    const at = (z: number) => Math.abs(KERNELS[kernel].value(NUMBERS, z * z, this.#request.alpha ** 2));
    const size = Math.max(at(0), at(this.#distances(judge, centers).extent / width), at(0.5));
    return (
      0.3 * (weightOf(train) / train.x.rows) * unitCurvature(this.#study) * (penalty === 'ridge' ? size ** 2 : size)
    );
  }
}
