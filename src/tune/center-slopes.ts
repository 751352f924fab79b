import type { CenterSlopes } from '../centers/motion.ts';
import type { Rows } from '../data/dataset.ts';
import { asBlocks, eachSlab } from '../data/slabs.ts';
import { Features, placedBasis } from '../design/basis.ts';
import { embed } from '../design/chart.ts';
import { placeIn } from '../design/space.ts';
import { download, part, rowBuffer, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import type { Response } from '../formulas/response.ts';
import type { RadialStructure } from '../solve/kernel-matrix.ts';
import { linearize, totalDeviance } from '../solve/sweep.ts';
import { type Matrix, zeros } from '../support/matrix.ts';

/**
 * The deviance, and its derivatives by the centers and widths with the coefficients held still. Where those minimize
 * the objective, its slope in them is zero, so these are the derivatives of the minimum too: variable projection.
 */
export function centerSlopes(
  job: Job,
  response: Response,
  structure: RadialStructure,
  coefficients: Matrix,
  rows: Rows,
): Promise<CenterSlopes & { deviance: number }> {
  const { engine } = job;
  const { chart, radial, polynomial } = structure;
  const basis = placedBasis(chart, radial);
  const { centers, widths, manhattan } = basis;
  const dimensions = centers.columns;
  return scoped(job, async () => {
    const features = new Features(engine, structure);
    const predict = features.predictor(coefficients);
    const loaded = engine.loadBasis(basis);
    const weights = part(upload(engine, coefficients), 0, coefficients.rows, polynomial.terms.length);
    const buffers = [centers.rows, centers.rows, coefficients.rows, dimensions + 2].map((width) =>
      rowBuffer(engine, width),
    );
    const moments = engine.allocate(centers.rows, dimensions + 2);
    const sums = { gaps: zeros(centers.rows, dimensions), squares: new Float64Array(centers.rows) };
    let deviance = 0;
    await eachSlab(job, asBlocks(rows), features.slabRows, (slab) => {
      const [pulls, shares, scores, powers] = buffers.map((buffer) => buffer(slab.x.rows));
      const eta = predict(slab.x, slab.offset);
      deviance += totalDeviance(response, eta, slab);
      const places = placeIn(radial.space, embed(chart, slab.x));
      // A pull is −½ ∂deviance / ∂z², for one row and one center.
      engine.write(scores, linearize(response, eta, slab).score);
      engine.multiply(scores, weights, shares);
      loaded.slopes(places, pulls);
      engine.multiplyEntries(pulls, shares);
      if (manhattan) return addManhattanSums(places, centers, download(engine, pulls), sums);
      engine.write(powers, powersOf(places));
      engine.multiply(pulls, powers, moments, { transposeA: true, accumulate: true });
    });
    if (!manhattan) addEuclideanSums(download(engine, moments), centers, sums);
    const data = sums.gaps.data.map((gap, at) => (4 * gap) / widths[Math.floor(at / dimensions)] ** 2);
    const logWidths = sums.squares.map((square, j) => (4 * square) / widths[j] ** 2);
    return { deviance, places: { ...sums.gaps, data }, logWidths };
  });
}

/** For each center, over the rows and times their pulls: −½ ∂distance²/∂center, and distance². */
interface Sums {
  gaps: Matrix;
  squares: Float64Array;
}

/** The rows [x, 1, ‖x‖²], whose product with the pulls gives the Euclidean sums of every center at once. */
function powersOf({ data, rows, columns }: Matrix): Float64Array {
  const powers = new Float64Array(rows * (columns + 2));
  for (let i = 0, at = 0; i < rows; i++) {
    let square = 0;
    for (let a = i * columns; a < (i + 1) * columns; a++) {
      powers[at++] = data[a];
      square += data[a] ** 2;
    }
    powers[at++] = 1;
    powers[at++] = square;
  }
  return powers;
}

function addEuclideanSums(moments: Matrix, { data, rows, columns }: Matrix, { gaps, squares }: Sums): void {
  for (let j = 0, at = 0; j < rows; j++, at += moments.columns) {
    squares[j] += moments.data[at + columns + 1];
    for (let a = 0; a < columns; a++) {
      const center = data[j * columns + a];
      const gap = moments.data[at + a] - center * moments.data[at + columns];
      gaps.data[j * columns + a] += gap;
      squares[j] -= center * (moments.data[at + a] + gap);
    }
  }
}

function addManhattanSums(places: Matrix, centers: Matrix, pulls: Matrix, { gaps, squares }: Sums): void {
  const { columns } = places;
  for (let i = 0; i < places.rows; i++) {
    for (let j = 0; j < centers.rows; j++) {
      let distance = 0;
      for (let a = 0; a < columns; a++)
        distance += Math.abs(places.data[i * columns + a] - centers.data[j * columns + a]);
      const strength = pulls.data[i * centers.rows + j] * distance;
      squares[j] += strength * distance;
      for (let a = 0; a < columns; a++) {
        const gap = places.data[i * columns + a] - centers.data[j * columns + a];
        gaps.data[j * columns + a] += strength * (Number(gap > 0) - Number(gap < 0));
      }
    }
  }
}
