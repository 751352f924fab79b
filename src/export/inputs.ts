import { type CategoryRule, type Encoding, isCategory, ruleWidth, type ValueRule } from '../design/rules.ts';
import { fromArrays } from '../support/matrix.ts';
import type { Graph, Value } from './graph.ts';

export const ROWS = 'rows';

/** The features that are columns of the input `x`. */
export const numericFeatures = ({ features, rules }: Encoding) =>
  features.filter((_, j) => !(rules && isCategory(rules[j])));

function valueColumns(graph: Graph, cells: Value, rule: ValueRule | undefined): Value[] {
  if (!rule || rule.empty === 'refused') return [cells];
  const empty = graph.apply('IsNaN', [cells]);
  const filled = graph.where(empty, rule.fill, cells);
  return rule.empty === 'marked' ? [filled, graph.where(empty, 1, 0)] : [filled];
}

function categoryColumns(graph: Graph, cells: Value, rule: CategoryRule): Value[] {
  const { levels, fill, indicators, effects } = rule;
  const codes = new Map(levels.map((level, code) => [level, code]));
  if (fill !== undefined) codes.set('', fill);
  const lookup = { keys_strings: [...codes.keys()], values_int64s: [...codes.values()], default_int64: levels.length };
  const coded = graph.apply('LabelEncoder', [cells], lookup, 'ai.onnx.ml');
  const known = levels.map((_, code) => [
    ...indicators.map(({ level }) => Number(level === code)),
    ...effects.map((effect) => effect[code]),
  ]);
  const table = fromArrays([...known, known[0].map(() => Number.NaN)]);
  return graph.columnsOf(graph.apply('Gather', [graph.matrix(table), coded]), ruleWidth(rule));
}

/** Declares the inputs, and gives the encoded columns and the offsets. A cell that the model refuses becomes NaN. */
export function readInputs(graph: Graph, encoding: Encoding): { columns: Value[]; offsets: Value[] } {
  const { features, rules, needsOffset, needsExposure } = encoding;
  const count = numericFeatures(encoding).length;
  const numbers =
    count > 0 ? graph.columnsOf(graph.input({ name: 'x', element: 'double', shape: [ROWS, count] }), count) : [];
  const amount = (name: string) => graph.asColumn(graph.input({ name, element: 'double', shape: [ROWS] }));
  const offsets = [
    ...(needsOffset ? [amount('offset')] : []),
    ...(needsExposure ? [graph.log(amount('exposure'))] : []),
  ];
  const columns = features.flatMap((name, j) => {
    const rule = rules?.[j];
    return rule && isCategory(rule)
      ? categoryColumns(graph, graph.input({ name, element: 'string', shape: [ROWS] }), rule)
      : valueColumns(graph, numbers.shift() as Value, rule);
  });
  return { columns, offsets };
}
