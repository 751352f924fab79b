import { type Command, InvalidArgumentError } from 'commander';
import { checkLimit, LIMITS } from '../../data/files/limits.ts';
import { badOption } from '../../data/wording.ts';
import type { InterpolateOptions } from '../../model/interpolate-options.ts';
import { addCommonFlags, type CommonFlags, examples, nameOrNumbers, numberList, splitFlags } from '../flags.ts';
import { gridFormat } from '../grid-formats.ts';
import { addColumnFlags, addGeometryFlags, type ColumnFlags } from '../model-flags.ts';
import { checkOutput, isStandardOutput, warn, writeOutput } from '../output.ts';
import { withProgress } from '../progress.ts';

interface Flags extends CommonFlags, ColumnFlags, Omit<InterpolateOptions, keyof ColumnFlags> {
  output?: string;
  json?: boolean;
  grid?: number[];
  bounds?: number[];
}

function gridSize(text: string): number[] {
  const counts = text.split(/[x×,]/i).map(Number);
  if (counts.every((count) => Number.isInteger(count) && count >= 2)) return counts;
  throw new InvalidArgumentError('Give at least 2 nodes along each coordinate, such as 200x200.');
}

export function addInterpolate(program: Command): void {
  const command = program
    .command('interpolate')
    .summary('pass a surface through scattered points')
    .description('Pass a surface through scattered points, and save it as a model or as values on a grid.')
    .argument('<data...>', 'files, or - for standard input')
    .option('--grid <size>', 'write the values at these nodes, such as 200x200', gridSize)
    .option('--bounds <numbers>', 'xmin,xmax,ymin,ymax of the grid (default: those of the data)', numberList)
    .option('-o, --output <file>', 'save the grid here as .csv, .asc, .png or .svg; or the model if there is no grid')
    .option('--json', 'print the summary as JSON');
  addGeometryFlags(addColumnFlags(command), 'Surface (by default a thin-plate spline):', 'none, standard, mahalanobis')
    .option('--smoothing <number|auto>', 'let the surface miss noisy points', nameOrNumbers)
    .option('--method <name>', 'auto, dense or local');
  addCommonFlags(command)
    .addHelpText(
      'after',
      examples(
        'rbfit interpolate wells.csv --target depth --grid 200x200 -o depth.csv',
        'rbfit interpolate stations.csv --target rain --features lon,lat --distance sphere --smoothing auto -o rain.json',
      ),
    )
    .action(run);
}

async function run(paths: string[], flags: Flags): Promise<void> {
  const { reading, quiet, rest } = splitFlags(flags);
  const { output, json, grid: counts, bounds, exclude: _, ...options } = rest;
  const aside = counts ? isStandardOutput(output) : output === '-';
  if (json && aside) throw badOption('--json needs standard output for itself. Give -o the name of a file.');
  if (bounds && !counts) throw badOption('--bounds is for a grid. Add --grid 200x200, or leave it out.');
  const nodes = counts?.reduce((product, count) => product * count) ?? 0;
  checkLimit(nodes, LIMITS.gridNodes, 'The grid has', 'nodes', 'Save the model, and predict a file of points with it.');
  checkOutput(output, paths);
  const format = counts && gridFormat(output);
  checkLimit(nodes, format?.mostNodes ?? nodes, 'The picture has', 'nodes', 'Ask for fewer, or save it as .png.');
  const { interpolate } = await import('../../model/interpolate.ts');
  const { finishModel, openTraining, showModel } = await import('../training.ts');
  const { predictGrid } = await import('../grid.ts');

  const { model, grid } = await withProgress(!quiet, async (show) => {
    const { table, roles, onProgress } = await openTraining(paths, reading, flags, show);
    const model = await interpolate(table, { ...options, ...roles, onProgress });
    const { threads, backend } = options;
    const shape = counts && format && { counts, bounds, format };
    return { model, grid: shape && (await predictGrid(model, table, shape, { threads, backend }, show)) };
  });
  if (!grid || !format) return finishModel(model, { output, json, quiet });
  await writeOutput(output, await format.write(grid));
  const size = grid.axes.map(({ values }) => values.length).join('x');
  if (!quiet && size !== counts?.join('x')) warn([`This format has square cells, so the grid is ${size}.`]);
  await showModel(model, { json, quiet, aside });
}
