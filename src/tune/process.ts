import type { Job } from '../engine/job.ts';
import type { KernelName } from '../formulas/kernels.ts';
import { minimize } from '../linalg/minimize.ts';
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
}

/** The standard deviations of the normal priors, which keep what the data cannot tell near no change. */
const PRIOR = { zoom: 4, variances: 10, scales: 2.5, warps: 1, bend: 2, mixing: 0.3 };
const ALL = ['zoom', 'variances', 'scales', 'warps', 'mixing'] as const;

export const isBend = (at: number) => at % WARP_PARAMETERS === WARP_PARAMETERS - 1;

/**
 * Labels and small counts agree exactly between close neighbors, which the likelihood would take for a signal with no
 * noise at all. Other targets need only enough noise to keep the kernel matrix definite despite rounding.
 */
const leastNoise = ({ discrete }: Evidence) => (discrete ? 0.2 : 1e-12);
export const noiseOf = (evidence: Evidence, { variances }: Parameters) => leastNoise(evidence) + Math.exp(variances[0]);

/** A process's cost, the slopes of that in its parameters, and its leave-one-out residuals. */
export async function costOf({ job, geometry, evidence, blocks, temperature }: Arena, process: Process) {
  const { kernel, parameters, axes } = process;
  const { places, pullBack } = geometry.at(process, parameters);
  const noise = noiseOf(evidence, parameters);
  const shared = Math.exp(parameters.variances[1]);
  const likelihood = await likelihoodOf(job, evidence, blocks, { kernel, places, noise, shared });
  const variances = Float64Array.of(likelihood.noise * (1 - leastNoise(evidence) / noise), likelihood.shared);
  const slopes: Parameters = { ...pullBack(likelihood.places), variances };

  let cost = Number.isNaN(likelihood.value) ? Infinity : likelihood.value / temperature;
  for (const key of ALL) slopes[key] = slopes[key].map((slope) => slope / temperature);
  const columns = new Set(axes.map((axis) => geometry.columnOf[axis]));
  const used = new Set(axes);
  for (const key of ALL) {
    for (const [at, parameter] of parameters[key].entries()) {
      if ((key === 'scales' && !columns.has(at)) || (key === 'warps' && !used.has(Math.floor(at / WARP_PARAMETERS))))
        continue;
      const precision = (key === 'warps' && isBend(at) ? PRIOR.bend : PRIOR[key]) ** -2;
      cost += (precision * parameter ** 2) / 2;
      slopes[key][at] += precision * parameter;
    }
  }
  return { cost, slopes, residuals: likelihood.residuals };
}

/** Moves the zoom and the variances toward the likeliest, and with `everything` all other parameters too. */
export async function improve(
  arena: Arena,
  process: Process,
  everything: boolean,
  evaluations: number,
): Promise<Scored> {
  const keys = everything ? ALL : ALL.slice(0, 2);
  const pack = (parameters: Parameters) => Float64Array.from(keys.flatMap((key) => [...parameters[key]]));
  const unpack = (point: Float64Array): Process => {
    const parameters = { ...process.parameters };
    let at = 0;
    for (const key of keys) {
      parameters[key] = point.subarray(at, at + parameters[key].length);
      at += parameters[key].length;
    }
    return { ...process, parameters };
  };
  const evaluate = async (point: Float64Array) => {
    const { cost, slopes } = await costOf(arena, unpack(point));
    return { value: cost, gradient: pack(slopes) };
  };
  const tolerance = (0.05 + 1e-4 * arena.blocks.length * arena.blocks[0].length) / arena.temperature;
  const { point, value } = await minimize(evaluate, pack(process.parameters), {
    evaluations,
    tolerance,
    longestStep: 2,
  });
  return { ...unpack(point), cost: value };
}
