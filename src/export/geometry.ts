import type { Chart } from '../design/chart.ts';
import type { Space } from '../design/space.ts';
import { type Warp, warpFunction } from '../design/warp.ts';
import { fromArrays, transpose } from '../support/matrix.ts';
import type { Graph, Value } from './graph.ts';

/** Older runtimes have a float64 sine, but no such cosine. */
function circle(graph: Graph, value: Value, period: number) {
  const angle = graph.multiply(graph.apply('Mod', [value, period], { fmod: 1 }), (2 * Math.PI) / period);
  return { sine: graph.apply('Sin', [angle]), cosine: graph.apply('Sin', [graph.add(angle, Math.PI / 2)]) };
}

/** The coordinates that `embed` gives, each as a column. */
export function coordinatesOf(graph: Graph, { sphere, periodic }: Chart, columns: Value[]): Value[] {
  const coordinates = [...columns];
  if (sphere) {
    const valid = graph.where(graph.apply('Greater', [graph.abs(columns[1]), 90]), Number.NaN, columns[1]);
    const [longitude, latitude] = [columns[0], valid].map((degrees) => circle(graph, degrees, 360));
    coordinates[0] = graph.multiply(latitude.cosine, longitude.cosine);
    coordinates[1] = graph.multiply(latitude.cosine, longitude.sine);
    coordinates.push(latitude.sine);
  }
  for (const { column, period } of periodic) {
    const { sine, cosine } = circle(graph, columns[column], period);
    coordinates[column] = graph.multiply(cosine, period / (2 * Math.PI));
    coordinates.push(graph.multiply(sine, period / (2 * Math.PI)));
  }
  return coordinates;
}

/** Runtimes have Asinh in float32 only. */
function asinh(graph: Graph, x: Value): Value {
  const size = graph.log(graph.add(graph.abs(x), graph.sqrt(graph.add(graph.multiply(x, x), 1))));
  return graph.multiply(graph.apply('Sign', [x]), size);
}

function warped(graph: Graph, warp: Warp, x: Value): Value {
  const { low, high, bend, polynomial } = warp;
  const { slope } = warpFunction(warp);
  const [start, end] = [low, high].map((edge) => (bend ? Math.asinh((edge - bend.center) / bend.scale) : edge));
  const inside = graph.atMost(graph.atLeast(x, low), high);
  const bent = bend ? asinh(graph, graph.divide(graph.subtract(inside, bend.center), bend.scale)) : inside;
  const curve = graph.polynomial(polynomial, graph.divide(graph.subtract(bent, start), end - start));
  const outerSlope = graph.where(graph.apply('Less', [x, low]), slope(low), slope(high));
  return graph.add(curve, graph.multiply(graph.subtract(x, inside), outerSlope));
}

/** The dimensions that `placeIn` gives, each as a column. */
export function placesOf(graph: Graph, { axes, mixing }: Space, coordinates: Value[]): Value[] {
  const shifted = axes.map(({ coordinate, warp, shift }) =>
    graph.subtract(warp ? warped(graph, warp, coordinates[coordinate]) : coordinates[coordinate], shift),
  );
  if (!mixing?.length) return shifted.map((column, a) => graph.multiply(column, axes[a].factor));
  // onnxruntime would fold a lone factor into the product, and round it to float32 on the way.
  const shares = fromArrays(mixing.map((row) => row.map((share, a) => share * axes[a].factor)));
  return graph.columnsOf(graph.product(graph.sideBySide(shifted), transpose(shares)), mixing.length);
}
