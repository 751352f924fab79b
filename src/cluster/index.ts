import { checkReadOptions, type ReadOptions } from '../data/files/options.ts';
import { badOption } from '../data/wording.ts';
import { prepareTraining } from '../design/training.ts';
import { withJob } from '../engine/start.ts';
import { checkOptions } from '../model/check-options.ts';
import { fitTraining } from '../model/fit.ts';
import type { Model } from '../model/model.ts';
import { FIT_RULES, type FitOptions } from '../model/options.ts';
import { RemoteTable } from './remote-table.ts';

export { type RunningWorker, startWorker, type WorkerOptions } from './worker.ts';

export interface ClusterFitOptions extends FitOptions {
  /** Such as `redis://:password@host:6379`. */
  redis: string;
  /** How to read the files: the options of `readTable`. */
  read?: ReadOptions;
}

/** Fits to files that the workers read. The paths are theirs, so this machine need not have the files. */
export async function fit(paths: string | readonly string[], options: ClusterFitOptions): Promise<Model> {
  const { redis, read = {}, ...rest } = options ?? {};
  const files = [paths].flat();
  if (files.length === 0 || files.some((path) => typeof path !== 'string' || path === '-')) {
    throw badOption('A cluster fits to files that its workers can read. Give their paths.');
  }
  checkReadOptions(read);
  const checked = checkOptions(rest, FIT_RULES);
  if (Array.isArray(checked.basis))
    throw badOption('basis cannot be functions on a cluster, whose tasks carry no code.');
  for (const role of ['weights', 'offset', 'exposure', 'groups'] as const) {
    if (typeof checked[role] === 'object') throw badOption(`On a cluster, ${role} must be the name of a column.`);
  }
  return withJob(checked, async (job) => {
    job.stage('reading', 0.1);
    return fitTraining(
      job,
      await prepareTraining(new RemoteTable(redis, files, read), undefined, checked, job),
      checked,
    );
  });
}
