import { inMemory, type Rows } from '../data/dataset.ts';
import { matchColumn } from '../data/names.ts';
import { joinRows, Sample } from '../data/sample.ts';
import { type TableInput, toSource } from '../data/table-input.ts';
import { type Encoding, encodeSource } from '../design/encoding.ts';
import { type JobOptions, withJob } from '../engine/start.ts';
import { type Evaluation, evaluate } from '../model/evaluate.ts';
import { importance } from '../model/insight.ts';
import { Model, type PredictOptions } from '../model/model.ts';
import type { Summary } from '../model/summary.ts';
import { columnOf } from '../support/matrix.ts';
import type { Study } from '../tune/study.ts';
import { type Cell, SamplingSource } from './sample.ts';

const MOST_TARGETS = 6;
/** As many as there are colors that can be told apart. */
const MOST_CLASSES = 10;
const MOST_DOTS = 1500;

/** One of a model's outputs, on the sampled rows. */
export interface Output {
  index: number;
  /** Its target, or its label. */
  name: string;
  actual: Float64Array;
  predicted: Float64Array;
}

/** The outputs that share a chart: one target, or the probabilities of its labels. */
export interface Panel {
  target: string;
  /** What its numbers are, for an axis. */
  title: string;
  outputs: Output[];
}

/** All that a report knows about a model and a table. Only `evaluation` covers every row. */
export interface Evidence {
  model: Model;
  encoding: Encoding;
  evaluation: Evaluation;
  /** The sample, encoded. */
  rows: Rows;
  /** The same rows of one column, as the table had them. */
  cells(name: string): Cell[];
  /** Every output, and then those that are drawn. */
  outputs: Output[];
  panels: Panel[];
  /** The names of the classes, where each row is of one class. */
  classes?: string[];
  importance: NonNullable<Summary['importance']>;
  /** How many of the first rows are drawn one by one. */
  dots: number;
}

/** Reads the table once. Time grows with its rows, and memory does not. */
export async function gatherEvidence(
  model: Model,
  table: TableInput,
  options: PredictOptions & JobOptions,
): Promise<Evidence> {
  const { encoding, surface } = Model.partsOf(model);
  const source = new SamplingSource(toSource(table), encoding);
  const evaluation = await evaluate(model, source, options);
  const { sample } = source;
  const blocks: Rows[] = [];
  for await (const block of encodeSource(encoding, toSource(sample), { ...options, targets: true })) {
    blocks.push(block as Rows);
  }
  const rows = joinRows(blocks);
  const means = { ...rows.y, data: await model.predictAsync(sample, options) };

  const { labels, positive, targets } = encoding;
  const outputs = (labels ? (positive === undefined ? labels : [positive]) : targets).map((name, index) => ({
    index,
    name: String(name),
    actual: columnOf(rows.y, index),
    predicted: columnOf(means, index),
  }));
  const panels = panelsOf(encoding, outputs);
  const measureImportance = () =>
    withJob(options, (job) => {
      const study = { job, sample: new Sample(job, inMemory(rows), rows.x.columns, 0) };
      return importance(study as Study, surface, encoding);
    });
  return {
    model,
    encoding,
    evaluation,
    rows,
    cells: (name) => sample[matchColumn(name, Object.keys(sample)) as string],
    outputs,
    panels,
    classes: classesOf(model, rows),
    importance: model.summary.importance ?? (await measureImportance()) ?? [],
    dots: Math.min(rows.x.rows, Math.round(MOST_DOTS / Math.min(panels.length, 3))),
  };
}

function panelsOf({ labels, positive, targets, needsExposure, exposureColumn }: Encoding, outputs: Output[]): Panel[] {
  const [target] = targets;
  if (positive !== undefined) return [{ target, title: `probability of ${positive}`, outputs }];
  if (labels) return [{ target, title: 'probability', outputs: commonest(outputs, MOST_CLASSES) }];
  const per = needsExposure ? ` per unit of ${exposureColumn ?? 'exposure'}` : '';
  return outputs
    .slice(0, MOST_TARGETS)
    .map((output) => ({ target: output.name, title: output.name + per, outputs: [output] }));
}

/** The classes with the most rows, in their own order. */
function commonest(outputs: Output[], most: number): Output[] {
  const counts = outputs.map(({ actual }) => actual.reduce((total, value) => total + value, 0));
  const kept = outputs.toSorted((a, b) => counts[b.index] - counts[a.index]).slice(0, most);
  return outputs.filter((output) => kept.includes(output));
}

/** With one output, the class whose probability it is comes second. */
function classesOf({ labels, positive, summary, outputs }: Model, { y }: Rows): string[] | undefined {
  if (labels)
    return (positive === undefined ? labels : [...labels.filter((label) => label !== positive), positive]).map(String);
  const binary = summary.family === 'binomial' && outputs === 1 && y.data.every((value) => value === 0 || value === 1);
  return binary ? ['0', '1'] : undefined;
}

/** The position in `classes` of the likeliest class of each row, from the outputs' columns of probabilities. */
export function likeliest(shares: readonly Float64Array[]): number[] {
  if (shares.length === 1) return Array.from(shares[0], (share) => Number(share > 0.5));
  return Array.from(shares[0], (_, i) =>
    shares.reduce((best, column, k) => (column[i] > shares[best][i] ? k : best), 0),
  );
}
