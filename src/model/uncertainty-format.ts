import * as z from 'zod/mini';
import { featureCount, type Structure } from '../design/basis.ts';
import { fromArrays, type Matrix, toArrays, zeros } from '../support/matrix.ts';
import { range } from '../support/vector.ts';
import { insist } from './damage.ts';
import { index, nonNegative, numbers, positive } from './schemas.ts';
import type { Uncertainty } from './uncertainty.ts';

const rows = z.array(numbers);
const triangle = rows.check(z.refine((lines) => lines.every((line, i) => line.length === i + 1)));

export const uncertaintySchema = z.object({
  roots: z.optional(z.array(triangle)),
  kriging: z.optional(
    z.object({
      anchors: z.array(index).check(z.minLength(1)),
      standInWidth: z.optional(positive),
      span: rows,
      trend: rows,
      trendImage: rows,
      lower: triangle,
      least: nonNegative,
    }),
  ),
  reach: z.optional(
    z.object({ empty: z.array(index), radius: nonNegative, fade: positive, pinned: z.optional(nonNegative) }),
  ),
  outputs: z.array(z.object({ floor: nonNegative, scale: nonNegative, signal: nonNegative, dispersion: nonNegative })),
  freedom: z.number().check(z.gte(1)),
  weight: positive,
});

type Saved = z.infer<typeof uncertaintySchema>;

const pack = ({ data, rows: order }: Matrix) =>
  range(order).map((i) => Array.from(data.subarray(i * order, i * order + i + 1)));

function unpack(lines: number[][]): Matrix {
  const lower = zeros(lines.length, lines.length);
  for (const [i, line] of lines.entries()) lower.data.set(line, i * lines.length);
  return lower;
}

export function saveUncertainty({ roots, kriging, ...rest }: Uncertainty): Saved {
  return {
    ...structuredClone(rest),
    roots: roots?.map(pack),
    kriging: kriging && {
      ...kriging,
      anchors: [...kriging.anchors],
      span: toArrays(kriging.span),
      trend: toArrays(kriging.trend),
      trendImage: toArrays(kriging.trendImage),
      lower: pack(kriging.lower),
    },
  };
}

export function restoreUncertainty(saved: Saved, structure: Structure, outputs: number): Uncertainty {
  const { roots, kriging, reach } = saved;
  const count = featureCount(structure);
  const centers = structure.radial?.centers.rows ?? 0;
  insist(saved.outputs.length === outputs, 'uncertainty.outputs does not match the outputs');
  if (roots) {
    const separate = [1, outputs].includes(roots.length) && roots.every((root) => root.length === count);
    insist(
      separate || (roots.length === 1 && roots[0].length === outputs * count),
      'uncertainty.roots has the wrong shape',
    );
  }
  if (reach) {
    const known = reach.empty.length < centers && reach.empty.every((j) => j < centers);
    insist(known, 'uncertainty.reach does not match the centers');
  }
  if (!kriging) return { ...saved, roots: roots?.map(unpack), kriging };

  const { anchors, span, trend, trendImage, lower } = kriging;
  const order = anchors.length;
  insist(
    anchors.every((j) => j < centers) &&
      lower.length === order &&
      lower.every((line, i) => line[i] > 0) &&
      [trend, trendImage].every((lines) => lines.length === structure.polynomial.terms.length) &&
      [span, trend, trendImage].every((lines) => lines.every((line) => line.length === order)),
    'uncertainty.kriging has the wrong shape',
  );
  return {
    ...saved,
    roots: roots?.map(unpack),
    kriging: {
      ...kriging,
      span: fromArrays(span, order),
      trend: fromArrays(trend, order),
      trendImage: fromArrays(trendImage, order),
      lower: unpack(lower),
    },
  };
}
