import * as z from 'zod/mini';
import { Cover } from '../centers/cover.ts';
import { embed } from '../design/chart.ts';
import { dimensionsOf, placeIn } from '../design/space.ts';
import type { Patchwork } from '../solve/patchwork.ts';
import { fromBase64, toBase64 } from '../support/base64.ts';
import { rowRange, stackRows } from '../support/matrix.ts';
import { largest, sum } from '../support/vector.ts';
import { badModel, insist, insistOnChart, insistOnSpace, MOST_CHARACTERS, modelTooLarge } from './damage.ts';
import { localSurface } from './local-surface.ts';
import { chart, index, kernelName, nonNegative, numbers, positive, space } from './schemas.ts';
import type { Surface } from './surface.ts';

/** Base64 takes four characters for three bytes, and the rest of the file needs some room. */
const MOST_SAVED_BYTES = 0.72 * MOST_CHARACTERS;

/** The long lists are base64 of little-endian float64, or of int32 for `members`. */
export const localSchema = z.object({
  kind: z.literal('local'),
  spline: z.object({ chart, space, kernel: kernelName, alpha: positive, manhattan: z.boolean(), width: positive }),
  terms: z.array(z.array(index)),
  root: z.object({ middle: numbers, half: z.array(nonNegative) }),
  /** For each cell in turn, 1 if it is split and 0 if not. */
  splits: z.string(),
  sites: z.string(),
  means: z.string(),
  /** Each cell's count of members. The next two lists go cell by cell. */
  sizes: numbers,
  members: z.string(),
  coefficients: z.string(),
});

type Saved = z.infer<typeof localSchema>;

export function saveLocal({ spline, terms, cover, sites, places, patches }: Patchwork): Saved {
  const { chart, space, kernel, alpha, manhattan, width } = spline;
  const solved = patches.filter((patch) => patch !== undefined);
  const lists = {
    sites: [sites.data],
    means: [rowRange(places, sites.rows, places.rows).data],
    members: solved.map(({ members }) => members),
    coefficients: solved.map(({ coefficients }) => coefficients.data),
  };
  const byteCount = (pieces: ArrayBufferView[]) => sum(pieces.map(({ byteLength }) => byteLength));
  if (byteCount(Object.values(lists).flat()) > MOST_SAVED_BYTES) {
    throw modelTooLarge('Keep the points and interpolate them again.');
  }
  const joined = (pieces: ArrayBufferView[]) => {
    const bytes = new Uint8Array(byteCount(pieces));
    let at = 0;
    for (const { buffer, byteOffset, byteLength } of pieces) {
      bytes.set(new Uint8Array(buffer, byteOffset, byteLength), at);
      at += byteLength;
    }
    return toBase64(bytes);
  };
  return {
    kind: 'local',
    ...structuredClone({ spline: { chart, space, kernel, alpha, manhattan, width }, terms, root: cover.cells[0] }),
    splits: cover.children.map((child) => Math.sign(child)).join(''),
    sites: joined(lists.sites),
    means: joined(lists.means),
    sizes: patches.map((patch) => patch?.members.length ?? 0),
    members: joined(lists.members),
    coefficients: joined(lists.coefficients),
  };
}

export function restoreLocal(saved: Saved, columns: number, outputs: number): Surface {
  const { spline, terms, root, splits, sizes } = saved;
  const dimensions = dimensionsOf(spline.space);
  insistOnChart(spline.chart, columns);
  insistOnSpace(spline.space, spline.chart);
  insist(
    terms.flat().every((axis) => axis < dimensions),
    'surface.terms does not match the columns',
  );
  insist(
    [root.middle, root.half].every(({ length }) => length === dimensions),
    'surface.root does not match the columns',
  );
  const cover = new Cover(root);
  for (let cell = 0; cell < cover.cells.length; cell++) if (splits[cell] === '1') cover.split(cell);
  const isSized = (size: number, cell: number) =>
    cell > 0 && cover.children[cell] ? size === 0 : Number.isInteger(size) && size > 0;
  const complete = [splits, sizes].every(({ length }) => length === cover.cells.length);
  insist(complete && sizes.every(isSized), 'surface.sizes does not match surface.splits');

  const sites = matrixOf(saved, 'sites', columns);
  const places = stackRows(placeIn(spline.space, embed(spline.chart, sites)), matrixOf(saved, 'means', dimensions));
  const members = new Int32Array(bytesOf(saved, 'members', 4));
  const known = members.length === sum(sizes) && members.every((member) => member >= 0 && member < places.rows);
  insist(known, 'surface.members does not match the sites');
  const coefficients = matrixOf(saved, 'coefficients', outputs);
  insist(
    coefficients.rows === sum(sizes.map((size) => size && size + terms.length)),
    'surface.coefficients has the wrong length',
  );
  let [member, coefficient] = [0, 0];
  const patches = sizes.map((size) => {
    if (size === 0) return undefined;
    const count = terms.length + size;
    member += size;
    coefficient += count;
    const { data } = rowRange(coefficients, coefficient - count, coefficient);
    return { members: members.subarray(member - size, member), coefficients: { data, rows: outputs, columns: count } };
  });
  return localSurface({ spline, terms, cover, sites, places, patches });
}

type List = 'sites' | 'means' | 'members' | 'coefficients';

function bytesOf(saved: Saved, list: List, itemBytes: number): ArrayBuffer {
  let bytes: ArrayBuffer;
  try {
    bytes = fromBase64(saved[list]).buffer;
  } catch {
    throw badModel(`surface.${list} is not base64, so it has been edited or damaged`);
  }
  insist(bytes.byteLength % itemBytes === 0, `surface.${list} is cut short`);
  return bytes;
}

function matrixOf(saved: Saved, list: List, columns: number) {
  const data = new Float64Array(bytesOf(saved, list, 8 * Math.max(columns, 1)));
  insist(Number.isFinite(largest(data)), `surface.${list} holds a number that is not finite`);
  return { data, rows: data.length / columns || 0, columns };
}
