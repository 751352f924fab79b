// What only a GPU can show. RBFIT_BACKEND=cuda runs this file.
import { describe, expect, test } from 'vitest';
import { Device } from '../../src/engine/cuda/device.ts';
import { part, upload } from '../../src/engine/engine.ts';
import { withJob } from '../../src/engine/start.ts';
import { cholesky } from '../../src/linalg/cholesky.ts';
import { addToDiagonal, multiply } from '../../src/linalg/product.ts';
import { solveFactored } from '../../src/linalg/triangular.ts';
import { rowRange } from '../../src/support/matrix.ts';
import { draws, expectClose } from '../support/oracles.js';

const onGpu = (work, options) => withJob({ backend: 'cuda', ...options }, work);

function randomMatrix(rows, columns, seed) {
  return { data: new Float64Array(rows * columns).map(draws(seed).uniform), rows, columns };
}

function basisOf(centers, kernel = 'matern32') {
  return { kernel, alpha: 1, manhattan: false, centers, widths: new Float64Array(centers.rows).fill(0.7) };
}

async function expectSameAsCpu(work, tolerance) {
  const gpu = await onGpu(work);
  expectClose(gpu, await withJob({}, work), tolerance);
  expectClose(await onGpu(work), gpu, 0);
}

describe.runIf(process.env.RBFIT_BACKEND === 'cuda')('on a GPU', () => {
  test('a block many times the size of the staging memory goes there and back unchanged', () =>
    onGpu(async ({ engine }) => {
      const { data } = randomMatrix(3001, 2003, 1);
      const block = part(engine.allocate(3003, 2010), 1, 3001, 3, 2003);
      engine.write(block, data);
      expectClose(engine.read(block), data, 0);
    }));

  test.each([1, 3])('sums with %i outputs over a million points match the CPU, and repeat exactly', (outputs) => {
    const [points, centers] = [randomMatrix(1_000_003, 5, 2), randomMatrix(301, 5, 3)];
    return expectSameAsCpu(async ({ engine }) => {
      const sums = new Float64Array(points.rows * outputs);
      engine.loadBasis(basisOf(centers)).combine(points, upload(engine, randomMatrix(outputs, 301, 4)), sums);
      return sums;
    }, 1e-13);
  });

  test('the nearest of repeated centers is the first, as on the CPU', () => {
    const [points, centers] = [randomMatrix(300_001, 3, 5), randomMatrix(400, 3, 6)];
    centers.data.copyWithin(3 * 200, 0);
    return expectSameAsCpu(async ({ engine }) => engine.loadBasis(basisOf(centers)).nearest(points).index, 0);
  });

  test('a system of several Cholesky leaves matches the CPU', () => {
    const [points, sides] = [randomMatrix(3000, 4, 7), randomMatrix(2, 2500, 8)];
    return expectSameAsCpu(async (job) => {
      const { engine } = job;
      const [values, gram, block] = [engine.allocate(3000, 2500), engine.allocate(2500, 2500), upload(engine, sides)];
      engine.loadBasis(basisOf(rowRange(points, 0, 2500))).values(points, values);
      await multiply(job, values, values, gram, { transposeA: true, lower: true });
      addToDiagonal(engine, gram, 100);
      expect(await cholesky(job, gram)).toBe(true);
      solveFactored(engine, gram, block);
      return engine.read(block);
    }, 1e-10);
  });

  test('a block that the card cannot hold is too large, and the job goes on', () =>
    onGpu(async ({ engine }) => {
      const rows = Math.ceil(engine.granularity.memory / 1024);
      expect(() => engine.allocate(rows, 1024)).toThrow(expect.objectContaining({ code: 'too-large' }));
      expect(engine.read(engine.allocate(1, 2))).toEqual(new Float64Array(2));
    }));

  test('memory goes back to the system after an error and after an abort', async () => {
    const device = await Device.open();
    const controller = new AbortController();
    const reason = new Error('stop');
    const endings = [() => Promise.reject(reason), () => controller.abort(reason)];
    for (const end of endings) {
      let during = 0;
      const work = async (job) => {
        job.engine.allocate(2 ** 13, 2 ** 13);
        during = device.memory().free;
        await end();
        await job.pause();
      };
      await expect(onGpu(work, { signal: controller.signal })).rejects.toBe(reason);
      expect(device.memory().free - during).toBeGreaterThanOrEqual(2 ** 29);
    }
  });
});
