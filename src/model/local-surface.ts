import { addOffset, Features, type Structure } from '../design/basis.ts';
import { embed, slopesInColumns } from '../design/chart.ts';
import { predictorSlopes } from '../design/slopes.ts';
import { placeIn, slopesInCoordinates } from '../design/space.ts';
import type { Engine } from '../engine/engine.ts';
import { type Patch, type Patchwork, patchStructure } from '../solve/patchwork.ts';
import { type Matrix, pickRows, zeros } from '../support/matrix.ts';
import type { Surface } from './surface.ts';

/** A patch is set up once for all the rows of a batch that fall in it, so large batches are much the cheapest. */
const BATCH_ROWS = 2 ** 20;

/** One patch at the points of a batch that it has a weight at. */
interface Share {
  cell: number;
  rows: Int32Array;
  points: Matrix;
  structure: Structure;
  coefficients: Matrix;
  weights: Float64Array;
  values: Float64Array;
}

/** s = Σ wᵢ sᵢ / Σ wᵢ. Each patch passes through all the points under its weight, so the blend does too. */
export function localSurface(patchwork: Patchwork): Surface {
  const { chart, space } = patchwork.spline;
  const outputs = (patchwork.patches[0] as Patch).coefficients.rows;
  return {
    outputs,
    size: 256,
    batchRows: BATCH_ROWS,
    local: patchwork,
    predictor: (engine) => (x, offset) =>
      addOffset(blend(engine, patchwork, placeIn(space, embed(chart, x))).means, offset),
    slopes(engine, x) {
      const points = embed(chart, x);
      const slopes = blendSlopes(engine, patchwork, placeIn(space, points));
      return slopesInColumns(chart, x, slopesInCoordinates(space, points, slopes));
    },
  };
}

function blend(engine: Engine, patchwork: Patchwork, places: Matrix, visit?: (share: Share) => void) {
  const { cover, patches } = patchwork;
  const outputs = (patches[0] as Patch).coefficients.rows;
  const means = zeros(places.rows, outputs);
  const totals = new Float64Array(places.rows);
  cover.distribute(places, (cell, rows) => {
    const { members, coefficients } = patches[cell] as Patch;
    const structure = patchStructure(patchwork, cell, pickRows(patchwork.places, members));
    const points = pickRows(places, rows);
    const weights = cover.weights(cell, points);
    const mark = engine.mark();
    const { data: values } = new Features(engine, structure).predictor(coefficients)(points);
    engine.release(mark);
    for (let i = 0; i < rows.length; i++) {
      totals[rows[i]] += weights[i];
      for (let k = 0; k < outputs; k++) means.data[rows[i] * outputs + k] += weights[i] * values[i * outputs + k];
    }
    visit?.({ cell, rows, points, structure, coefficients, weights, values });
  });
  for (let i = 0; i < places.rows; i++) for (let k = 0; k < outputs; k++) means.data[i * outputs + k] /= totals[i];
  return { means, totals };
}

/** ∇s = (Σ wᵢ ∇sᵢ + Σ sᵢ ∇wᵢ − s Σ ∇wᵢ) / Σ wᵢ, with one row for each place and output. */
function blendSlopes(engine: Engine, patchwork: Patchwork, places: Matrix): Matrix {
  const { columns } = places;
  const outputs = (patchwork.patches[0] as Patch).coefficients.rows;
  const slopes = zeros(places.rows * outputs, columns);
  const totalSlopes = new Float64Array(places.rows * columns);
  const { means, totals } = blend(
    engine,
    patchwork,
    places,
    ({ cell, rows, points, structure, coefficients, weights, values }) => {
      const own = predictorSlopes(engine, structure, coefficients, points).data;
      for (let a = 0; a < columns; a++) {
        const weightSlopes = patchwork.cover.weights(cell, points, a);
        for (let i = 0; i < rows.length; i++) {
          totalSlopes[rows[i] * columns + a] += weightSlopes[i];
          for (let k = 0, at = i * outputs; k < outputs; k++, at++) {
            slopes.data[(rows[i] * outputs + k) * columns + a] +=
              weights[i] * own[at * columns + a] + weightSlopes[i] * values[at];
          }
        }
      }
    },
  );
  for (let at = 0; at < slopes.rows; at++) {
    const row = Math.floor(at / outputs);
    for (let a = 0; a < columns; a++) {
      slopes.data[at * columns + a] =
        (slopes.data[at * columns + a] - means.data[at] * totalSlopes[row * columns + a]) / totals[row];
    }
  }
  return slopes;
}
