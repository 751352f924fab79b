import { sliceRows } from '../data/dataset.ts';
import { embed } from '../design/chart.ts';
import { momentsOf } from '../design/moments.ts';
import { polynomialOf } from '../design/polynomial.ts';
import { placeIn } from '../design/space.ts';
import { scoped } from '../engine/job.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { leftOutErrors, solveInterpolant } from '../solve/interpolant.ts';
import { relativeMiss, type Spline, splineStructure } from '../solve/spline.ts';
import { fromArrays } from '../support/matrix.ts';
import { median, range } from '../support/vector.ts';
import { bestOf, climb } from './climb.ts';
import { binned, drawPlots, type Field, type Plot } from './plots.ts';
import type { Study } from './study.ts';
import type { Trial } from './tuner.ts';

/** A candidate that misses its own points by more than this share of their range does not interpolate. */
const TOLERATED_MISS = 1e-8;
const LEAST_DETAIL = 0.05;

export interface SplineRequest {
  /** Candidates. With none, any positive width may be chosen. */
  widths?: readonly number[];
  smoothing: number | 'auto';
  local: boolean;
}

type Shape = Omit<Spline, 'width' | 'smoothing'>;

interface Scored {
  spline: Spline;
  error: number;
  /** The effective parameters for each point. */
  detail: number;
}

/** Chooses the space, the width and the smoothing by leave-one-out. `shapes` differ only in their space. */
export async function tuneSpline(study: Study, field: Field, shapes: Shape[], request: SplineRequest) {
  const trials: Trial[] = [];
  let plots = drawPlots(study, field, request.local);
  let best = await bestOf(shapes, (shape) => new SplineTuner(study, plots, request, trials).tune(shape));
  // A smoothing that flattens whole plots can only be judged on wider ones.
  for (let coarse = field; request.smoothing === 'auto' && plots.length > 1 && best.detail < LEAST_DETAIL; ) {
    coarse = await binned(study, coarse);
    plots = drawPlots(study, coarse, request.local);
    best = await new SplineTuner(study, plots, request, trials).tune(best.spline);
  }
  return { spline: best.spline, trials };
}

class SplineTuner {
  readonly #study: Study;
  readonly #plots: Plot[];
  readonly #request: SplineRequest;
  readonly #trials: Trial[];

  constructor(study: Study, plots: Plot[], request: SplineRequest, trials: Trial[]) {
    this.#study = study;
    this.#plots = plots;
    this.#request = request;
    this.#trials = trials;
  }

  async tune(shape: Shape): Promise<Scored> {
    const { widths, smoothing } = this.#request;
    const { spacing, span } = this.#distances(shape);
    const atWidth = (width: number) =>
      smoothing === 'auto' ? this.#tuneSmoothing(shape, width, spacing) : this.#score({ ...shape, width, smoothing });
    if (widths) return bestOf(widths, atWidth);
    const starts = [3 * spacing, spacing, Math.max(9 * spacing, span / 4)];
    return climb(atWidth, { starts, ratio: 2, bounds: [spacing / 1000, 30 * span], affordable: () => true });
  }

  async #tuneSmoothing(shape: Shape, width: number, spacing: number) {
    const unit = this.#kernelChange(shape, spacing / width);
    const attempt = (smoothing: number) => this.#score({ ...shape, width, smoothing });
    // The error is flat at both ends, so a walk must start near its dip.
    const rough = await bestOf([1, 1e-2, 1e2, 1e-4, 1e4], (factor) => attempt(factor * unit));
    const start = rough.spline.smoothing;
    const smoothed = await climb(async (smoothing) => (smoothing === start ? rough : attempt(smoothing)), {
      starts: [start],
      ratio: 5,
      affordable: () => true,
    });
    const { spline, error } = smoothed;
    // A smoothing that is too small to matter is reported as none.
    if (spline.smoothing > 1e-2 * unit) return smoothed;
    const exact = await attempt(0);
    return exact.error <= error ? exact : smoothed;
  }

  /** How much the kernel changes from z to 2z, which is the size against which a smoothing is large or small. */
  #kernelChange({ kernel, alpha }: Shape, z: number): number {
    const { host } = this.#study.job;
    const mark = host.mark();
    const values = host.allocate(2, 1);
    const basis = { kernel, alpha, manhattan: false, centers: fromArrays([[0]]), widths: Float64Array.of(1) };
    host.loadBasis(basis).values(fromArrays([[z], [2 * z]]), values);
    const [near, far] = host.read(values);
    host.release(mark);
    return Math.max(Math.abs(far - near), KERNELS[kernel].scaleFree ? Math.abs(near) : 1e-3 * Math.abs(near)) || 1;
  }

  /** The typical distance to a point's second neighbor, and across a plot. */
  #distances({ chart, space }: Shape): { spacing: number; span: number } {
    const sorted = this.#plots.flatMap(({ sites }) => {
      const { data, rows, columns } = placeIn(space, embed(chart, sites.x));
      return range(Math.min(rows, 32)).map((probe, _, probes) => {
        const from = Math.floor((probe * rows) / probes.length) * columns;
        const squares = new Float64Array(rows);
        for (let at = 0; at < data.length; at++) {
          squares[Math.floor(at / columns)] += (data[at] - data[from + (at % columns)]) ** 2;
        }
        return squares.sort();
      });
    });
    const atRank = (rank: number) => Math.sqrt(median(sorted.map((all) => all[Math.min(rank, all.length - 1)]))) || 1;
    return { spacing: atRank(2), span: atRank(Infinity) };
  }

  /** The mean squared leave-one-out error, with each output in units of its own variance. */
  async #score(spline: Spline): Promise<Scored> {
    const { job, survey, columns } = this.#study;
    const variances = survey.y.squares.map((squares) => squares / survey.y.weight || 1);
    const isAuto = this.#request.smoothing === 'auto';
    let [relative, absolute, count, miss, detail] = [0, 0, 0, 0, 0];
    for (const { sites, first } of this.#plots) {
      const polynomial = polynomialOf(columns, momentsOf(embed(spline.chart, sites.x)), spline.degree, true);
      const structure = splineStructure(spline, polynomial, sites.x);
      const errors = await scoped(job, async () => {
        const interpolant = await solveInterpolant(job, structure, sites, spline);
        miss = Math.max(miss, relativeMiss(interpolant.residuals, survey.y));
        detail += (await interpolant.effectiveDof()) / sites.x.rows / this.#plots.length;
        return leftOutErrors(interpolant, sliceRows(sites, first, sites.x.rows));
      });
      for (const [at, error] of errors.data.entries()) {
        if (!Number.isFinite(error)) continue;
        const weight = (isAuto && sites.weights?.[first + Math.floor(at / errors.columns)]) || 1;
        relative += (weight * error ** 2) / variances[at % errors.columns];
        absolute += weight * error ** 2;
        count += weight / errors.columns;
      }
    }
    const { kernel, width, smoothing } = spline;
    const { rows } = this.#plots[0].sites.x;
    if (count > 0)
      this.#trials.push({
        kernel,
        width,
        lambda: smoothing,
        penalty: 'kernel',
        centers: rows,
        rows,
        error: absolute / count,
      });
    job.advance(1 - 20 / (20 + this.#trials.length));
    const penalty = smoothing === 0 && miss > TOLERATED_MISS ? Math.log(miss / TOLERATED_MISS) : 0;
    return { spline, detail, error: relative / (count || 1) + penalty };
  }
}
