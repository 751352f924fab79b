import { momentsOf } from '../design/moments.ts';
import type { KernelName } from '../formulas/kernels.ts';
import { transpose } from '../support/matrix.ts';
import { clamp, dot, largest, range, sum } from '../support/vector.ts';
import { neighborhoods } from './likelihood.ts';
import { type Arena, improve, isBend, type Process, residualsOf, type Scored } from './process.ts';
import type { Effort } from './request.ts';
import { screenFor } from './screen.ts';
import { withoutIdleSteps, withSteps } from './steps.ts';

/** The most axes for a start from all of them alone, for warps of any shape, and for a full metric. */
const MOST_AXES = { unscreened: 16, shaped: 40, mixed: 24 };
/** The log-likelihood that each parameter of a stage must gain. A useless one gains a half, or less under a tight prior. */
const PRICE = { scales: 0.25, screened: 1, shapes: 1, steps: 2.25, mixing: 1 };
/** The parameters that a warp counts for under its prior, and a step with its choice among all thresholds. */
const FREEDOM = { shape: 1.5, step: 4 };
/** A gain in log-likelihood, for each row, that no slow convergence explains. */
const CLEAR_LEAD = 0.2;
/** Steps spoil a gradient, so they must explain this share of the targets' variance, however small the noise. */
const LEAST_JUMP = 3e-4;
const QUICK_BLOCKS = 5;
const HOTTEST = 20;
/** Where a kernel's likeliest zoom tends to lie, from that of `matern32`. */
const ZOOM_OFFSET: Partial<Record<KernelName, number>> = { gaussian: 0.5, matern52: 0.3, matern12: -0.7 };

const cheapest = (rivals: Scored[]) => rivals.reduce((best, rival) => (rival.cost < best.cost ? rival : best));

/** Holds the likeliest process so far. Each stage offers it more freedom, and keeps what pays. */
export class Learner {
  best!: Scored;
  tuned = 1;
  readonly #arena: Arena;
  readonly #effort: Effort;
  readonly #screen: ReturnType<typeof screenFor>;
  #scaled = false;

  constructor(arena: Arena, effort: Effort) {
    this.#arena = arena;
    this.#effort = effort;
    this.#screen = screenFor(arena.geometry.plain);
  }

  async begin(kernel: KernelName): Promise<void> {
    const plain = { kernel, axes: range(this.#arena.geometry.plain.rows), warping: 'none' as const, steps: [] };
    const process = await this.#isotropic(plain);
    await this.#temper(process);
    this.best = await this.#measure(process);
  }

  /** Gives each column its own scale, draws in long tails, and drops the columns that do not pay. */
  async learnScales(warping: Process['warping']): Promise<void> {
    const { evidence } = this.#arena;
    const all = this.best.axes;
    const bent = await this.#measure({ ...this.best, warping });
    const { warps } = bent.parameters;
    // Where the bends do harm at first, they start all but straight.
    const eased = {
      ...bent.parameters,
      warps: warps.map((_, at) => (isBend(at) && bent.cost > this.best.cost ? 2 : 0)),
    };
    const rivals = [await this.#pruned(await this.#improve({ ...bent, parameters: eased }, true, 0.5, true))];
    const promising = all.length > MOST_AXES.unscreened ? this.#screen(all, evidence.y) : [];
    if (promising.length > 0 && promising.length < all.length / 2) {
      const few = await this.#isotropic({ ...bent, axes: this.#wholeSets(promising) });
      const lean = await this.#measure(await this.#improve(few, true, 0.3, true));
      // These axes were picked for their fit, and one that acts only with others would not come back.
      if (lean.cost < rivals[0].cost - PRICE.screened * promising.length) rivals.push(lean);
    }
    const lopsided = await this.#lopsided(bent);
    const single = lopsided && (await this.#measure(await this.#improve(lopsided, true, 0.5, true)));
    // Columns that start short are slow to grow back, so a slight lead is not enough.
    if (single && single.cost < rivals[0].cost - (CLEAR_LEAD * evidence.y.rows) / this.#arena.temperature)
      rivals.push(single);
    let rival = cheapest(rivals);
    for (let round = 0; round < 3; round++) {
      const revived = await this.#revived(rival);
      this.#regroup(revived ?? rival);
      rival = await this.#improve(revived ?? rival, true, round === 0 ? 0.7 : 0.4);
      if (!revived) break;
    }
    rival = await this.#pruned(rival);
    this.best = cheapest([await this.#measure(this.best), await this.#measure(bent)]);
    this.#scaled = await this.#consider(rival, this.#influence(rival), PRICE.scales);
  }

  async chooseKernel(kernels: readonly KernelName[]): Promise<void> {
    const rivals: Scored[] = [];
    for (const kernel of kernels.length > 1 ? kernels : []) {
      const zoom = this.best.parameters.zoom.map((value) => value + (ZOOM_OFFSET[kernel] ?? 0));
      rivals.push(
        await this.#improve({ ...this.best, kernel, parameters: { ...this.best.parameters, zoom } }, false, 0.27, true),
      );
    }
    const chosen = rivals.length > 0 ? cheapest(rivals) : this.best;
    this.#regroup(chosen);
    await this.#temper(chosen);
    this.best = await this.#improve(chosen, this.#scaled, 0.35);
  }

  async learnShapes(): Promise<void> {
    if (this.best.axes.length > MOST_AXES.shaped) return;
    const rival = await this.#improve({ ...this.best, warping: 'shapes' }, true, 1);
    await this.#consider(rival, FREEDOM.shape * this.#influence(rival), PRICE.shapes);
  }

  /** Parts the points at thresholds where the targets jump. Tells whether it found any. */
  async learnSteps(): Promise<boolean> {
    const arena = this.#arena;
    const [smooth, { blocks, evidence }] = [this.best, arena];
    if (this.#effort.stepRounds === 0) return false;
    this.#regroup(smooth, true);
    this.best = await this.#measure(smooth);
    const price = FREEDOM.step * PRICE.steps;
    const least = LEAST_JUMP * sum(momentsOf(evidence.y, evidence.weights).squares);
    for (let round = 0; round < this.#effort.stepRounds; round++) {
      const parted = await withSteps(arena, this.best, price);
      if (parted === this.best) break;
      const rival = await withoutIdleSteps(arena, await this.#improve(parted, true, 0.5), price);
      const added = Math.max(1, rival.steps.length - this.best.steps.length);
      if (!(await this.#consider(rival, FREEDOM.step * added, PRICE.steps, least))) break;
    }
    if (this.best.steps.length > 0) return true;
    [this.best, arena.blocks] = [smooth, blocks];
    return false;
  }

  async learnMixing(): Promise<void> {
    const count = this.best.axes.length + this.best.steps.length;
    if (count < 2 || count > MOST_AXES.mixed) return;
    const parameters = { ...this.best.parameters, mixing: new Float64Array(count ** 2) };
    const rival = await this.#improve({ ...this.best, parameters }, true, 1);
    const influence = Math.max(2, this.#influence(rival));
    await this.#consider(rival, (influence * (influence - 1)) / 2, PRICE.mixing);
  }

  /** The likeliest single width, from the best of a wide, a middling and a narrow start. */
  async #isotropic(layout: Omit<Process, 'parameters'>): Promise<Scored> {
    const { geometry } = this.#arena;
    const extent = Math.hypot(...geometry.at(layout, geometry.neutral(0)).spreads());
    const starts: Scored[] = [];
    for (const zoom of [-1, 0.5, 2]) {
      const process = {
        ...layout,
        parameters: { ...geometry.neutral(zoom - Math.log(extent)), variances: Float64Array.of(-2, -2) },
      };
      if (this.#arena.blocks.length === 0) this.#regroup(process);
      starts.push(await this.#improve(process, false, 0, true));
    }
    return this.#improve(cheapest(starts), false, 0.3, true);
  }

  /** A start on which one column alone counts, if that is likelier: other columns can hide a fast wave along it. */
  async #lopsided(process: Process): Promise<Scored | undefined> {
    const { geometry, blocks } = this.#arena;
    const columns = [...new Set(geometry.columnOf)];
    if (columns.length < 2 || columns.length > MOST_AXES.unscreened) return undefined;
    const cost = (start: Process) => improve({ ...this.#arena, blocks: blocks.slice(0, 1) }, start, false, 1);
    const starts: Scored[] = [];
    for (const column of columns) {
      const scales = process.parameters.scales.map((_, j) => (j === column ? 3 : 0));
      const parameters = { ...geometry.neutral(-2), scales, variances: Float64Array.of(-2, -2) };
      starts.push(await cost({ ...process, parameters }));
    }
    const best = cheapest(starts);
    return best.cost < (await cost(process)).cost ? best : undefined;
  }

  /** Keeps the longest axes, as many as pay for themselves. */
  async #pruned(process: Process): Promise<Scored> {
    const spreads = this.#spreads(process);
    const rivals = [await this.#measure(process)];
    // With few axes a short one does no harm, and may matter more once the kernel is chosen.
    for (const share of process.axes.length > MOST_AXES.unscreened ? [0.01, 0.03, 0.1] : [0.003]) {
      const axes = this.#wholeSets(process.axes.filter((_, a) => spreads[a] >= share * largest(spreads)));
      if (axes.length < rivals[rivals.length - 1].axes.length) rivals.push(await this.#measure({ ...process, axes }));
    }
    return cheapest(rivals);
  }

  /** Brings back the dropped axes along which the residuals still vary. */
  async #revived(process: Process): Promise<Process | undefined> {
    const { geometry } = this.#arena;
    const dropped = range(geometry.plain.rows).filter((axis) => !process.axes.includes(axis));
    if (dropped.length === 0) return undefined;
    const found = this.#screen(dropped, await residualsOf(this.#arena, process));
    if (found.length === 0) return undefined;
    const scales = process.parameters.scales.slice();
    const longest = Math.max(...process.axes.map((axis) => scales[geometry.columnOf[axis]]));
    for (const axis of found) scales[geometry.columnOf[axis]] = longest - 1;
    return {
      ...process,
      axes: this.#wholeSets([...process.axes, ...found]),
      parameters: { ...process.parameters, scales },
    };
  }

  /** The axes in order, with any that share a sphere or a circle with one of them. */
  #wholeSets(axes: readonly number[]): number[] {
    const { columnOf } = this.#arena.geometry;
    const columns = new Set(axes.map((axis) => columnOf[axis]));
    return range(columnOf.length).filter((axis) => columns.has(columnOf[axis]));
  }

  /** Takes `rival` if it gains enough for the parameters that it adds, and saves `least` of the squared misses. */
  async #consider(rival: Scored, parameters: number, price: number, least = 0): Promise<boolean> {
    if (!(rival.cost < this.best.cost - price * parameters)) return false;
    // The likelihood also gains by tracking uneven noise, which does nothing for the predictions.
    const [before, after] = [await this.#squaredMisses(this.best), await this.#squaredMisses(rival)];
    if ((after.length / 2) * Math.log(sum(before) / sum(after)) < price * parameters) return false;
    if (sum(before) - sum(after) < least) return false;
    this.best = rival;
    this.tuned += parameters * this.#arena.temperature;
    return true;
  }

  /** The number of axes that bear on the distances, with short ones counted in part. */
  #influence(process: Process): number {
    const spreads = this.#spreads(process);
    return sum(spreads.map((spread) => Math.min(1, (20 * spread) / largest(spreads)) ** 2));
  }

  #spreads(process: Process): number[] {
    return this.#arena.geometry.at(process, process.parameters).spreads();
  }

  /** A few mistaken labels carry all the evidence, so by chance a parameter gains (kurtosis − 1) / 2 times as much. */
  async #temper(process: Process): Promise<void> {
    if (!this.#arena.evidence.discrete) return;
    const squares = await this.#squaredMisses(process);
    const kurtosis = (squares.length * dot(squares, squares)) / sum(squares) ** 2;
    this.#arena.temperature = clamp((kurtosis - 1) / 2 || 1, 1, HOTTEST);
  }

  /** The weighted squares of the leave-one-out residuals. */
  async #squaredMisses(process: Process): Promise<Float64Array> {
    const { data, columns } = await residualsOf(this.#arena, process);
    return data.map((residual, at) => this.#arena.evidence.weights[Math.floor(at / columns)] * residual ** 2);
  }

  /** Costs from before this are no longer comparable. */
  #regroup(process: Process, slanted = process.steps.length > 0): void {
    const { places } = this.#arena.geometry.at(process, process.parameters);
    this.#arena.blocks = neighborhoods(transpose(places), this.#effort.metricBlock, slanted);
  }

  /** Spends `share` of a stage's evaluations, on a few blocks only if `quick`. */
  #improve(process: Process, everything: boolean, share: number, quick = false): Promise<Scored> {
    const { blocks } = this.#arena;
    const stride = quick ? Math.ceil(blocks.length / QUICK_BLOCKS) : 1;
    const arena = { ...this.#arena, blocks: blocks.filter((_, k) => k % stride === 0) };
    return improve(arena, process, everything, Math.ceil(share * this.#effort.metricSteps));
  }

  #measure(process: Process): Promise<Scored> {
    return this.#improve(process, false, 0);
  }
}
