import { download, type Engine, type RadialBasis, upload } from '../engine/engine.ts';
import { type Matrix, rowRange, zeros } from '../support/matrix.ts';
import { type BasisFunction, functionValues, placedBasis, type Structure } from './basis.ts';
import { embed, slopesInColumns } from './chart.ts';
import { addTermSlopes } from './polynomial.ts';
import { placeIn, slopesInCoordinates } from './space.ts';

/** ∂η/∂x, with one row for each row of `x` and each output. */
export function predictorSlopes(engine: Engine, structure: Structure, coefficients: Matrix, x: Matrix): Matrix {
  const { chart, polynomial, radial, functions } = structure;
  const points = embed(chart, x);
  let slopes = zeros(radial ? 0 : x.rows * coefficients.rows, points.columns);
  if (radial) {
    const inSpace = radialSlopes(engine, placedBasis(chart, radial), coefficients, placeIn(radial.space, points));
    slopes = slopesInCoordinates(radial.space, points, inSpace);
  }
  addTermSlopes(polynomial, points, coefficients, slopes);
  const result = slopesInColumns(chart, x, slopes);
  if (functions) addFunctionSlopes(functions, x, coefficients, result);
  return result;
}

/** The slopes in the space. The last entries of each row of `coefficients` belong to the centers. */
export function radialSlopes(engine: Engine, basis: RadialBasis, coefficients: Matrix, places: Matrix): Matrix {
  const { centers, widths, manhattan } = basis;
  const { rows: count, columns: dimensions } = centers;
  const outputs = coefficients.rows;
  // ∂φ/∂x = 2 φ′ (x − c) / width², so one product with the rows a (c, 1) · 2 / width² gives both parts of the sum.
  const pulls = zeros(count, outputs * (dimensions + 1));
  for (let j = 0, at = 0; j < count; j++) {
    for (let k = 0; k < outputs; k++) {
      const pull = (2 * coefficients.data[(k + 1) * coefficients.columns - count + j]) / widths[j] ** 2;
      for (let a = 0; a < dimensions; a++) pulls.data[at++] = pull * centers.data[j * dimensions + a];
      pulls.data[at++] = pull;
    }
  }
  const mark = engine.mark();
  const loaded = engine.loadBasis(basis);
  const pullBlock = upload(engine, pulls);
  const size = Math.max(64, Math.floor(engine.granularity.blockEntries / count));
  const slopes = zeros(places.rows * outputs, dimensions);
  for (let row = 0; row < places.rows; row += size) {
    const slabMark = engine.mark();
    const slab = rowRange(places, row, Math.min(row + size, places.rows));
    const out = slopes.data.subarray(row * outputs * dimensions);
    const rates = engine.allocate(slab.rows, count);
    loaded.slopes(slab, rates);
    if (manhattan) {
      addManhattanSlopes(slab, centers, download(engine, rates), pulls, out);
    } else {
      const sums = engine.allocate(slab.rows, pulls.columns);
      engine.multiply(rates, pullBlock, sums);
      const total = engine.read(sums);
      for (let i = 0, at = 0; i < slab.rows * outputs; i++, at += dimensions + 1) {
        const place = Math.floor(i / outputs) * dimensions;
        for (let a = 0; a < dimensions; a++) {
          out[i * dimensions + a] = slab.data[place + a] * total[at + dimensions] - total[at + a];
        }
      }
    }
    engine.release(slabMark);
  }
  engine.release(mark);
  return slopes;
}

/** Under the Manhattan distance d, (x − c) gives way to d · sign(x − c). */
function addManhattanSlopes(places: Matrix, centers: Matrix, rates: Matrix, pulls: Matrix, out: Float64Array): void {
  const dimensions = places.columns;
  const outputs = pulls.columns / (dimensions + 1);
  const signs = new Float64Array(dimensions);
  for (let i = 0; i < places.rows; i++) {
    for (let j = 0; j < centers.rows; j++) {
      let distance = 0;
      for (let a = 0; a < dimensions; a++) {
        const gap = places.data[i * dimensions + a] - centers.data[j * dimensions + a];
        distance += Math.abs(gap);
        signs[a] = Number(gap > 0) - Number(gap < 0);
      }
      for (let k = 0; k < outputs; k++) {
        const pull = pulls.data[(j * outputs + k + 1) * (dimensions + 1) - 1];
        const strength = rates.data[i * centers.rows + j] * distance * pull;
        for (let a = 0; a < dimensions; a++) out[(i * outputs + k) * dimensions + a] += strength * signs[a];
      }
    }
  }
}

/** The caller's functions come with no derivative, so they get central differences. */
function addFunctionSlopes(functions: readonly BasisFunction[], x: Matrix, coefficients: Matrix, slopes: Matrix): void {
  const { rows: outputs, columns: count } = coefficients;
  const stepAt = (value: number) => Math.cbrt(Number.EPSILON) * (Math.abs(value) || 1);
  for (let j = 0; j < x.columns; j++) {
    const [above, below] = [1, -1].map((side) => {
      const data = x.data.map((value, at) => (at % x.columns === j ? value + side * stepAt(value) : value));
      return functionValues(functions, { ...x, data }).data;
    });
    for (let i = 0; i < x.rows; i++) {
      for (let f = 0, at = i * functions.length; f < functions.length; f++, at++) {
        const slope = (above[at] - below[at]) / (2 * stepAt(x.data[i * x.columns + j]));
        for (let k = 0; k < outputs; k++) {
          const coefficient = coefficients.data[(k + 1) * count - functions.length + f];
          slopes.data[(i * outputs + k) * x.columns + j] += coefficient * slope;
        }
      }
    }
  }
}
