export interface Climb {
  /** Positive values to try first. */
  starts: readonly number[];
  /** The ratio between neighboring tries. */
  ratio: number;
  bounds?: readonly [number, number];
  /** Whether another try can be afforded. The first is always made. */
  affordable(): boolean;
}

/** Errors closer than this share are a tie, which the earlier try wins. */
const TIE = 1e-6;
/** A walk that gains less than this share a step has reached a plateau. */
const PLATEAU = 1e-3;
const MOST_STEPS = 12;

export const improves = (error: number, best: number, margin = TIE) => error < best * (1 - margin);

/** Looks for the positive value with the least error: walks downhill in equal ratios, then tries a parabola's vertex. */
export async function climb<Result extends { error: number }>(
  attempt: (value: number) => Promise<Result>,
  { starts, ratio, bounds = [0, Infinity], affordable }: Climb,
): Promise<Result> {
  const tried: { position: number; result: Result }[] = [];
  let best: (typeof tried)[number] | undefined;
  const visit = async (value: number) => {
    const entry = { position: Math.log(value), result: await attempt(value) };
    tried.push(entry);
    tried.sort((a, b) => a.position - b.position);
    if (!best || improves(entry.result.error, best.result.error)) best = entry;
    return best;
  };
  let leader = await visit(starts[0]);
  for (const value of starts.slice(1)) if (affordable()) leader = await visit(value);

  for (let step = 0; step < MOST_STEPS && affordable(); step++) {
    const index = tried.indexOf(leader);
    const [below, above] = [tried[index - 1], tried[index + 1]];
    if (below && above) {
      const [left, right] = [below, above].map(({ position, result }) => ({
        reach: position - leader.position,
        rise: result.error - leader.result.error,
      }));
      const bend = right.rise / right.reach - left.rise / left.reach;
      const vertex = (left.reach * (right.rise / right.reach) - right.reach * (left.rise / left.reach)) / (2 * bend);
      const gain = (bend / (right.reach - left.reach)) * vertex ** 2;
      // On a grid, so that rounding in the errors cannot reach the value.
      const offset = Math.round(vertex * 32) / 32;
      if (offset && gain > PLATEAU * leader.result.error) leader = await visit(Math.exp(leader.position + offset));
      break;
    }
    const neighbor = below ?? above;
    if (neighbor && tried.length > 2 && !improves(leader.result.error, neighbor.result.error, PLATEAU)) break;
    const next =
      Math.exp(leader.position) *
      (above || (!below && leader.position > Math.log(bounds[1] / ratio)) ? 1 / ratio : ratio);
    if (next < bounds[0] || next > bounds[1]) break;
    leader = await visit(next);
  }
  return leader.result;
}

/** The candidate with the least error. */
export async function bestOf<Value, Result extends { error: number }>(
  candidates: readonly Value[],
  attempt: (candidate: Value) => Promise<Result>,
): Promise<Result> {
  let best = await attempt(candidates[0]);
  for (const candidate of candidates.slice(1)) {
    const result = await attempt(candidate);
    if (improves(result.error, best.error)) best = result;
  }
  return best;
}
