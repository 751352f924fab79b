import { checkReadOptions, type ReadOptions } from '../data/files/options.ts';
import { badOption } from '../data/wording.ts';
import { type FitOptions, fit as fitTable, type Model } from '../index.ts';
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
  return fitTable(new RemoteTable(redis, files, read), rest);
}
