import { interpolateViridis } from 'd3-scale-chromatic';
import { encode } from 'fast-png';
import { extentOf, range } from '../support/vector.ts';
import type { Grid } from './grid-formats.ts';

const SHADES = 256;

/** A pixel for each node, with north at the top, from dark blue for the least value to yellow for the greatest. */
export function pngGrid({ axes: [x, y], values }: Grid): Uint8Array {
  const [width, height] = [x.values.length, y.values.length];
  const [low, high] = extentOf(values);
  const data = new Uint8Array(values.length);
  for (let row = 0; row < height; row++) {
    const from = (height - 1 - row) * width;
    for (let i = 0; i < width; i++)
      data[row * width + i] = Math.round(((SHADES - 1) * (values[from + i] - low)) / (high - low || 1));
  }
  const palette = range(SHADES).map((shade) => [
    ...Buffer.from(interpolateViridis(shade / (SHADES - 1)).slice(1), 'hex'),
  ]);
  const text = { Description: `Viridis, from ${low} to ${high}` };
  return encode({ width, height, data, channels: 1, palette, text });
}
