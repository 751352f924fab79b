import { type DRIVER, output, STREAM } from './api.ts';
import type { Calls, Koffi } from './libraries.ts';

/** The most numbers that cross at once. */
export const STAGE_ENTRIES = 2 ** 19;
const STAGES = 4;
const MAPPED_TO_DEVICE = 2;
const WITHOUT_TIMING = 2;

/**
 * Locked host memory that kernels read and write directly. It is a ring of stages, so the host fills one while the GPU
 * works through the others.
 */
export class Staging {
  readonly #driver: Calls<typeof DRIVER>;
  readonly #numbers: Float64Array;
  readonly #address: number;
  /** For each stage, the point in the queue after which nothing uses it. */
  readonly #vacated: bigint[];
  #stage = 0;
  #used = 0;

  constructor(koffi: Koffi, driver: Calls<typeof DRIVER>) {
    const bytes = 8 * STAGES * STAGE_ENTRIES;
    const host = output((pointer) => driver.cuMemHostAlloc(pointer, bytes, MAPPED_TO_DEVICE));
    this.#driver = driver;
    this.#numbers = new Float64Array(koffi.view(host, bytes));
    this.#address = Number(output((pointer) => driver.cuMemHostGetDevicePointer_v2(pointer, host, 0))) / 8;
    this.#vacated = Array.from({ length: STAGES }, () =>
      output((event) => driver.cuEventCreate(event, WITHOUT_TIMING)),
    );
  }

  /** Room for `count` numbers, as the host and the GPU see it. Queue the kernel that uses it before taking more. */
  take(count: number): { numbers: Float64Array; address: number } {
    if (this.#used + count > STAGE_ENTRIES) {
      this.#driver.cuEventRecord(this.#vacated[this.#stage], STREAM);
      this.#stage = (this.#stage + 1) % STAGES;
      this.#used = 0;
      this.#driver.cuEventSynchronize(this.#vacated[this.#stage]);
    }
    const start = this.#stage * STAGE_ENTRIES + this.#used;
    this.#used += count;
    return { numbers: this.#numbers.subarray(start, start + count), address: this.#address + start };
  }
}
