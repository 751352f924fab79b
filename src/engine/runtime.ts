import { platform } from '#platform';
import { fromBase64 } from '../support/base64.ts';
import { FUSING_MASK, PLAIN_BINARY } from './binary.generated.ts';
import { Heap } from './heap.ts';
import {
  ARGUMENTS,
  CONTROL,
  FAILURE_LENGTH,
  FAILURE_TEXT,
  PAGE_BYTES,
  QUEUE_BYTES,
  QUEUES,
  SCRATCH_BYTES,
} from './layout.ts';

/** The module's functions that run on the calling thread. Addresses are in bytes. */
export type Exports = Record<string, (...args: number[]) => number>;

const UNFINISHED = CONTROL.unfinished / 4;
const SLEEPERS = CONTROL.sleepers / 4;
const WAKE_UPS = CONTROL.wakeUps / 4;
const FAILED = CONTROL.failed / 4;
const queueOf = (thread: number) => (QUEUES + thread * QUEUE_BYTES) / 4;

const SPINS_BEFORE_WAITING = 50_000;
const IDLE_MILLISECONDS = 2000;
const KEPT_PAGES = (128 * 2 ** 20) / PAGE_BYTES;

// Text, so that no bundler has to find a worker's file.
const WORKER = `({ module, memory, thread, scratch }) => {
  const { serve } = new WebAssembly.Instance(module, { engine: { memory } }).exports;
  const words = new Int32Array(memory.buffer);
  const text = new Uint16Array(memory.buffer, ${FAILURE_TEXT}, ${FAILURE_LENGTH});
  for (;;) {
    try {
      serve(thread, scratch);
    } catch (error) {
      text.set(Uint16Array.from(text, (_, i) => String(error).charCodeAt(i)));
      Atomics.store(words, ${FAILED}, 1);
      Atomics.sub(words, ${UNFINISHED}, 1);
    }
  }
}`;

let compiled: WebAssembly.Module | undefined;

function compile(): WebAssembly.Module {
  const [plain, fused] = [PLAIN_BINARY, FUSING_MASK].map(fromBase64);
  for (let i = 0; i < fused.length; i++) fused[i] ^= plain[i];
  return new WebAssembly.Module(WebAssembly.validate(fused) ? fused : plain);
}

/** The Wasm instance and the threads that share its memory. The calling thread always works too. */
export class Runtime {
  static #current: Runtime | undefined;

  readonly heap = new Heap();
  readonly exports: Exports;
  readonly #module: WebAssembly.Module;
  readonly #words = new Int32Array(this.heap.memory.buffer);
  readonly #scratch = this.heap.take(SCRATCH_BYTES);
  readonly #workers: { terminate(): unknown }[] = [];
  #canSpawn = true;
  #users = 0;
  #dropScheduled = false;

  static acquire(): Runtime {
    Runtime.#current ??= new Runtime();
    Runtime.#current.#users++;
    return Runtime.#current;
  }

  private constructor() {
    compiled ??= compile();
    this.#module = compiled;
    this.exports = new WebAssembly.Instance(compiled, { engine: { memory: this.heap.memory } }).exports as Exports;
  }

  get helpers(): number {
    return this.#workers.length;
  }

  /** Wasm memory never shrinks, so a large one is dropped whole once nobody uses it. */
  letGo(): void {
    if (--this.#users > 0 || this.heap.pages <= KEPT_PAGES || this.#dropScheduled) return;
    this.#dropScheduled = true;
    platform.later(() => {
      this.#dropScheduled = false;
      if (this.#users > 0) return;
      for (const worker of this.#workers) worker.terminate();
      Runtime.#current = undefined;
    }, IDLE_MILLISECONDS);
  }

  startHelpers(count: number): void {
    while (this.#canSpawn && this.#workers.length < count) {
      const { memory } = this.heap;
      const data = { module: this.#module, memory, thread: this.helpers + 1, scratch: this.heap.take(SCRATCH_BYTES) };
      try {
        this.#workers.push(platform.spawn(WORKER, data));
      } catch {
        // A page's policy or Node's permissions forbid threads. The results are the same without them.
        this.#canSpawn = false;
      }
    }
  }

  /** Runs all tasks of an operation, with the help of up to `helpers` other threads. They start during `first`. */
  run(operation: number, tasks: number, args: readonly number[], helpers: number, first?: () => void): void {
    const words = this.#words;
    const { numbers } = this.heap;
    words[CONTROL.operation / 4] = operation;
    for (let i = 0; i < args.length; i++) numbers[ARGUMENTS / 8 + i] = args[i];
    const sharers = Math.min(helpers + 1, this.helpers + 1, tasks);
    if (sharers <= 1) {
      first?.();
      this.exports.runAlone(tasks, this.#scratch);
      return;
    }
    words[CONTROL.sharers / 4] = sharers;
    words[CONTROL.pages / 4] = this.heap.pages;
    Atomics.store(words, UNFINISHED, tasks);
    for (let thread = 0, start = 0; thread < sharers; thread++) {
      const end = Math.floor((tasks * (thread + 1)) / sharers);
      words[queueOf(thread) + 1] = end;
      Atomics.store(words, queueOf(thread), end - start);
      start = end;
    }
    if (Atomics.exchange(words, SLEEPERS, 0)) {
      Atomics.add(words, WAKE_UPS, 1);
      Atomics.notify(words, WAKE_UPS);
    }
    try {
      first?.();
    } finally {
      this.#join(sharers);
    }
  }

  #join(sharers: number): void {
    const words = this.#words;
    try {
      this.exports.drain(0, this.#scratch);
    } catch (error) {
      Atomics.sub(words, UNFINISHED, 1);
      for (let thread = 0; thread < sharers; thread++) {
        Atomics.sub(words, UNFINISHED, Math.max(0, Atomics.exchange(words, queueOf(thread), 0)));
      }
      this.#finish();
      throw error;
    }
    this.#finish();
  }

  #finish(): void {
    const words = this.#words;
    for (let spins = 0, left = 1; left > 0; spins++) {
      left = Atomics.load(words, UNFINISHED);
      // A long wait means that the worker has no core, so give it this one.
      if (left > 0 && spins > SPINS_BEFORE_WAITING && platform.canBlock) Atomics.wait(words, UNFINISHED, left, 0.05);
    }
    if (!Atomics.exchange(words, FAILED, 0)) return;
    const text = new Uint16Array(words.buffer, FAILURE_TEXT, FAILURE_LENGTH).filter((code) => code > 0);
    throw new Error(`A worker thread failed: ${String.fromCharCode(...text)}`);
  }
}
