import type { Partition } from '../data/files/formats.ts';
import type { ReadOptions } from '../data/files/options.ts';
import type { Layout } from '../design/records.ts';
import type { ErrorCode } from '../support/errors.ts';

// A fit owns one Redis hash, which holds all that is large: its plan, each pass's arguments and each reply.
// The hash expires unless the fit renews it, and workers drop what they hold for a fit whose hash is gone.
// BullMQ carries the tasks, which only name fields of that hash.

/** Any worker takes from this queue. Each also has its own, for the shards whose rows it already holds. */
export const SHARED_QUEUE = 'tasks';
export const QUEUE_PREFIX = 'rbfit';
/** Workers' names, scored by the server's time at their last heartbeat. */
export const WORKERS_KEY = 'rbfit:workers';
/** The field of a fit's hash that exists for as long as the fit runs. */
export const RUNNING = 'running';

export const HEARTBEAT_MILLISECONDS = 1000;
/** A worker that is silent for this long counts as dead. If it is not, some work is merely done twice. */
export const SILENCE_MILLISECONDS = 10_000;
export const FIT_LEASE_MILLISECONDS = 120_000;

export const ownQueue = (worker: string) => `worker-${worker}`;
export const fitKey = (fit: string) => `rbfit:fit:${fit}`;
/** A list that gets an item with each reply, so that the fit need not poll. */
export const bellKey = (fit: string) => `rbfit:fit:${fit}:bell`;

/** How to read the table. */
export interface Plan {
  read: ReadOptions;
  layout: Layout;
}

/** Consecutive partitions, which stay with one worker. */
export interface Shard {
  index: number;
  partitions: Partition[];
}

/** `plan`, `recipe` and `args` are fields of the fit's hash. */
export type Request =
  | { kind: 'describe'; paths: string[]; read: ReadOptions }
  | { kind: 'survey'; shard: Shard; plan: string }
  | {
      kind: 'pass';
      shard: Shard;
      plan: string;
      recipe: string;
      pass: string;
      args: string;
      start: number;
      rows: number;
    };

export interface Description {
  columns: readonly string[];
  partitions: Partition[];
}

export interface Task {
  version: string;
  fit: string;
  /** The field for the reply. Only the first reply is kept, so a task that ran twice counts once. */
  reply: string;
  request: Request;
}

export type Reply = { worker: string } & ({ result: unknown } | { error: { code: ErrorCode; message: string } });
