import type { RowBlocks, Rows } from '../data/dataset.ts';
import { asBlocks } from '../data/slabs.ts';
import { featureCount } from '../design/basis.ts';
import { termNoise } from '../design/polynomial.ts';
import { type Block, diagonal, part, upload } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { RbfitError } from '../support/errors.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { clamp, range, sum } from '../support/vector.ts';
import { factorTriangle, termsAreDistinct } from './careful.ts';
import { clearsNoise, repaysRefinement, suitsCoarse } from './coarse.ts';
import { addGrams, GRAM, type GramOptions, type Linearization, overflow, systemShape, TRIANGLE } from './curvature.ts';
import { type Factor, factorGram, type GramFactor } from './factor.ts';
import { leftOut } from './left-out.ts';
import { CHEAP_FLOPS, EXACT_ROWS, type LeftOut, type Method, type Problem } from './problem.ts';
import type { Curvature } from './review.ts';
import type { Whitening } from './whitening.ts';

/** With an estimated error above this, the careful route is taken. Refinement repairs errors up to the second. */
const TRUSTED = { withStandardErrors: 1e-7, withRefinement: 3e-3 };
/** Sampled curvature has this many rows a feature. */
const SAMPLED_ROWS = { trial: 2, iterative: 4, early: 24 };

/** Refuses at once a problem whose square matrices cannot fit. */
export function checkMemory({ engine }: Job, order: number, matrices: number, advice: string): void {
  const room = 0.92 * engine.granularity.memory;
  if (8 * matrices * order ** 2 <= room) return;
  const most = Math.floor(Math.sqrt(room / 8 / matrices) / 100) * 100;
  throw new RbfitError('too-large', `${order} basis functions do not fit in memory; about ${most} do. ${advice}`);
}

/** Whether forming HᵀH over all rows would cost more than iterating. */
export const isIterative = ({ engine }: Job, rows: number, features: number) =>
  rows > EXACT_ROWS && features * (1 - (2 * SAMPLED_ROWS.iterative * features) / rows) > engine.granularity.denseLimit;

/** A problem's weighted least-squares systems and their factors, by the fast or the careful route as they need. */
export class Systems implements Curvature {
  factors: Factor[] = [];
  method: Method = 'cholesky';
  readonly iterative: boolean;
  /** Whether coarse products may serve. It ends when they prove too coarse. */
  #coarse: boolean;
  readonly #job: Job;
  readonly #problem: Problem;
  readonly #whitening: Whitening | undefined;
  readonly #kept: Block | undefined;
  readonly #count: number;
  readonly #grams: Block[];
  readonly #lowers: Block[];
  #about!: { linearization: Linearization; whitened: Float64Array };
  #hasGrams = false;
  #triangles: Matrix[] | undefined;

  constructor(job: Job, problem: Problem, whitening: Whitening | undefined, kept?: Block) {
    const { data, structure, response, intercepts } = problem;
    const count = featureCount(structure);
    const { systems, order } = systemShape({
      structure,
      response: response.spec,
      coefficients: zeros(intercepts.length, 0),
    });
    this.#job = job;
    this.#problem = problem;
    this.#whitening = whitening;
    this.#count = count;
    this.iterative = problem.tol === undefined && isIterative(job, data.count, count);
    this.#coarse = suitsCoarse(job, problem);
    this.#kept = kept;
    this.#grams = range(systems).map(() => job.engine.allocate(order, order));
    // Only least squares solves one Gram matrix at several λ, and so needs it kept.
    const reused = response.linear && !this.iterative;
    this.#lowers = this.#grams.map((gram) =>
      reused ? job.engine.allocate(count, count) : part(gram, 0, count, 0, count),
    );
  }

  get exact(): boolean {
    return !this.#problem.response.coupled;
  }

  /**
   * Counting each label's rivals gives faster steps and a fairer leave-one-out error. The search does without: the
   * caution of a label's own curvature offsets the optimism of one Newton step at a small λ.
   */
  get #rivals(): boolean {
    return !this.exact && !this.#problem.rough;
  }

  /**
   * Whether to start on float32 basis values. Whitening would magnify their errors, rows outside memory cost more
   * to read once more than they save, and kept values cost nothing.
   */
  get singlesServe(): boolean {
    return this.#coarse && !this.#whitening && !this.#kept && this.#problem.data.rows !== undefined;
  }

  get breadth(): number {
    return this.#count;
  }

  get rank(): number {
    return Math.min(...this.factors.map(({ rank }) => rank));
  }

  get sampledRows(): number | undefined {
    // This many rows a feature about balance the cost of the sample against that of the passes that it saves.
    const gain = (this.#coarse && this.#job.engine.granularity.coarseGain) || 1;
    const balanced = Math.round(1.15 * Math.sqrt((gain * this.#problem.data.count) / this.#count));
    if (this.iterative) return clamp(balanced, SAMPLED_ROWS.iterative, SAMPLED_ROWS.early) * this.#count;
    const rows = Math.max(4000, SAMPLED_ROWS.early * this.#count);
    return this.#problem.data.count > 3 * rows && this.method === 'cholesky' ? rows : undefined;
  }

  /** Sets the coefficients about which the systems are formed, as they are and whitened. */
  moveTo(coefficients: Matrix, whitened: Float64Array, fromTargets?: Float64Array): void {
    const { structure, response } = this.#problem;
    const linearization = { structure, response: response.spec, coefficients, fromTargets, rivals: this.#rivals };
    this.#about = { linearization, whitened };
    this.#hasGrams = false;
    this.#triangles = undefined;
  }

  /** The Gram matrices over all rows. */
  async grams(): Promise<Block[]> {
    if (this.#hasGrams) return this.#grams;
    const job = this.#job;
    const { data, response } = this.#problem;
    if (data.rows) await this.#sumAll(data.rows, false);
    else {
      const sums = await data.run(GRAM, this.#packed(), job);
      for (const [system, gram] of this.#grams.entries()) job.engine.write(gram, sums[system]);
    }
    if (this.#grams.some((gram) => !Number.isFinite(sum(job.engine.read(diagonal(gram)))))) throw overflow();
    this.#hasGrams = response.linear;
    return this.#grams;
  }

  /** Factors the systems over all rows. Gives the factors if the fast route served. */
  async factor(lambda: number): Promise<GramFactor[] | undefined> {
    const { data, structure, response, tol, rough } = this.#problem;
    const small = data.count * this.#count ** 2 < CHEAP_FLOPS;
    const strict = !rough && (small || !structure.radial);
    const truncation = {
      tol,
      noise: Number.EPSILON * Math.max(16, Math.sqrt(this.#count), data.count ** 0.4),
      terms: structure.polynomial.terms.length,
      termNoise: termNoise(structure.polynomial),
      sharedNoise: this.#whitening?.noise ?? 0,
    };
    // With no penalty, only singular values tell whitened features from amplified noise.
    const drowned = lambda === 0 && this.#whitening !== undefined;
    if (this.method === 'cholesky' && !drowned && (tol === undefined || response.linear)) {
      await this.grams();
      const factors = (await this.#dropsNothing()) ? await this.#factorGrams(lambda) : undefined;
      const limit = strict ? TRUSTED.withStandardErrors : TRUSTED.withRefinement;
      if (
        factors?.every(
          ({ error }, k) => error < limit && termsAreDistinct(this.#job.engine, this.#lowers[k], truncation),
        )
      ) {
        this.factors = factors;
        return factors;
      }
    }
    this.#triangles ??= await data.run(TRIANGLE, this.#packed(), this.#job);
    const ridge = { lambda, free: structure.free };
    const factors = [];
    for (const [system, triangle] of this.#triangles.entries()) {
      const lower = this.#lowers[system];
      factors.push(await factorTriangle(this.#job, triangle, lower, ridge, this.#aboutOf(system), truncation));
    }
    this.factors = factors;
    this.method = factors.some(({ truncated }) => truncated) ? 'svd' : 'qr';
    return undefined;
  }

  /** Factors an approximation from coarse products over all rows, unless those would be too coarse or save nothing. */
  async factorCoarsely(lambda: number): Promise<GramFactor[] | undefined> {
    const { data, response, rough } = this.#problem;
    // Rows outside memory cost more to read again than the products save, and standard errors need exact ones.
    if (!data.rows || !this.#coarse || this.#hasGrams || lambda === 0) return undefined;
    if (response.linear) {
      if (rough || !repaysRefinement(this.#job, this.#problem)) return undefined;
      // A small trial keeps a problem that is too ill-conditioned from wasting a pass.
      await this.#sumSample(SAMPLED_ROWS.trial * this.#count, true);
      if (!(await this.#adoptCoarse(lambda, data.count))) return undefined;
    }
    await this.#sumAll(data.rows, true);
    return this.#adoptCoarse(lambda, data.count);
  }

  /** Factors an approximation from a sample of the rows, to precondition with. */
  async factorSample(lambda: number, count: number): Promise<void> {
    if (this.iterative) this.method = 'conjugate-gradient';
    if (this.#coarse) {
      await this.#sumSample(count, true);
      if (await this.#adoptCoarse(lambda, count)) return;
    }
    const rows = Math.min(count, this.sampledRows ?? count);
    for (let shift = 16 * Number.EPSILON * Math.sqrt(this.#count); shift < 1; shift *= 1000) {
      await this.#sumSample(rows, false);
      const factors = await this.#factorGrams(lambda, shift);
      if (!factors) continue;
      this.factors = factors;
      return;
    }
    throw overflow();
  }

  /** The solutions of all systems, one row an output. */
  target(): Float64Array {
    const all = new Float64Array(this.#about.whitened.length);
    for (const [system, { solution }] of this.factors.entries()) all.set(solution, system * solution.length);
    return all;
  }

  /** The product of each output's row with its system's inverse. */
  solve(vectors: Float64Array): Float64Array {
    const { engine } = this.#job;
    const mark = engine.mark();
    const block = upload(engine, { data: vectors, rows: vectors.length / this.#count, columns: this.#count });
    const each = block.rows / this.factors.length;
    for (const [system, factor] of this.factors.entries()) factor.solve(part(block, system * each, each));
    const result = engine.read(block);
    engine.release(mark);
    return result;
  }

  async effectiveDof(): Promise<number> {
    let total = 0;
    for (const factor of this.factors) total += await factor.effectiveDof();
    return this.exact ? total : total * (1 - 1 / this.factors.length);
  }

  leftOut(coefficients: Matrix, rows: Rows): Promise<LeftOut> {
    const { factors } = this;
    const about = this.#about.linearization.coefficients;
    return leftOut(
      this.#job,
      { ...this.#problem, coefficients, factors, about, whitening: this.#whitening, rivals: this.#rivals },
      rows,
    );
  }

  async roots(): Promise<Matrix[]> {
    const roots: Matrix[] = [];
    for (const factor of this.factors) roots.push(await factor.root());
    return roots;
  }

  async #sum(blocks: RowBlocks, options: GramOptions, kept?: Block): Promise<void> {
    for (const gram of this.#grams) this.#job.engine.clear(gram);
    const linearization = { ...this.#about.linearization, coarse: options.coarse && this.singlesServe, kept };
    if (kept) linearization.coefficients = { ...linearization.coefficients, data: this.#about.whitened };
    await addGrams(this.#job, blocks, linearization, this.#whitening, this.#grams, options);
  }

  #sumAll(rows: Rows, coarse: boolean): Promise<void> {
    const { response, rough } = this.#problem;
    const onRows = response.linear && !rough ? (done: number) => this.#job.advance(done / rows.x.rows) : undefined;
    return this.#sum(asBlocks(rows), { coarse, onRows }, this.#kept);
  }

  async #sumSample(count: number, coarse: boolean): Promise<void> {
    const { data, structure } = this.#problem;
    const rows = await this.#problem.sample(count);
    const pieces = [rows];
    // The centers reach the thin parts of the data, which a sample misses.
    if (structure.radial) pieces.push(standIns(structure.radial.centers, rows));
    const scale = data.count / (rows.x.rows + (pieces[1]?.x.rows ?? 0));
    await this.#sum(pieces.flatMap(asBlocks), { scale, coarse });
  }

  /** Takes the factors of the coarse products just summed, if the noise that they have on `rows` rows allows it. */
  async #adoptCoarse(lambda: number, rows: number): Promise<GramFactor[] | undefined> {
    const factors = await this.#factorGrams(lambda);
    if (!factors?.every((factor) => clearsNoise(factor, rows))) {
      this.#coarse = false;
      return undefined;
    }
    this.factors = factors;
    return factors;
  }

  /** Whether every singular value is well above the caller's cut. */
  async #dropsNothing(): Promise<boolean> {
    const { tol } = this.#problem;
    if (tol === undefined) return true;
    const [factor] = (await this.#factorGrams(0)) ?? [];
    return factor !== undefined && factor.error < TRUSTED.withRefinement && factor.condition() * tol < 0.5;
  }

  async #factorGrams(lambda: number, shift = 0): Promise<GramFactor[] | undefined> {
    const ridge = { lambda, free: this.#problem.structure.free };
    const factors: GramFactor[] = [];
    for (const [system, gram] of this.#grams.entries()) {
      const factor = await factorGram(this.#job, gram, this.#lowers[system], ridge, this.#aboutOf(system), shift);
      if (!factor) return undefined;
      factors.push(factor);
    }
    return factors;
  }

  #aboutOf(system: number): Float64Array {
    const { whitened } = this.#about;
    const length = whitened.length / this.#grams.length;
    return whitened.subarray(system * length, (system + 1) * length);
  }

  #packed() {
    return { ...this.#about.linearization, whitening: this.#whitening?.pack(), count: this.#problem.data.count };
  }
}

/** Rows at the given points, with the weights and offsets of sampled ones. Only their curvature is used. */
function standIns(x: Matrix, { y, weights, offset }: Rows): Rows {
  return { x, y: zeros(x.rows, y.columns), weights: weights?.subarray(0, x.rows), offset: offset?.subarray(0, x.rows) };
}
