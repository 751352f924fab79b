import type { CpuEngine } from './cpu.ts';
import type { Engine } from './engine.ts';

export interface Progress {
  /** What is being done, in a few words. */
  stage: string;
  /** The share of the whole job that is done, from 0 to 1. It never falls. */
  fraction: number;
}

/** One fit or prediction: its engine, and its line to the caller. */
export interface Job {
  readonly engine: Engine;
  /** For small work that needs the numbers at hand. It is `engine` too, unless that is a GPU. */
  readonly host: CpuEngine;
  /** Call between steps. Lets the event loop run when it is due, and throws the signal's reason after an abort. */
  pause(): Promise<void> | undefined;
  /** Starts a stage that ends when the whole job is at `until`. */
  stage(name: string, until: number): void;
  /** Reports the share of the current stage that is done. */
  advance(share: number): void;
}

/** Runs `work`, then frees the blocks that it allocated on the job's engine. */
export async function scoped<Result>({ engine }: Pick<Job, 'engine'>, work: () => Promise<Result>): Promise<Result> {
  const mark = engine.mark();
  try {
    return await work();
  } finally {
    engine.release(mark);
  }
}
