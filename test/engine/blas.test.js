import { expect, test, vi } from 'vitest';
import { fit } from '../../src/index.ts';
import { draws, expectClose } from '../support/oracles.js';

const x = draws(1).points(3000, 3);
const y = x.map(([a, b, c]) => Math.exp(a * b + c));
const options = { kernel: 'matern52', centers: 300, width: 2, lambda: 1e-3 };

test('a missing OpenBLAS is an error that names it, never a silent fall-back', async () => {
  vi.stubEnv('RBFIT_OPENBLAS', 'libnothing.so');
  await expect(fit(x, y, { ...options, backend: 'blas' })).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('libnothing'),
  });
  vi.unstubAllEnvs();
});

test
  .runIf(process.env.RBFIT_BACKEND === 'blas')
  .each([{}, { penalty: 'kernel' }, { family: 'gamma' }, { tol: 1e-4 }, { centers: 'all', penalty: 'kernel' }])(
  'OpenBLAS gives the model that Wasm does: %o',
  async (change) => {
    const [wasm, blas] = await Promise.all(
      ['cpu', 'blas'].map((backend) => fit(x, y, { ...options, ...change, backend })),
    );
    expectClose(blas.predict(x), wasm.predict(x), 1e-8);
  },
);
