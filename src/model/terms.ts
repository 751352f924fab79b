import { Features, featureCount, type Structure } from '../design/basis.ts';
import type { Encoding } from '../design/encoding.ts';
import { rawTerms, termNames } from '../design/polynomial.ts';
import { type Engine, rowBuffer } from '../engine/engine.ts';
import { type Matrix, rowRange } from '../support/matrix.ts';
import { range } from '../support/vector.ts';

function coordinateNames({ chart }: Structure, { columns }: Encoding): string[] {
  const names = columns.map(({ name }) => name);
  if (chart.sphere) {
    names.splice(0, 2, 'sphere x', 'sphere y');
    names.push('sphere z');
  }
  for (const { column } of chart.periodic) {
    names.push(`sin(${names[column]})`);
    names[column] = `cos(${names[column]})`;
  }
  return names;
}

/** One name for each coefficient. With several outputs, each starts with its target or label. */
export function coefficientNames(structure: Structure, encoding: Encoding, outputs: number): string[] {
  const { polynomial, radial, functions = [] } = structure;
  const names = [
    ...termNames(polynomial, coordinateNames(structure, encoding)),
    ...range(radial?.centers.rows ?? 0).map((j) => `center ${j + 1}`),
    ...functions.map(({ name }, k) => name || `function ${k + 1}`),
  ];
  if (outputs === 1) return names;
  return (encoding.labels ?? encoding.targets).flatMap((output) => names.map((name) => `${output}: ${name}`));
}

/** The values of the basis functions in the caller's units, without the free terms. */
export function basisValues(engine: Engine, structure: Structure, x: Matrix): Float64Array {
  const { polynomial, free } = structure;
  const shown = { ...structure, polynomial: { ...rawTerms(polynomial), terms: polynomial.terms.slice(free) } };
  const count = featureCount(shown);
  const features = new Features(engine, shown);
  const buffer = rowBuffer(engine, count);
  const values = new Float64Array(x.rows * count);
  for (let row = 0; row < x.rows; row += features.slabRows) {
    const slab = rowRange(x, row, Math.min(row + features.slabRows, x.rows));
    features.fill(slab, buffer(slab.rows));
    engine.read(buffer(slab.rows), values.subarray(row * count));
  }
  return values;
}
