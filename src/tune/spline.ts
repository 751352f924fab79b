import type { KdTree } from '../centers/kd-tree.ts';
import { type Rows, selectRows, sliceRows } from '../data/dataset.ts';
import { embed } from '../design/chart.ts';
import { momentsOf } from '../design/moments.ts';
import { polynomialOf } from '../design/polynomial.ts';
import { placeIn } from '../design/space.ts';
import { scoped } from '../engine/job.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { leftOutErrors, solveInterpolant } from '../solve/interpolant.ts';
import { relativeMiss, type Spline, splineStructure } from '../solve/spline.ts';
import { fromArrays } from '../support/matrix.ts';
import { drawIndices, randomStream } from '../support/random.ts';
import { median, range } from '../support/vector.ts';
import { bestOf, climb } from './climb.ts';
import type { Study } from './study.ts';
import type { Trial } from './tuner.ts';

/** Up to this many points, candidates are compared on all of them. */
const WHOLE_POINTS = 1000;
/** A candidate that misses its own points by more than this share of their range does not interpolate. */
const TOLERATED_MISS = 1e-8;

/** Points that are solved together. Those from `first` on are left out in turn. */
interface Plot {
  sites: Rows;
  first: number;
}

export interface SplineRequest {
  /** Candidates. With none, any positive width may be chosen. */
  widths?: readonly number[];
  smoothing: number | 'auto';
}

type Shape = Omit<Spline, 'width' | 'smoothing'>;

/**
 * The points to compare candidates on. The best width and smoothing depend on how densely the points lie, so a large
 * set is sampled in whole neighborhoods, each judged away from its rim.
 */
export function drawPlots({ seed }: Study, sites: Rows, tree: KdTree, local: boolean): Plot[] {
  if (sites.x.rows <= WHOLE_POINTS) return [{ sites, first: 0 }];
  const [count, size] = local ? [16, 200] : [5, 500];
  return drawIndices(sites.x.rows, count, randomStream(seed, 'plots')).map((middle) => {
    const inward = tree
      .nearest(middle, size)
      .rows.map((row) => tree.order[row])
      .reverse();
    return { sites: selectRows(sites, inward), first: 0.4 * size };
  });
}

/** Chooses the width and the smoothing by leave-one-out. */
export class SplineTuner {
  readonly trials: Trial[] = [];
  readonly #study: Study;
  readonly #plots: Plot[];
  readonly #request: SplineRequest;

  constructor(study: Study, plots: Plot[], request: SplineRequest) {
    this.#study = study;
    this.#plots = plots;
    this.#request = request;
  }

  async tune(shape: Shape): Promise<{ spline: Spline; error: number }> {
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
    const starts = [1, 1e-3, 1e3].map((factor) => factor * unit);
    const smoothed = await climb(attempt, { starts, ratio: 10, affordable: () => true });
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
  async #score(spline: Spline): Promise<{ spline: Spline; error: number }> {
    const { job, survey, columns } = this.#study;
    const variances = survey.y.squares.map((squares) => squares / survey.y.weight || 1);
    let [relative, absolute, count, miss] = [0, 0, 0, 0];
    for (const { sites, first } of this.#plots) {
      const polynomial = polynomialOf(columns, momentsOf(embed(spline.chart, sites.x)), spline.degree, true);
      const structure = splineStructure(spline, polynomial, sites.x);
      const errors = await scoped(job, async () => {
        const interpolant = await solveInterpolant(job, structure, sites, spline);
        miss = Math.max(miss, relativeMiss(interpolant.residuals, survey.y));
        return leftOutErrors(interpolant, sliceRows(sites, first, sites.x.rows));
      });
      for (const [at, error] of errors.data.entries()) {
        if (!Number.isFinite(error)) continue;
        relative += error ** 2 / variances[at % errors.columns];
        absolute += error ** 2;
        count += 1 / errors.columns;
      }
    }
    const { kernel, width, smoothing } = spline;
    const { rows } = this.#plots[0].sites.x;
    if (count > 0)
      this.trials.push({
        kernel,
        width,
        lambda: smoothing,
        penalty: 'kernel',
        centers: rows,
        rows,
        error: absolute / count,
      });
    job.advance(1 - 20 / (20 + this.trials.length));
    const penalty = smoothing === 0 && miss > TOLERATED_MISS ? Math.log(miss / TOLERATED_MISS) : 0;
    return { spline, error: relative / (count || 1) + penalty };
  }
}
