import { Blend } from '../centers/blend.ts';
import { addOffset, Features } from '../design/basis.ts';
import { embed, slopesInColumns } from '../design/chart.ts';
import { predictorSlopes } from '../design/slopes.ts';
import { placeIn, slopesInCoordinates } from '../design/space.ts';
import type { Engine } from '../engine/engine.ts';
import { type Patch, type Patchwork, patchStructure } from '../solve/patchwork.ts';
import { type Matrix, pickRows, zeros } from '../support/matrix.ts';
import type { Surface } from './surface.ts';

/** A patch is set up once for all the rows of a batch that fall in it, so large batches are much the cheapest. */
const BATCH_ROWS = 2 ** 20;
const SHARE_ROWS = 8192;

/** s = Σ wᵢ sᵢ / Σ wᵢ. Each patch passes through all the points under its weight, so the blend does too. */
export function localSurface(patchwork: Patchwork): Surface {
  const { chart, space } = patchwork.spline;
  const outputs = (patchwork.patches[0] as Patch).coefficients.rows;
  const placesOf = (x: Matrix) => placeIn(space, embed(chart, x));
  return {
    outputs,
    size: 256,
    batchRows: BATCH_ROWS,
    local: patchwork,
    predictor: (engine) => (x, offset) => {
      const blend = new Blend(x.rows, outputs);
      for (const { rows, weights, values } of sharesOf(engine, patchwork, placesOf(x)))
        blend.add(rows, weights, values);
      return addOffset(blend.finish(), offset);
    },
    async predictBatch(job, x, offset) {
      const blend = new Blend(x.rows, outputs);
      for (const { rows, weights, values } of sharesOf(job.host, patchwork, placesOf(x))) {
        blend.add(rows, weights, values);
        await job.pause();
      }
      return addOffset(blend.finish(), offset);
    },
    slopes(engine, x) {
      const slopes = blendSlopes(engine, patchwork, placesOf(x), outputs);
      return slopesInColumns(chart, x, slopesInCoordinates(space, embed(chart, x), slopes));
    },
  };
}

/** Each patch, with its weights and values at the rows where it has a weight. */
function* sharesOf(engine: Engine, patchwork: Patchwork, places: Matrix) {
  const { cover, patches } = patchwork;
  for (const { cell, rows: all } of cover.distribute(places)) {
    const { members, coefficients } = patches[cell] as Patch;
    const structure = patchStructure(patchwork, cell, pickRows(patchwork.places, members));
    for (let first = 0; first < all.length; first += SHARE_ROWS) {
      const rows = all.subarray(first, first + SHARE_ROWS);
      const points = pickRows(places, rows);
      const mark = engine.mark();
      const { data: values } = new Features(engine, structure).predictor(coefficients)(points);
      engine.release(mark);
      yield { cell, rows, points, structure, coefficients, values, weights: cover.weights(cell, places, rows) };
    }
  }
}

/** ∇s = (Σ wᵢ ∇sᵢ + Σ sᵢ ∇wᵢ − s Σ ∇wᵢ) / Σ wᵢ, with one row for each place and output. */
function blendSlopes(engine: Engine, patchwork: Patchwork, places: Matrix, outputs: number): Matrix {
  const { columns } = places;
  const blend = new Blend(places.rows, outputs);
  const slopes = zeros(places.rows * outputs, columns);
  const totalSlopes = new Float64Array(places.rows * columns);
  for (const { cell, rows, points, structure, coefficients, weights, values } of sharesOf(engine, patchwork, places)) {
    blend.add(rows, weights, values);
    const own = predictorSlopes(engine, structure, coefficients, points).data;
    for (let a = 0; a < columns; a++) {
      const weightSlopes = patchwork.cover.weights(cell, places, rows, a);
      for (let i = 0; i < rows.length; i++) {
        totalSlopes[rows[i] * columns + a] += weightSlopes[i];
        for (let k = 0, at = i * outputs; k < outputs; k++, at++) {
          slopes.data[(rows[i] * outputs + k) * columns + a] +=
            weights[i] * own[at * columns + a] + weightSlopes[i] * values[at];
        }
      }
    }
  }
  const means = blend.finish().data;
  for (let at = 0; at < slopes.rows; at++) {
    const row = Math.floor(at / outputs);
    for (let a = 0; a < columns; a++) {
      slopes.data[at * columns + a] =
        (slopes.data[at * columns + a] - means[at] * totalSlopes[row * columns + a]) / blend.totals[row];
    }
  }
  return slopes;
}
