import { FAMILIES, type ResponseSpec } from '../formulas/families.ts';
import type { LinkName } from '../formulas/links.ts';
import { range } from '../support/vector.ts';
import type { Graph, Value } from './graph.ts';

/** Within this distance of 0 the series is used, and beyond it the continued fraction. Both are exact to rounding. */
const TAIL = 3;
const SERIES_TERMS = 36;
const FRACTION_TERMS = 60;

/** Runtimes have Erf in float32 only. */
function normalCdf(graph: Graph, x: Value): Value {
  const size = graph.abs(x);
  const square = graph.multiply(x, x);
  const density = graph.divide(graph.decay(graph.multiply(square, 0.5)), Math.sqrt(2 * Math.PI));
  const series = [1];
  for (let k = 1; k < SERIES_TERMS; k++) series.push(series[k - 1] / (2 * k + 1));
  const near = graph.subtract(0.5, graph.multiply(graph.multiply(density, size), graph.polynomial(series, square)));
  const fraction = range(FRACTION_TERMS).reduceRight((rest, k) => graph.add(size, graph.divide(k + 1, rest)), size);
  const tail = graph.where(graph.apply('Less', [size, TAIL]), near, graph.divide(density, fraction));
  return graph.where(graph.apply('Less', [x, 0]), tail, graph.subtract(1, tail));
}

/** 1 − e^−x, in a form that keeps its digits where x is small. */
function saturation(graph: Graph, x: Value): Value {
  const tanh = graph.apply('Tanh', [graph.multiply(x, 0.5)]);
  return graph.divide(graph.add(tanh, tanh), graph.add(tanh, 1));
}

const MEANS: Record<LinkName, (graph: Graph, eta: Value) => Value> = {
  identity: (_, eta) => eta,
  log: (graph, eta) => graph.exp(eta),
  exp: (graph, eta) => graph.log(eta),
  logit: (graph, eta) => graph.divide(1, graph.add(graph.decay(eta), 1)),
  probit: normalCdf,
  cloglog: (graph, eta) => saturation(graph, graph.exp(eta)),
  inverse: (graph, eta) => graph.divide(1, eta),
  sqrt: (graph, eta) => graph.multiply(eta, eta),
};

export function meansOf(graph: Graph, { family, link }: ResponseSpec, eta: Value): Value {
  return FAMILIES[family].coupled ? graph.apply('Softmax', [eta], { axis: 1 }) : MEANS[link](graph, eta);
}
