import { type Matrix, zeros } from '../support/matrix.ts';
import { scramble } from '../support/random.ts';
import { type Rows, selectRows } from './dataset.ts';

export interface Sites {
  /** The first row of each distinct point, in the order met. */
  firsts: number[];
  /** Each row's index in `firsts`. */
  siteOf: Int32Array;
}

const NUMBER = new Float64Array(1);
const WORDS = new Int32Array(NUMBER.buffer);

function mix(hash: number, value: number): number {
  // Adding 0 turns -0 into 0.
  NUMBER[0] = value + 0;
  // The value is scrambled apart from the hash, so that the columns need not wait for each other.
  return (Math.imul(hash, 0x01000193) + scramble(scramble(WORDS[0]) ^ WORDS[1])) | 0;
}

/** Finds the rows that are equal in `points` and in each of `extras`. */
export function findSites({ data, rows, columns }: Matrix, extras: readonly Float64Array[] = []): Sites {
  const same = (a: number, b: number) => {
    for (let j = 0; j < columns; j++) if (data[a * columns + j] !== data[b * columns + j]) return false;
    return extras.every((values) => values[a] === values[b]);
  };
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * rows + 1))).fill(-1);
  const firsts: number[] = [];
  const siteOf = new Int32Array(rows);
  for (let i = 0; i < rows; i++) {
    let hash = 1;
    for (let j = 0; j < columns; j++) hash = mix(hash, data[i * columns + j]);
    for (const values of extras) hash = mix(hash, values[i]);
    let slot = scramble(hash) & (slots.length - 1);
    while (slots[slot] >= 0 && !same(firsts[slots[slot]], i)) slot = (slot + 1) & (slots.length - 1);
    if (slots[slot] < 0) slots[slot] = firsts.push(i) - 1;
    siteOf[i] = slots[slot];
  }
  return { firsts, siteOf };
}

/** One row a site, with the sum of its weights and the weighted mean of its targets. That changes no fit. */
export function mergeSites(rows: Rows, { firsts, siteOf }: Sites): Rows {
  if (firsts.length === rows.x.rows) return rows;
  const outputs = rows.y.columns;
  const weights = new Float64Array(firsts.length);
  const y = zeros(firsts.length, outputs);
  for (const [i, site] of siteOf.entries()) {
    const weight = rows.weights?.[i] ?? 1;
    weights[site] += weight;
    for (let k = 0; k < outputs; k++) {
      const at = site * outputs + k;
      y.data[at] += (weight / weights[site]) * (rows.y.data[i * outputs + k] - y.data[at]);
    }
  }
  return { ...selectRows(rows, firsts), y, weights };
}
