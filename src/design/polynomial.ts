import { RbfitError } from '../support/errors.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import type { InputColumn } from './inputs.ts';
import { type Moments, momentsOf, spreadOf } from './moments.ts';

/** Monomials of (coordinate − shift) · factor, which are far better conditioned than those of the raw values. */
export interface Polynomial {
  shift: number[];
  factor: number[];
  /** The coordinates that each term multiplies, in rising order with repeats. The intercept has none. */
  terms: number[][];
  /** Multiplies each term. */
  scales?: number[];
}

export const MOST_TERMS = 8000;

/** All monomials up to `degree`, by degree and then by column, less those that a category makes redundant. */
export function polynomialOf(
  columns: readonly InputColumn[],
  moments: Moments,
  degree: number,
  intercept: boolean,
): Polynomial {
  const terms: number[][] = intercept && degree >= 0 ? [[]] : [];
  if (degree <= 0) return { shift: [], factor: [], terms };
  const coordinates = Array.from(moments.mean, (_, j) => j);
  // With no intercept, the first category needs all of its levels.
  const whole = intercept ? undefined : columns.find(({ reference }) => reference);
  const used = coordinates.filter((j) => !columns[j]?.reference || columns[j] === whole);
  const exclusive = (a: number, b: number) =>
    columns[a]?.kind === 'indicator' && columns[b]?.kind === 'indicator' && columns[a].feature === columns[b].feature;
  let latest: number[][] = [[]];
  for (let power = 1; power <= degree && latest.length > 0; power++) {
    const previous = latest;
    latest = [];
    for (const term of previous) {
      for (const j of used) if (term.every((other) => j >= other && !exclusive(j, other))) latest.push([...term, j]);
      if (terms.length + latest.length <= MOST_TERMS) continue;
      const message = `A polynomial of degree ${degree} in ${used.length} columns has over ${MOST_TERMS} terms. Lower degree.`;
      throw new RbfitError('too-large', message);
    }
    terms.push(...latest);
  }
  // Shifting would bring back the intercept.
  const shift = coordinates.map((j) => (intercept ? moments.mean[j] : 0));
  const spread = (j: number) => spreadOf(moments, j) || (intercept ? 0 : Math.abs(moments.mean[j]));
  return { shift, factor: coordinates.map((j) => (spread(j) > 0 ? 1 / spread(j) : 0)), terms };
}

/** The same span, with each raw monomial divided by its standard deviation, so that a penalty treats them alike. */
export function standardizedTerms(polynomial: Polynomial, points: Matrix): Polynomial {
  if (polynomial.terms.every((term) => term.length <= 1)) return polynomial;
  const raw = { ...polynomial, shift: polynomial.shift.map(() => 0) };
  const moments = momentsOf(termValues(raw, points));
  return { ...raw, scales: raw.terms.map((_, t) => 1 / (spreadOf(moments, t) || 1)) };
}

/** The typical share of a term that is the rounding of its coordinates. It is large for columns far from zero. */
export function termNoise({ shift, factor, terms }: Polynomial): number {
  const shares = terms.map((term) => term.reduce((total, j) => total + Math.abs(shift[j] * factor[j]), 0));
  return Number.EPSILON * Math.sqrt(shares.reduce((total, share) => total + share * share, 0) / (terms.length || 1));
}

/** The plain monomials, in the caller's units. */
export function rawTerms({ shift, terms }: Polynomial): Polynomial {
  return { shift: shift.map(() => 0), factor: shift.map(() => 1), terms };
}

export function termValues({ shift, factor, terms, scales }: Polynomial, { data, rows, columns }: Matrix): Matrix {
  const count = terms.length;
  const values = zeros(rows, count);
  const out = values.data;
  const coordinates = new Float64Array(shift.length);
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < coordinates.length; j++) coordinates[j] = (data[i * columns + j] - shift[j]) * factor[j];
    for (let t = 0; t < count; t++) {
      const term = terms[t];
      let value = scales ? scales[t] : 1;
      for (let k = 0; k < term.length; k++) value *= coordinates[term[k]];
      out[i * count + t] = value;
    }
  }
  return values;
}

/** Adds the polynomial's slopes to `slopes`, which has one row for each point and output. */
export function addTermSlopes(polynomial: Polynomial, points: Matrix, coefficients: Matrix, slopes: Matrix): void {
  const { factor, terms, scales } = polynomial;
  const outputs = coefficients.rows;
  for (const [t, term] of terms.entries()) {
    for (const [position, j] of term.entries()) {
      const rest = { ...polynomial, terms: [term.toSpliced(position, 1)], scales: [factor[j] * (scales?.[t] ?? 1)] };
      const { data } = termValues(rest, points);
      for (let k = 0; k < outputs; k++) {
        const coefficient = coefficients.data[k * coefficients.columns + t];
        for (let i = 0; i < points.rows; i++)
          slopes.data[(i * outputs + k) * slopes.columns + j] += coefficient * data[i];
      }
    }
  }
}

/** Rewrites each row of coefficients, whose first entries are the terms', as those of the raw monomials. */
export function toRawCoefficients({ shift, factor, terms, scales }: Polynomial, coefficients: Matrix): Matrix {
  const { data, rows, columns } = coefficients;
  const raw = { data: data.slice(), rows, columns };
  if (!scales && terms.every((term) => term.length === 0)) return raw;
  for (let k = 0; k < rows; k++) raw.data.fill(0, k * columns, k * columns + terms.length);
  const indexOf = new Map(terms.map((term, t) => [term.join(), t]));
  for (const [t, term] of terms.entries()) {
    let expansion = new Map([['', scales?.[t] ?? 1]]);
    for (const j of term) {
      const next = new Map<string, number>();
      const add = (key: string, share: number) => next.set(key, (next.get(key) ?? 0) + share);
      for (const [key, share] of expansion) {
        add(key ? `${key},${j}` : `${j}`, share * factor[j]);
        if (shift[j] !== 0) add(key, -share * factor[j] * shift[j]);
      }
      expansion = next;
    }
    for (const [key, share] of expansion) {
      const target = indexOf.get(key) as number;
      for (let k = 0; k < rows; k++) raw.data[k * columns + target] += share * data[k * columns + t];
    }
  }
  return raw;
}

/** Such as `intercept`, `age` or `x1^2*x2`. */
export function termNames({ terms }: Polynomial, names: readonly string[]): string[] {
  return terms.map((term) => {
    const powers = [...new Set(term)].map((j) => {
      const power = term.filter((other) => other === j).length;
      return power > 1 ? `${names[j]}^${power}` : names[j];
    });
    return powers.join('*') || 'intercept';
  });
}
