export { listPartitions, type Partition } from './data/files/formats.ts';
export type { ReadOptions } from './data/files/options.ts';
export { type FileSource, readTable } from './data/files/source.ts';
