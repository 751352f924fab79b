import { range } from '../support/vector.ts';
import { type Arena, costOf, improve, type Scored } from './process.ts';
import type { Thresholds } from './thresholds.ts';

/** The longest axes that are searched for a threshold, and the clearest of those that are tried. */
const MOST = { searched: 24, tried: 4 };
/** In widths. Unless this gap gains a unit of log-likelihood, no other is tried. */
const FIRST_GAP = 1 / 4;
/** The shares of the points that may lie on each half of a ramp. */
const BLURS = [0.003, 0.01, 0.04];
/** A ramp is as soft as it can be for this loss of log-likelihood, since a sharp one in the wrong place costs more. */
const SOFTNESS = 1.5;

/** The process with a step at each of the clearest thresholds that gains `price`. Nothing else is refitted. */
export async function withSteps(arena: Arena, process: Scored, price: number): Promise<Scored> {
  const { geometry } = arena;
  const spreads = geometry.at(process, process.parameters).spreads();
  const columns = range(process.axes.length)
    .sort((a, b) => spreads[b] - spreads[a])
    .map((a) => process.axes[a])
    .filter((axis) => geometry.familyOf(axis))
    .slice(0, MOST.searched)
    .map((axis) => geometry.thresholdsOf(axis));
  if (columns.length === 0) return process;
  const onBlock: Arena['onBlock'] = (rows, tensions) => {
    for (const thresholds of columns) thresholds.add(rows, tensions);
  };
  await costOf({ ...arena, onBlock }, process, false);
  const clearest = columns
    .map((thresholds) => ({ thresholds, ...thresholds.clearest() }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  // Among points that all lie within a width of each other, a gap counts by their spread.
  const gap = FIRST_GAP * Math.min(1, Math.hypot(...spreads) / 2);
  let best = process;
  for (const { thresholds, below } of clearest.slice(0, MOST.tried)) {
    const rival = await withStep(arena, best, thresholds, below, gap);
    if (rival.cost < best.cost - price) best = rival;
  }
  return best;
}

/** The process without the steps that no longer gain `price`. */
export async function withoutIdleSteps(arena: Arena, process: Scored, price: number): Promise<Scored> {
  let best = process;
  for (const index of range(process.steps.length).reverse()) {
    const others = (_: unknown, at: number) => at !== index;
    const parameters = { ...best.parameters, steps: best.parameters.steps.filter(others) };
    const rival = await improve(arena, { ...best, steps: best.steps.filter(others), parameters }, false, 0);
    if (rival.cost < best.cost + price) best = rival;
  }
  return best;
}

async function withStep(arena: Arena, process: Scored, thresholds: Thresholds, below: number, firstGap: number) {
  const { parameters } = process;
  const attempt = (gap: number, blur: number) => {
    const steps = [...process.steps, { ...thresholds.stepAt(below, blur), logGap: Math.log(gap) - parameters.zoom[0] }];
    const rival = { ...process, steps, parameters: { ...parameters, steps: Float64Array.of(...parameters.steps, 0) } };
    return improve(arena, rival, false, 0);
  };
  const narrow = await attempt(firstGap, 0);
  if (!(narrow.cost < process.cost - 1)) return narrow;
  const wide = await attempt(4 * firstGap, 0);
  const gap = wide.cost < narrow.cost ? 4 * firstGap : firstGap;
  let best = wide.cost < narrow.cost ? wide : narrow;
  let least = best.cost;
  for (const blur of BLURS) {
    const softer = await attempt(gap, blur);
    if (!(softer.cost < least + SOFTNESS)) break;
    [best, least] = [softer, Math.min(least, softer.cost)];
  }
  return best;
}
