import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Platform } from './platform.ts';

export const platform: Platform = {
  cores: availableParallelism,
  canBlock: true,
  spawn(source, workerData) {
    const script = `(${source})(process.getBuiltinModule('node:worker_threads').workerData)`;
    const worker = new Worker(script, { eval: true, workerData, execArgv: [], env: {} });
    // A thread that cannot start claims no task, so the others do its share. Errors in tasks go through memory.
    worker.on('error', () => {});
    worker.unref();
    return worker;
  },
  nextTurn: () => setImmediate(),
  later: (callback, milliseconds) => setTimeout(callback, milliseconds).unref(),
  openCuda: async () => (await import('./cuda/engine.ts')).openCudaEngine(),
};
