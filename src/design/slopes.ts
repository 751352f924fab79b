import { type Block, type Engine, type RadialBasis, rowBuffer, upload } from '../engine/engine.ts';
import { type Matrix, rowRange, transpose, zeros } from '../support/matrix.ts';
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
  const size = Math.max(64, Math.floor(engine.granularity.blockEntries / count));
  const buffer = rowBuffer(engine, count);
  const sumPulls = manhattan ? manhattanSums(engine, basis, pulls) : euclideanSums(engine, pulls);
  const slopes = zeros(places.rows * outputs, dimensions);
  for (let row = 0; row < places.rows; row += size) {
    const slab = rowRange(places, row, Math.min(row + size, places.rows));
    loaded.slopes(slab, buffer(slab.rows));
    sumPulls(slab, buffer(slab.rows), slopes.data.subarray(row * outputs * dimensions));
  }
  engine.release(mark);
  return slopes;
}

/** Writes the slopes at some places, from each center's φ′ there. It may spoil those. */
type SumPulls = (places: Matrix, rates: Block, out: Float64Array) => void;

function euclideanSums(engine: Engine, pulls: Matrix): SumPulls {
  const pullBlock = upload(engine, pulls);
  const buffer = rowBuffer(engine, pulls.columns);
  return ({ data, rows, columns: dimensions }, rates, out) => {
    const outputs = pulls.columns / (dimensions + 1);
    engine.multiply(rates, pullBlock, buffer(rows));
    const total = engine.read(buffer(rows));
    for (let i = 0, at = 0; i < rows * outputs; i++, at += dimensions + 1) {
      const place = Math.floor(i / outputs) * dimensions;
      for (let a = 0; a < dimensions; a++)
        out[i * dimensions + a] = data[place + a] * total[at + dimensions] - total[at + a];
    }
  };
}

/** Under the Manhattan distance d, (x − c) gives way to d · sign(x − c). */
function manhattanSums(engine: Engine, basis: RadialBasis, pulls: Matrix): SumPulls {
  const { rows: count, columns: dimensions } = basis.centers;
  const outputs = pulls.columns / (dimensions + 1);
  const distances = engine.loadBasis({ ...basis, kernel: 'linear', widths: new Float64Array(count).fill(1) });
  const buffer = rowBuffer(engine, count);
  const { data: coordinates } = transpose(basis.centers);
  const strengths = new Float64Array(count);
  return (places, rates, out) => {
    distances.values(places, buffer(places.rows));
    engine.multiplyEntries(rates, buffer(places.rows));
    const products = engine.read(rates);
    for (let at = 0; at < places.rows * outputs; at++) {
      const [i, k] = [Math.floor(at / outputs), at % outputs];
      for (let j = 0; j < count; j++)
        strengths[j] = products[i * count + j] * pulls.data[(j * outputs + k + 1) * (dimensions + 1) - 1];
      for (let a = 0; a < dimensions; a++) {
        const place = places.data[i * dimensions + a];
        let total = 0;
        for (let j = 0, from = a * count; j < count; j++, from++)
          total += strengths[j] * (+(place > coordinates[from]) - +(place < coordinates[from]));
        out[at * dimensions + a] = total;
      }
    }
  };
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
