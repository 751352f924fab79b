import type { Radial } from '../design/basis.ts';
import { type Chart, embed, slopesInColumns, unembed } from '../design/chart.ts';
import { slopesInCoordinates } from '../design/space.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { columnOf, type Matrix, zeros } from '../support/matrix.ts';
import { sum } from '../support/vector.ts';

/** Derivatives by each center's place in the space, and by the logarithm of its width. */
export interface CenterSlopes {
  places: Matrix;
  logWidths: Float64Array;
}

/**
 * Centers and widths as one vector of parameters, which is zero at the start. A unit of each moves a center by about
 * its width, or stretches that width by e, so that the optimizer sees one scale whatever the columns' units.
 */
export interface Motion {
  size: number;
  radialAt(point: Float64Array): Radial;
  gradientAt(point: Float64Array, slopes: CenterSlopes): Float64Array;
}

/** Where a warp is nearly flat, a center is moved as if it had this share of its mean slope. */
const LEAST_RATE = 0.3;

/** For each center and column, the change of that column which moves the center by one width. */
function strides(chart: Chart, { space, centers, widths }: Radial): Float64Array {
  const { axes, mixing } = space;
  const lengths = axes.map((_, a) => (mixing ? Math.hypot(...mixing.map((shares) => shares[a])) : 1));
  const perAxis = zeros(centers.rows, axes.length);
  perAxis.data = perAxis.data.map((_, at) => lengths[at % axes.length]);
  const rates = slopesInCoordinates({ axes }, embed(chart, centers), perAxis);
  const result = new Float64Array(centers.data.length);
  for (let column = 0; column < chart.columns; column++) {
    const unit = chart.sphere && column < 2 ? Math.PI / 180 : 1;
    const along = columnOf(rates, column).map((rate) => unit * Math.abs(rate));
    const least = (LEAST_RATE * sum(along)) / centers.rows;
    for (let j = 0; least > 0 && j < centers.rows; j++) {
      result[j * chart.columns + column] = widths[j] / Math.max(along[j], least);
    }
  }
  return result;
}

/** The same points in their usual ranges. A center that passes a pole comes down on the other side. */
function wrapped(chart: Chart, x: Matrix): Matrix {
  const data = x.data.slice();
  for (let at = 0; chart.sphere && at < data.length; at += x.columns) {
    const halfTurns = Math.round(data[at + 1] / 180);
    data[at] += 180 * halfTurns;
    data[at + 1] = (data[at + 1] - 180 * halfTurns) * (-1) ** halfTurns;
  }
  return unembed(chart, embed(chart, { ...x, data }));
}

export function motionOf(chart: Chart, start: Radial): Motion {
  const stride = strides(chart, start);
  const count = stride.length;
  // The width of a scale-free kernel only trades against its coefficient.
  const stretchy = !KERNELS[start.kernel].scaleFree;
  const moved = (point: Float64Array) => ({
    ...start.centers,
    data: start.centers.data.map((value, at) => value + stride[at] * point[at]),
  });
  return {
    size: count + (stretchy ? start.widths.length : 0),
    radialAt: (point) => ({
      ...start,
      centers: wrapped(chart, moved(point)),
      widths: stretchy ? start.widths.map((width, j) => width * Math.exp(point[count + j])) : start.widths,
    }),
    gradientAt(point, { places, logWidths }) {
      const x = moved(point);
      const { data } = slopesInColumns(
        chart,
        x,
        slopesInCoordinates(start.space, embed(chart, wrapped(chart, x)), places),
      );
      return point.map((_, at) => (at < count ? data[at] * stride[at] : logWidths[at - count]));
    },
  };
}
