import type { Block } from '../engine.ts';
import { type DRIVER, intOutput, output, STREAM } from './api.ts';
import { compile } from './compile.ts';
import { type Calls, type Koffi, loadDriver, loadKoffi, loadToolkit, type Toolkit } from './libraries.ts';
import { THREADS } from './source.ts';
import { Staging } from './staging.ts';

const ATTRIBUTE = { capabilityMajor: 75, capabilityMinor: 76, singleToDouble: 87 };
const POOL_RELEASE_THRESHOLD = 4;
/** A kernel's parameter is one 64-bit integer or the four of a block. */
const SLOT = 4;
const MOST_PARAMETERS = 8;

/** The first visible GPU. It is set up once, and its jobs share it: each of their calls only adds to its queue. */
export class Device {
  static #current: Device | undefined;

  readonly driver: Calls<typeof DRIVER>;
  readonly toolkit: Toolkit;
  readonly staging: Staging;
  /** How many times as fast it is in float32 as in float64: 2 for a data center's card, up to 64 for others. */
  readonly doubleCost: number;
  readonly #capability: number;
  readonly #pool: bigint;
  readonly #kernels = new Map<string, bigint>();
  readonly #parameters = new BigInt64Array(new ArrayBuffer(8 * SLOT * MOST_PARAMETERS));
  readonly #parameterPointers: BigUint64Array;
  #blas: bigint | undefined;
  #solver: bigint | undefined;

  static async open(): Promise<Device> {
    const koffi = await loadKoffi();
    Device.#current ??= new Device(koffi);
    return Device.#current;
  }

  private constructor(koffi: Koffi) {
    const driver = loadDriver(koffi);
    const device = intOutput((pointer) => driver.cuDeviceGet(pointer, 0));
    const attribute = (code: number) => intOutput((pointer) => driver.cuDeviceGetAttribute(pointer, code, device));
    this.driver = driver;
    this.doubleCost = attribute(ATTRIBUTE.singleToDouble);
    this.#capability = 10 * attribute(ATTRIBUTE.capabilityMajor) + attribute(ATTRIBUTE.capabilityMinor);
    this.toolkit = loadToolkit(koffi, Math.floor(intOutput(driver.cuDriverGetVersion) / 1000), this.#capability);
    driver.cuCtxSetCurrent(output((pointer) => driver.cuDevicePrimaryCtxRetain(pointer, device)));

    // CUmemPoolProps: pinned memory, no handles for export, on this device; all else 0.
    const properties = new Int32Array(22);
    properties.set([1, 0, 1, device]);
    this.#pool = output((pointer) => driver.cuMemPoolCreate(pointer, properties));
    // Freed memory stays in the pool until `trim`, since a pass allocates the same blocks again and again.
    driver.cuMemPoolSetAttribute(this.#pool, POOL_RELEASE_THRESHOLD, BigInt64Array.of(-1n));

    this.staging = new Staging(koffi, driver);
    const first = koffi.address(this.#parameters);
    this.#parameterPointers = BigUint64Array.from({ length: MOST_PARAMETERS }, (_, k) => first + BigInt(8 * SLOT * k));
  }

  get blas(): bigint {
    this.#blas ??= output(this.toolkit.cublas.cublasCreate_v2);
    return this.#blas;
  }

  get solver(): bigint {
    this.#solver ??= output(this.toolkit.cusolver.cusolverDnCreate);
    return this.#solver;
  }

  /** In bytes. */
  memory(): { free: number; total: number } {
    const total = new BigUint64Array(1);
    const free = output((pointer) => this.driver.cuMemGetInfo_v2(pointer, total));
    return { free: Number(free), total: Number(total[0]) };
  }

  /** The address of `count` numbers. Like `Block.address`, it counts numbers rather than bytes. */
  take(count: number): number {
    const bytes = 8 * Math.max(count, 1);
    return Number(output((pointer) => this.driver.cuMemAllocFromPoolAsync(pointer, bytes, this.#pool, STREAM))) / 8;
  }

  free(address: number): void {
    this.driver.cuMemFreeAsync(8 * address, STREAM);
  }

  /** Gives all freed memory back to the system. */
  trim(): void {
    this.finish();
    this.driver.cuMemPoolTrimTo(this.#pool, 0);
  }

  /** Waits for all queued work. */
  finish(): void {
    this.driver.cuStreamSynchronize(STREAM);
  }

  /** Queues at least `threads` threads of the kernel in `source`, which is compiled on its first use. */
  launch(source: string, threads: number, parameters: readonly (Block | number)[]): void {
    if (threads === 0) return;
    for (const [k, value] of parameters.entries()) {
      const words = typeof value === 'number' ? [value] : [8 * value.address, value.rows, value.columns, value.stride];
      this.#parameters.set(words.map(BigInt), SLOT * k);
    }
    const shape = [Math.ceil(threads / THREADS), 1, 1, THREADS, 1, 1];
    this.driver.cuLaunchKernel(this.#kernel(source), ...shape, 0, STREAM, this.#parameterPointers, null);
  }

  #kernel(source: string): bigint {
    let kernel = this.#kernels.get(source);
    if (!kernel) {
      const image = compile(this.toolkit.nvrtc, source, this.#capability);
      const module = output((pointer) => this.driver.cuModuleLoadData(pointer, image));
      kernel = output((pointer) => this.driver.cuModuleGetFunction(pointer, module, 'run'));
      this.#kernels.set(source, kernel);
    }
    return kernel;
  }
}
