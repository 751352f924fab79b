import { filledContours, frameFor } from '../report/contours.ts';
import { chart, numberAxis, shorten, timeAxis } from '../report/markup.ts';
import { extentOf } from '../support/vector.ts';
import { type Axis, type Grid, stepOf } from './grid-formats.ts';

const WIDTH = 720;
const LEGEND_HEIGHT = 56;

/** The outer edges of the first and last cells. */
function edges(axis: Axis): [number, number] {
  const [low, high] = extentOf(axis.values);
  return [low - stepOf(axis) / 2, high + stepOf(axis) / 2];
}

const scaleOf = (axis: Axis) => ({ ...(axis.dates ? timeAxis : numberAxis)(axis.name), domain: edges(axis) });

/** A contour map with axes and a legend. */
export function svgGrid({ axes: [x, y], targets, values }: Grid): string {
  const [[x1, x2], [y1, y2]] = [edges(x), edges(y)];
  const cells = { width: x.values.length, height: y.values.length, x1, x2, y1, y2 };
  const { color, mark } = filledContours(values, cells, extentOf(values), shorten(targets[0], 48));
  const frame = frameFor(cells, x.dates === y.dates, WIDTH);
  const [legend, map] = chart({ ...frame, x: scaleOf(x), y: scaleOf(y), color, marks: [mark] }).children;
  const [width, height] = [Math.max(frame.width, frame.marginLeft + color.width), frame.height + LEGEND_HEIGHT];
  legend.setAttribute('x', String(frame.marginLeft));
  legend.setAttribute('y', '4');
  map.setAttribute('y', String(LEGEND_HEIGHT));
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<rect width="100%" height="100%" fill="white"/>${legend.outerHTML}${map.outerHTML}
</svg>
`;
}
