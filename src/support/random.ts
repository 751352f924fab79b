import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

/** Draws uniformly from [0, 1). */
export type Random = () => number;

/** Spreads each bit of an integer over all 32. */
export function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  const twice = Math.imul(once ^ (once >>> 15), 0x846ca68b);
  return twice ^ (twice >>> 16);
}

/** Each purpose has its own stream, so that one step's draws never shift another's. */
export function randomStream(seed: number, purpose: string): Random {
  let mixed = scramble(seed ^ scramble(Math.floor(seed / 2 ** 32)));
  for (let i = 0; i < purpose.length; i++) mixed = scramble(mixed + purpose.charCodeAt(i));
  const generator = xoroshiro128plus(mixed);
  return () => uniformFloat64(generator);
}

/** `count` distinct indices below `total`, in random order. Memory grows with `count` alone. */
export function drawIndices(total: number, count: number, random: Random): number[] {
  const moved = new Map<number, number>();
  return Array.from({ length: Math.min(count, total) }, (_, i) => {
    const j = i + Math.floor(random() * (total - i));
    const drawn = moved.get(j) ?? j;
    moved.set(j, moved.get(i) ?? i);
    return drawn;
  });
}
