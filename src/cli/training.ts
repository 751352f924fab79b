import type { ReadOptions } from '../data/files/options.ts';
import { badOption, showList } from '../data/wording.ts';
import type { Progress } from '../engine/job.ts';
import { describe } from '../model/describe.ts';
import { Model } from '../model/model.ts';
import { columnsIn, readTable, watched } from './inputs.ts';
import type { ColumnFlags } from './model-flags.ts';
import { print, printJson, tell, warn, writeOutput } from './output.ts';
import type { ShowProgress } from './progress.ts';

/** The columns that the flags name. `hidden` are those to keep from the fit. */
export function namedColumns(names: readonly string[], flags: ColumnFlags) {
  const target = columnsIn('--target', flags.target, names);
  if (!target) throw badOption(`Name the column to predict with --target. The columns are ${showList(names)}.`);
  const excluded = columnsIn('--exclude', flags.exclude, names);
  const features = columnsIn('--features', flags.features, names)?.filter((name) => !excluded?.includes(name));
  const hidden = excluded?.filter((name) => !target.includes(name));
  return { roles: { target, features, categorical: columnsIn('--categorical', flags.categorical, names) }, hidden };
}

/** Opens the files of `fit` or `interpolate`, and finds the columns that the flags name. */
export async function openTraining(paths: string[], reading: ReadOptions, flags: ColumnFlags, show: ShowProgress) {
  const files = readTable(paths, reading);
  const { roles, hidden } = namedColumns(await files.columns(), flags);
  return {
    table: watched(files, 'reading', show, hidden),
    roles,
    // The files know better than the fit how far the reading has come.
    onProgress: ({ stage, fraction }: Progress) => stage !== 'reading' && show(stage, fraction),
  };
}

interface Showing {
  json?: boolean;
  quiet?: boolean;
}

/** Prints the summary. `aside` says that standard output carries something else. */
export async function showModel(model: Model, { json, quiet, aside }: Showing & { aside?: boolean }): Promise<void> {
  const text = describe(Model.partsOf(model));
  if (!quiet) warn(model.summary.warnings);
  if (!aside) await (json ? printJson(model.summary) : print(text));
  else if (!quiet) tell(text);
}

/** Saves a new model if there is somewhere to, and says what was done. */
export async function finishModel(
  model: Model,
  flags: Showing & { output?: string; intervals?: boolean },
): Promise<void> {
  const { output, intervals, json, quiet } = flags;
  if (output) await writeOutput(output, [`${JSON.stringify(model.toJSON({ intervals }))}\n`]);
  await showModel(model, { json, quiet, aside: output === '-' });
  if (quiet || json || output === '-') return;
  tell(output ? `\nSaved the model as ${output}.` : '\nThe model was not saved. Add -o model.json to keep it.');
}
