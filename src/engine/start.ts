import { platform } from '#platform';
import { CpuEngine } from './cpu.ts';
import type { Job, Progress } from './job.ts';

export interface JobOptions {
  /** The most threads to use. The default is one a core. */
  threads?: number;
  backend?: 'cpu' | 'cuda';
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** The clock decides only when to yield and report, never what is computed. */
const TURN_MILLISECONDS = 15;

/** Runs `work` with engines of its own, and frees them however it ends. */
export async function withJob<Result>(options: JobOptions, work: (job: Job) => Promise<Result>): Promise<Result> {
  const { threads, backend, signal, onProgress } = options;
  signal?.throwIfAborted();
  const gpu = backend === 'cuda' ? await platform.openCuda() : undefined;
  const host = new CpuEngine(threads);
  let lastTurn = performance.now();
  let [stage, from, until, fraction] = ['', 0, 0, 0];
  const job: Job = {
    engine: gpu ?? host,
    host,
    pause() {
      signal?.throwIfAborted();
      if (performance.now() - lastTurn < TURN_MILLISECONDS) return undefined;
      if (stage) onProgress?.({ stage, fraction });
      return platform.nextTurn().then(() => {
        lastTurn = performance.now();
        signal?.throwIfAborted();
      });
    },
    stage(name, end) {
      [stage, from, until, fraction] = [name, until, Math.max(until, end), until];
      onProgress?.({ stage, fraction });
    },
    advance(share) {
      fraction = Math.max(fraction, from + Math.min(share, 1) * (until - from));
    },
  };
  try {
    const result = await work(job);
    onProgress?.({ stage: 'done', fraction: 1 });
    signal?.throwIfAborted();
    return result;
  } finally {
    host.close();
    gpu?.close();
  }
}

/** Runs short work on the calling thread alone. */
export function withEngine<Result>(work: (engine: CpuEngine) => Result): Result {
  const engine = new CpuEngine(1);
  try {
    return work(engine);
  } finally {
    engine.close();
  }
}
