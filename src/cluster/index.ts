import { badOption } from '../data/wording.ts';
import { prepareTraining } from '../design/training.ts';
import { withJob } from '../engine/start.ts';
import { checkOptions } from '../model/check-options.ts';
import { fitTraining } from '../model/fit.ts';
import type { Model } from '../model/model.ts';
import { FIT_RULES, type FitOptions } from '../model/options.ts';
import { type ClusterOptions, RemoteTable } from './remote-table.ts';

export type { ClusterOptions } from './remote-table.ts';
export { type RunningWorker, startWorker, type WorkerOptions } from './worker.ts';

export type ClusterFitOptions = ClusterOptions & FitOptions;

/** The names of the columns in files that the workers read. */
export async function listColumns(
  paths: string | readonly string[],
  options: ClusterOptions,
): Promise<readonly string[]> {
  const table = new RemoteTable(paths, options);
  return withJob({}, (job) => table.columns(job)).finally(() => table.close());
}

/** Fits to files that the workers read. The paths are theirs, so this machine need not have the files. */
export async function fit(paths: string | readonly string[], options: ClusterFitOptions): Promise<Model> {
  const { redis, read, exclude, ...rest } = options ?? {};
  const table = new RemoteTable(paths, { redis, read, exclude });
  const checked = checkOptions(rest, FIT_RULES);
  if (Array.isArray(checked.basis))
    throw badOption('basis cannot be functions on a cluster, whose tasks carry no code.');
  for (const role of ['weights', 'offset', 'exposure', 'groups'] as const) {
    if (typeof checked[role] === 'object') throw badOption(`On a cluster, ${role} must be the name of a column.`);
  }
  return withJob(checked, async (job) => {
    job.stage('reading', 0.1);
    return fitTraining(job, await prepareTraining(table, undefined, checked, job), checked);
  });
}
