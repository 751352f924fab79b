// A stand-in for koffi plays each kind of machine, so these run the same with or without a GPU.
import { afterEach, expect, test, vi } from 'vitest';
import { platform as web } from '../../src/engine/platform-web.ts';

const CUDA_13 = ['libnvrtc.so.13', 'libcublas.so.13', 'libcusolver.so.12'];
const CUDA_12 = ['libnvrtc.so.12', 'libcublas.so.12', 'libcusolver.so.11'];
const DRIVER = 'libcuda.so.1';

function machine({ files, version = 13_000, capability = [9, 0], start = 0 }) {
  const answer = (pointer, value) => pointer.fill(value) && 0;
  const calls = {
    cuInit: () => start,
    cuGetErrorString: (status, text) => answer(text, `driver's text for ${status}`),
    cuDriverGetVersion: (pointer) => answer(pointer, version),
    cuDeviceGetAttribute: (pointer, attribute) => answer(pointer, capability[attribute - 75] ?? 2),
    // Setting up gets this far only when it has found every library.
    cuDevicePrimaryCtxRetain: () => 46,
  };
  const load = (path) => {
    if (!files.includes(path)) throw new Error('no such file');
    return { func: (prototype) => calls[prototype.match(/(\w+)\(/)[1]] ?? (() => 0) };
  };
  return () => ({ default: { load } });
}

async function messageWith(koffi) {
  vi.resetModules();
  vi.doMock('koffi', koffi);
  const { withJob } = await import('../../src/engine/start.ts');
  const work = vi.fn();
  const error = await withJob({ backend: 'cuda' }, work).catch((reason) => reason);
  expect(work).not.toHaveBeenCalled();
  expect(error).toMatchObject({ name: 'RbfitError', code: 'unavailable' });
  return error.message;
}

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['driver', { files: CUDA_13 }, 'no NVIDIA driver (libcuda.so.1)'],
  ['GPU', { files: [DRIVER, ...CUDA_13], start: 100 }, "no usable GPU: driver's text for 100"],
  ['recent driver', { files: [DRIVER, ...CUDA_12], version: 11_080 }, 'a driver for CUDA 12 or later'],
  ['cuSOLVER', { files: [DRIVER, ...CUDA_13.slice(0, 2)] }, 'could not load libcusolver.so.12 of CUDA 13, nor'],
  [
    'toolkit for the driver',
    { files: [DRIVER, ...CUDA_13], version: 12_040 },
    `load ${CUDA_12.join(', ')} of CUDA 12.`,
  ],
  [
    'toolkit for the GPU',
    { files: [DRIVER, ...CUDA_13], capability: [7, 0] },
    `load ${CUDA_12.join(', ')} of CUDA 12.`,
  ],
])('a missing %s is named', async (_, setup, words) => {
  expect(await messageWith(machine(setup))).toContain(words);
});

test('a missing koffi is named', async () => {
  expect(await messageWith(() => Promise.reject(new Error('not found')))).toContain('npm install koffi');
});

test('CUDA 12 is found under CUDA_HOME, and a failed call is named with its cause', async () => {
  vi.stubEnv('CUDA_HOME', '/toolkit');
  const files = [DRIVER, ...CUDA_12.map((file) => `/toolkit/lib64/${file}`)];
  expect(await messageWith(machine({ files }))).toContain("failed in cuDevicePrimaryCtxRetain: driver's text for 46");
});

test('a browser has no CUDA', () =>
  expect(web.openCuda()).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('needs Node'),
  }));
