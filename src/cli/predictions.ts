import type { FileSource } from '../data/files/source.ts';
import type { BlockRequest, TableBlock, TableSource } from '../data/table.ts';
import { badOption, show } from '../data/wording.ts';
import type { JobOptions } from '../engine/start.ts';
import type { Model, PredictOptions } from '../model/model.ts';
import { type CsvColumn, csvHeader, csvRows, splitColumns } from './csv.ts';
import type { ShowProgress } from './progress.ts';

/** The CSV that `predict` writes, a block at a time. */
export async function* predictionCsv(
  model: Model,
  table: FileSource,
  kept: readonly string[],
  options: PredictOptions & JobOptions,
  showProgress: ShowProgress,
): AsyncGenerator<string> {
  const names = outputNames(model);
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
    yield header + csvRows([...block.verbatim, ...outputColumns(model, means)]);
    header = '';
    showProgress('predicting', block.fraction ?? 0);
  }
  if (header) yield header;
}

export function outputNames({ labels, positive, targets }: Model): string[] {
  if (!labels) return targets.length === 1 ? ['prediction'] : targets.map((target) => `prediction_${target}`);
  return ['prediction', ...(positive === undefined ? labels.map((label) => `probability_${label}`) : ['label'])];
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
