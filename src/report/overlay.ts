import { range } from '../support/vector.ts';
import type { Evidence, Output } from './evidence.ts';
import type { Amount } from './probe.ts';

// What is drawn over a curve or a surface: the rows and the centers.

const MOST_CENTERS = 500;

export const offsetNote = ({ encoding }: Evidence) => (encoding.needsOffset ? 'The offset is 0.' : '');

/** The drawn rows' targets as they would be without an offset or exposure. Empty where the link hides that. */
export function observed({ rows: { offset }, dots, model }: Evidence, { actual }: Output): Float64Array {
  const values = actual.subarray(0, dots);
  if (!offset) return values;
  if (model.summary.link === 'log') return values.map((value, i) => value / Math.exp(offset[i]));
  return model.summary.link === 'identity' ? values.map((value, i) => value - offset[i]) : new Float64Array();
}

/** The centers to draw, and what to say of them. */
export function centersOf({ model: { summary } }: Evidence, { centers }: Amount, mark: string) {
  if (centers.length === 0) return { shown: [], note: '' };
  if (centers.length >= summary.rows) return { shown: [], note: 'Every fitted row is a center.' };
  const count = Math.min(centers.length, MOST_CENTERS);
  const shown = range(count).map((i) => Math.floor((i * centers.length) / count));
  return {
    shown,
    note: `${mark} are ${count < centers.length ? `${count} of the ${centers.length}` : 'the'} centers.`,
  };
}
