import type { Engine } from './engine.ts';

/** What the engine needs from Node or a browser. `#platform` resolves to the right one. */
export interface Platform {
  /** The threads that can share memory here. */
  cores(): number;
  /** Whether the calling thread may block in `Atomics.wait`. */
  canBlock: boolean;
  /** Calls the function whose text is `source` with `data` on a new thread, which never keeps a process alive. */
  spawn(source: string, data: object): { terminate(): unknown };
  /** Resolves after the event loop has had a turn. */
  nextTurn(): Promise<void>;
  /** Schedules a call that never keeps a process alive. */
  later(callback: () => void, milliseconds: number): void;
  /** An engine on the GPU. Rejects with `unavailable`, naming what is missing. */
  openCuda(): Promise<Engine>;
}
