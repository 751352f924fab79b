import type { FileSource } from '../data/files/source.ts';
import type { BlockRequest, TableBlock, TableSource } from '../data/table.ts';
import { badOption, show } from '../data/wording.ts';
import type { JobOptions } from '../engine/start.ts';
import type { IntervalOptions } from '../model/interval.ts';
import type { Model, PredictOptions } from '../model/model.ts';
import { type CsvColumn, csvHeader, csvRows, splitColumns } from './csv.ts';
import { cellsOf } from './inputs.ts';
import type { ShowProgress } from './progress.ts';

/** What to write beside the predictions. */
interface Extras {
  kept: readonly string[];
  interval?: Pick<IntervalOptions, 'level' | 'kind'>;
}

/** The CSV that `predict` writes, a block at a time. */
export async function* predictionCsv(
  model: Model,
  table: FileSource,
  { kept, interval }: Extras,
  options: PredictOptions & JobOptions,
  showProgress: ShowProgress,
): AsyncGenerator<string> {
  const names = [
    ...outputNames(model),
    ...(interval ? ['lower', 'upper'].flatMap((end) => eachOutput(model, end)) : []),
  ];
  const clash = kept.find((name) => names.includes(name));
  if (clash) throw badOption(`--keep names ${show(clash)}, which is also a column of the output. Leave it out.`);

  let request: BlockRequest = { columns: [] };
  const sourceOf = (blocks: TableBlock[]): TableSource => ({
    columns: () => table.columns(),
    async *blocks(asked) {
      request = asked;
      yield* blocks;
    },
  });
  // Predicting no rows checks the options and the columns, and shows which columns the model asks for.
  await model.predictAsync(sourceOf([]), options);

  // The header waits for the first rows, so that a table that is refused at once leaves no output.
  let header = csvHeader([...kept, ...names]);
  for await (const block of table.blocks({ ...request, verbatim: kept })) {
    const means = await model.predictAsync(sourceOf([block]), options);
    const ends = interval ? intervalColumns(model, request, block, { ...options, ...interval }) : [];
    yield header + csvRows([...block.verbatim, ...outputColumns(model, means), ...ends]);
    header = '';
    showProgress('predicting', block.fraction ?? 0);
  }
  if (header) yield header;
}

/** A column name for each of the model's outputs. */
function eachOutput({ labels, targets, outputs }: Model, prefix: string): string[] {
  return outputs === 1 ? [prefix] : (labels ?? targets).map((name) => `${prefix}_${name}`);
}

export function outputNames(model: Model): string[] {
  if (!model.labels) return eachOutput(model, 'prediction');
  return ['prediction', ...(model.positive === undefined ? eachOutput(model, 'probability') : ['label'])];
}

function intervalColumns(
  model: Model,
  { columns }: BlockRequest,
  block: TableBlock,
  options: IntervalOptions & JobOptions,
) {
  const { threads: _threads, backend: _backend, ...rest } = options;
  const table = Object.fromEntries(columns.map((name, j) => [name, cellsOf(block.columns[j])]));
  const { lower, upper } = model.interval(table, rest);
  return [lower, upper].flatMap((end) => splitColumns(end, model.outputs));
}

function outputColumns({ labels, positive, outputs }: Model, means: Float64Array): CsvColumn[] {
  const columns = splitColumns(means, outputs);
  if (!labels) return columns;
  if (positive !== undefined) {
    const negative = labels.find((label) => label !== positive);
    return [means, Array.from(means, (share) => String(share > 0.5 ? positive : negative))];
  }
  const likeliest = (row: number) =>
    columns.reduce((best, column, k) => (column[row] > columns[best][row] ? k : best), 0);
  return [Array.from(columns[0], (_, row) => String(labels[likeliest(row)])), ...columns];
}
