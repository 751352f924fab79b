import { placedBasis, type Radial } from '../design/basis.ts';
import type { Chart } from '../design/chart.ts';
import type { Polynomial } from '../design/polynomial.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { Model } from '../model/model.ts';
import { RbfitError } from '../support/errors.ts';
import { columnOf, pickColumns, transpose } from '../support/matrix.ts';
import { largest, range } from '../support/vector.ts';
import { coordinatesOf, placesOf } from './geometry.ts';
import { Graph, type Value } from './graph.ts';
import { numericFeatures, ROWS, readInputs } from './inputs.ts';
import { meansOf } from './means.ts';
import { encodeProgram } from './protobuf.ts';

/** Rows × terms. Terms of lower degree are filled up with the column of ones. */
function termsOf(graph: Graph, polynomial: Polynomial, coordinates: Value[], zero: Value): Value {
  const { shift, factor, terms, scales = terms.map(() => 1) } = polynomial;
  const scaled = shift.map((amount, j) => graph.multiply(graph.subtract(coordinates[j], amount), factor[j]));
  const factors = graph.sideBySide([...scaled, graph.add(zero, 1)]);
  const degree = Math.max(1, largest(terms.map(({ length }) => length)));
  const powers = range(degree).map((k) =>
    graph.pick(
      factors,
      terms.map((term) => term[k] ?? scaled.length),
    ),
  );
  return powers.reduce((product, next) => graph.multiply(product, next), graph.row(scales));
}

/** Rows × centers. Differences keep the digits near a center that a matrix product would lose. */
function radialsOf(graph: Graph, chart: Chart, radial: Radial, coordinates: Value[], zero: Value): Value {
  const { centers, widths, manhattan, kernel, alpha } = placedBasis(chart, radial);
  const total = placesOf(graph, radial.space, coordinates).reduce((sum, place, a) => {
    const gap = graph.subtract(place, graph.row(columnOf(centers, a)));
    return graph.add(sum, manhattan ? graph.abs(gap) : graph.multiply(gap, gap));
  }, zero);
  const square = graph.divide(
    manhattan ? graph.multiply(total, total) : total,
    graph.row(widths.map((width) => width ** 2)),
  );
  return KERNELS[kernel].value<Value>(graph, square, graph.constant(alpha ** 2));
}

const refuse = (reason: string) => new RbfitError('unavailable', `This model cannot be exported to ONNX: ${reason}.`);

/** The bytes of an ONNX model that gives what `model.predict` does, in float64. */
export function toOnnx(model: Model): Uint8Array {
  if (!(model instanceof Model)) {
    throw new RbfitError('invalid-model', 'toOnnx takes a model from fit, interpolate or load.');
  }
  const { encoding, response, surface } = Model.partsOf(model);
  if (!surface.global) throw refuse("a local interpolant looks up neighbors for each point. Use method 'dense'");
  const { structure, coefficients } = surface.global;
  const { chart, polynomial, radial, functions } = structure;
  if (functions) throw refuse("its basis is JavaScript functions. Use basis 'rbf', 'linear' or 'polynomial'");

  const graph = new Graph();
  const { columns, offsets } = readInputs(graph, encoding);
  const coordinates = coordinatesOf(graph, chart, columns);
  // A graph cannot throw, so this column carries NaN to the prediction of each row that `predict` would refuse.
  const everything = graph.multiply(graph.sideBySide([...coordinates, ...offsets]), 0);
  const zero = graph.apply('ReduceSum', [everything, graph.integers([1])]);
  const terms = polynomial.terms.length;
  const combine = (values: Value, first: number, end: number) =>
    graph.product(values, transpose(pickColumns(coefficients, first, end)));
  const parts = [zero, ...offsets];
  if (terms > 0) parts.push(combine(termsOf(graph, polynomial, coordinates, zero), 0, terms));
  if (radial) parts.push(combine(radialsOf(graph, chart, radial, coordinates, zero), terms, coefficients.columns));
  const means = meansOf(graph, response, parts.reduce(graph.add));

  const { labels, positive, targets } = encoding;
  const outputs = positive === undefined ? (labels ?? targets) : [positive];
  const metadata = { columns: JSON.stringify(numericFeatures(encoding)), outputs: JSON.stringify(outputs) };
  return encodeProgram(graph.finish(means, [ROWS, model.outputs], metadata));
}
