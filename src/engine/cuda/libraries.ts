import { join } from 'node:path';
import type { LibraryHandle } from 'koffi';
import { RbfitError } from '../../support/errors.ts';
import { CUBLAS, CUSOLVER, DRIVER, intOutput, NVRTC } from './api.ts';

export type Koffi = Pick<typeof import('koffi'), 'load' | 'view' | 'address'>;

/** C functions that throw unless their status is success. */
export type Calls<Api> = Record<keyof Api, (...args: unknown[]) => void>;

export interface Toolkit {
  nvrtc: Calls<typeof NVRTC>;
  cublas: Calls<typeof CUBLAS>;
  cusolver: Calls<typeof CUSOLVER>;
}

/** Newest first. A GPU below a release's compute `capability` needs an older release. */
const RELEASES = [
  { major: 13, capability: 75, files: ['libnvrtc.so.13', 'libcublas.so.13', 'libcusolver.so.12'] },
  { major: 12, capability: 0, files: ['libnvrtc.so.12', 'libcublas.so.12', 'libcusolver.so.11'] },
];

export const unavailable = (problem: string, remedy: string, cause?: unknown) =>
  new RbfitError('unavailable', `Backend 'cuda' ${problem}. ${remedy}, or use backend 'cpu'.`, { cause });

export async function loadKoffi(): Promise<Koffi> {
  try {
    return (await import('koffi')).default;
  } catch (cause) {
    throw unavailable('needs the package koffi, which did not load', 'Run "npm install koffi"', cause);
  }
}

function bind<Api extends Record<string, string>>(
  library: LibraryHandle,
  api: Api,
  outOfMemory: number,
  describe = (status: number) => `status ${status}`,
): Calls<Api> {
  const calls = Object.entries(api).map(([name, parameters]) => {
    const call = library.func(`int ${name}(${parameters})`);
    const checked = (...args: unknown[]) => {
      const status: number = call(...args);
      if (status === 0) return;
      if (status !== outOfMemory) throw unavailable(`failed in ${name}: ${describe(status)}`, 'Check the GPU');
      throw new RbfitError('too-large', 'The GPU is out of memory. Use fewer centers, or end other work on the GPU.');
    };
    return [name, checked];
  });
  return Object.fromEntries(calls);
}

export function loadDriver(koffi: Koffi): Calls<typeof DRIVER> {
  const found = open(koffi, 'libcuda.so.1', ['']);
  if (!found)
    throw unavailable('found no NVIDIA driver (libcuda.so.1)', 'Run on Linux with an NVIDIA GPU and its driver');
  const explain = found.library.func('int cuGetErrorString(int status, _Out_ str *text)');
  const describe = (status: number) => {
    const text = [null];
    explain(status, text);
    return text[0] ?? `status ${status}`;
  };
  const start: number = found.library.func('int cuInit(uint flags)')(0);
  if (start !== 0) throw unavailable(`found no usable GPU: ${describe(start)}`, 'See what nvidia-smi reports');
  return bind(found.library, DRIVER, 2, describe);
}

/** The newest release that is installed whole and suits both the driver and the GPU. */
export function loadToolkit(koffi: Koffi, driverMajor: number, capability: number): Toolkit {
  if (driverMajor < 12) throw unavailable('needs a driver for CUDA 12 or later', 'Update the NVIDIA driver');
  const { CUDA_HOME, CUDA_PATH, CONDA_PREFIX } = process.env;
  const roots = [CUDA_HOME, CUDA_PATH, CONDA_PREFIX, '/usr/local/cuda'];
  const folders = ['', ...roots.flatMap((root) => (root ? [join(root, 'lib64'), join(root, 'lib')] : []))];
  const missing: string[] = [];
  for (const release of RELEASES) {
    if (release.major > driverMajor || release.capability > capability) continue;
    const found = release.files.map((file) => open(koffi, file, folders));
    const [compiler, blas, solver] = found;
    if (compiler && blas && solver) {
      const nvrtc = bind(compiler.library, NVRTC, 1);
      // NVRTC asks the system for this companion by name alone, which fails in a folder that the system does not search.
      const minor = intOutput((pointer) => nvrtc.nvrtcVersion(new Int32Array(1), pointer));
      open(koffi, `libnvrtc-builtins.so.${release.major}.${minor}`, [compiler.folder]);
      return { nvrtc, cublas: bind(blas.library, CUBLAS, 3), cusolver: bind(solver.library, CUSOLVER, 2) };
    }
    missing.push(`${release.files.filter((_, k) => !found[k]).join(', ')} of CUDA ${release.major}`);
  }
  throw unavailable(`could not load ${missing.join(', nor ')}`, 'Install the CUDA toolkit and set CUDA_HOME to it');
}

/** koffi unloads a library that nothing refers to. */
const loaded = new Set<LibraryHandle>();

/** Tries each folder in turn. The empty one stands for those that the system searches. */
function open(koffi: Koffi, file: string, folders: string[]): { library: LibraryHandle; folder: string } | undefined {
  for (const folder of folders) {
    try {
      const library = koffi.load(join(folder, file));
      loaded.add(library);
      return { library, folder };
    } catch {}
  }
  return undefined;
}
