import { type ClusterOptions, fit, listColumns } from '../cluster/index.ts';
import type { Progress } from '../engine/job.ts';
import type { FitOptions } from '../model/options.ts';
import type { ColumnFlags } from './model-flags.ts';
import type { ShowProgress } from './progress.ts';
import { namedColumns } from './training.ts';

/** Like `openTraining`, for files that only the workers read. */
export async function openCluster(paths: string[], cluster: ClusterOptions, flags: ColumnFlags, show: ShowProgress) {
  const { roles, hidden } = namedColumns(await listColumns(paths, cluster), flags);
  return {
    fit: (options: FitOptions) => fit(paths, { ...options, ...cluster, exclude: hidden }),
    roles,
    onProgress: ({ stage, fraction }: Progress) => show(stage, fraction),
  };
}
