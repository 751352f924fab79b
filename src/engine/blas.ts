import type { LibraryHandle } from 'koffi';
import { RbfitError } from '../support/errors.ts';
import { CPU_GRANULARITY, CpuEngine } from './cpu.ts';
import type { Block, Granularity, ProductOptions } from './engine.ts';

/** The enumerations of CBLAS. */
const [ROW_MAJOR, AS_IS, TRANSPOSED, LOWER] = [101, 111, 112, 122];
/** Below this many operations, the call costs more than the wider vectors save. */
const WORTH_A_CALL = 1e6;

function bind(library: LibraryHandle) {
  const matrix = 'double *, int';
  return {
    // koffi unloads a library that nothing refers to.
    library,
    gemm: library.func(
      `void cblas_dgemm(int, int, int, int, int, int, double, ${matrix}, ${matrix}, double, ${matrix})`,
    ),
    syrk: library.func(`void cblas_dsyrk(int, int, int, int, int, double, ${matrix}, double, ${matrix})`),
    setThreads: library.func('void openblas_set_num_threads(int)'),
    cores: library.func('int openblas_get_num_procs()')() as number,
  };
}

type Routines = ReturnType<typeof bind>;
const loaded = new Map<string, Routines>();

/** The CPU engine, with its large matrix products on OpenBLAS, whose vectors are wider than Wasm's 128 bits. */
class BlasEngine extends CpuEngine {
  // Larger blocks let the two sets of threads take turns less often.
  override readonly granularity: Granularity = {
    ...CPU_GRANULARITY,
    blockEntries: 2 ** 20,
    stepFlops: 5e9,
    denseLimit: 4000,
  };
  readonly #routines: Routines;
  readonly #threads: number;

  constructor(routines: Routines, threads?: number) {
    super(threads);
    this.#routines = routines;
    this.#threads = Math.min(threads ?? Infinity, routines.cores);
  }

  override multiply(a: Block, b: Block, c: Block, options: ProductOptions = {}): void {
    const { transposeA = false, transposeB = false, scale = 1, accumulate, lower } = options;
    const steps = transposeA ? a.rows : a.columns;
    if (c.rows === 1 || c.columns === 1 || 2 * c.rows * c.columns * steps < WORTH_A_CALL) {
      super.multiply(a, b, c, options);
      return;
    }
    const { gemm, syrk, setThreads } = this.#routines;
    const [left, right, out] = [a, b, c].map(({ address, stride }) => [this.heap.subarray(address), stride]);
    const [first, second] = [transposeA, transposeB].map((transposed) => (transposed ? TRANSPOSED : AS_IS));
    const kept = accumulate ? 1 : 0;
    setThreads(this.#threads);
    if (lower && a.address === b.address && a.stride === b.stride && transposeA !== transposeB) {
      syrk(ROW_MAJOR, LOWER, first, c.rows, steps, scale, ...left, kept, ...out);
    } else gemm(ROW_MAJOR, first, second, c.rows, c.columns, steps, scale, ...left, ...right, kept, ...out);
  }
}

export async function openBlasEngine(threads?: number): Promise<CpuEngine> {
  const path = process.env.RBFIT_OPENBLAS ?? 'libopenblas.so.0';
  try {
    if (!loaded.has(path)) loaded.set(path, bind((await import('koffi')).default.load(path)));
  } catch (cause) {
    const remedy = `Run "npm install koffi", and install OpenBLAS or set RBFIT_OPENBLAS to its library; or use backend 'cpu'`;
    throw new RbfitError(
      'unavailable',
      `Backend 'blas' could not load ${path}: ${(cause as Error).message}. ${remedy}.`,
      { cause },
    );
  }
  return new BlasEngine(loaded.get(path) as Routines, threads);
}
