import type { Job } from '../engine/job.ts';
import type { KernelName } from '../formulas/kernels.ts';
import { minimize } from '../linalg/minimize.ts';
import { type Matrix, transpose, zeros } from '../support/matrix.ts';
import { dot, joined, plusScaled, sum } from '../support/vector.ts';
import type { Geometry, Layout, Shaping } from './geometry.ts';
import { type Evidence, likelihoodOf } from './likelihood.ts';
import { WARP_PARAMETERS } from './warping.ts';

/** `variances` has the logarithms of the noise above its least, and of what a group shares. */
export type Parameters = Shaping & { variances: Float64Array };

/** A Gaussian process on a learned space. */
export interface Process extends Layout {
  kernel: KernelName;
  parameters: Parameters;
}

/** `cost` is the negative log-likelihood plus the prior's share. */
export type Scored = Process & { cost: number };

/** The data that processes are compared on. */
export interface Arena {
  job: Job;
  geometry: Geometry;
  evidence: Evidence;
  blocks: number[][];
  /** Divides the log-likelihood, which overstates its evidence where the errors are not Gaussian. */
  temperature: number;
  /** Is shown each block's tensions, whenever slopes are taken. */
  onBlock?(rows: number[], tensions: Float64Array): void;
}

/**
 * The standard deviations of the priors, which keep what the data cannot tell near no change. Under a wider one
 * on the scales, a small table's likelihood settles on columns that fit it by chance.
 */
const PRIOR = { zoom: 4, variances: 10, scales: 0.4, categories: 0.4, steps: 1.5, warps: 1, bend: 2, mixing: 0.3 };
/** How firmly the spread of the scales is known beforehand, in degrees of freedom. */
const SPREAD_FREEDOM = { least: 10, each: 2 };
const ALL = ['zoom', 'variances', 'scales', 'categories', 'steps', 'warps', 'mixing'] as const;
const FEW = ALL.slice(0, 2);

export const isBend = (at: number) => at % WARP_PARAMETERS === WARP_PARAMETERS - 1;

/**
 * Labels and small counts agree exactly between close neighbors, which the likelihood would take for a signal with no
 * noise at all. Other targets need only enough noise to keep the kernel matrix definite despite rounding.
 */
const leastNoise = ({ discrete }: Evidence) => (discrete ? 0.2 : 1e-12);
export const noiseOf = (evidence: Evidence, { variances }: Parameters) => leastNoise(evidence) + Math.exp(variances[0]);

/** The prior's share of the cost, and the slopes of that. */
function priorOf({ columnOf }: Geometry, { parameters, axes }: Process): { cost: number; slopes: Parameters } {
  const columns = new Set(axes.map((axis) => columnOf[axis]));
  const used = new Set(axes);
  const slopes = { ...parameters };
  for (const key of ALL) {
    slopes[key] = parameters[key].map((parameter, at) => {
      const idle = key === 'scales' ? !columns.has(at) : key === 'warps' && !used.has(Math.floor(at / WARP_PARAMETERS));
      return idle ? 0 : parameter / (key === 'warps' && isBend(at) ? PRIOR.bend : PRIOR[key]) ** 2;
    });
  }
  const squares = (key: keyof Parameters) => dot(slopes[key], parameters[key]);
  // The scales share one unknown spread, as in a multivariate t, so that clear differences loosen the hold on all.
  const freedom = SPREAD_FREEDOM.least + SPREAD_FREEDOM.each * columns.size;
  const excess = squares('scales') / freedom;
  const cost = sum(ALL.map((key) => (key === 'scales' ? freedom * Math.log1p(excess) : squares(key)))) / 2;
  return { cost, slopes: { ...slopes, scales: slopes.scales.map((slope) => slope / (1 + excess)) } };
}

/**
 * A process's cost. If that is finite and they are `wanted`, also the leave-one-out residuals and its slopes: in the
 * zoom and the variances, and with `everything` in all other parameters too.
 */
export async function costOf(
  { job, geometry, evidence, blocks, temperature, onBlock }: Arena,
  process: Process,
  everything: boolean,
  wanted = (_cost: number) => true,
): Promise<{ cost: number; slopes?: Parameters; residuals?: Matrix }> {
  const { kernel, parameters } = process;
  const { places, pullBack } = geometry.at(process, parameters);
  const noise = noiseOf(evidence, parameters);
  const covariance = { kernel, places, noise, shared: Math.exp(parameters.variances[1]) };
  const prior = priorOf(geometry, process);
  const costAt = (value: number) => value / temperature + prior.cost;
  const { value, detail } = await likelihoodOf(
    job,
    evidence,
    blocks,
    covariance,
    (each) => wanted(costAt(each)),
    onBlock,
  );
  if (!detail) return { cost: costAt(value) };

  const variances = Float64Array.of(detail.noise * (1 - leastNoise(evidence) / noise), detail.shared);
  const slopes: Parameters = { ...pullBack(detail.places, everything), variances };
  for (const key of everything ? ALL : FEW) slopes[key] = plusScaled(prior.slopes[key], 1 / temperature, slopes[key]);
  return { cost: costAt(value), slopes, residuals: detail.residuals };
}

/** Each row's error when it is left out of its block, or zeros where the process has no likelihood. */
export async function residualsOf(arena: Arena, process: Process): Promise<Matrix> {
  const { rows, columns } = arena.evidence.y;
  const { residuals } = await costOf(arena, process, false);
  return residuals ? transpose(residuals) : zeros(rows, columns);
}

/** Moves the zoom and the variances toward the likeliest, and with `everything` all other parameters too. */
export async function improve(
  arena: Arena,
  process: Process,
  everything: boolean,
  evaluations: number,
): Promise<Scored> {
  const keys = everything ? ALL : FEW;
  const pack = (parameters: Parameters) => joined(keys.map((key) => parameters[key]));
  const unpack = (point: Float64Array): Process => {
    const parameters = { ...process.parameters };
    let at = 0;
    for (const key of keys) {
      parameters[key] = point.subarray(at, at + parameters[key].length);
      at += parameters[key].length;
    }
    return { ...process, parameters };
  };
  const evaluate = async (point: Float64Array, wanted: (value: number) => boolean) => {
    const { cost, slopes } = await costOf(arena, unpack(point), everything, wanted);
    return { value: cost, gradient: slopes && pack(slopes) };
  };
  const tolerance = (0.05 + 1e-4 * arena.blocks.length * arena.blocks[0].length) / arena.temperature;
  const { point, value } = await minimize(evaluate, pack(process.parameters), {
    evaluations,
    tolerance,
    longestStep: 2,
  });
  return { ...unpack(point), cost: value };
}
