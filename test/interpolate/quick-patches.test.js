import { expect, test } from 'vitest';
import { withEngine } from '../../src/engine/start.ts';
import { KERNELS } from '../../src/formulas/kernels.ts';
import { solveQuickly } from '../../src/solve/quick-patches.ts';
import { draws, expectClose, NAIVE_KERNELS, range, sum, toMatrix } from '../support/oracles.js';
import { naiveInterpolant, wave } from './helpers.js';

const { points } = draws(4);
const polynomial = { shift: [0, 0], factor: [1, 1], terms: [[], [0], [1]] };

function solve(x, y, spline, sizes) {
  const problems = sizes.map((size) => ({ members: Int32Array.from(range(size)), polynomial }));
  const solutions = withEngine((engine) =>
    solveQuickly(engine, { alpha: 1, ...spline }, { x: toMatrix(x), y: toMatrix(y) }, problems),
  );
  return solutions.map((solution, i) => solution && { ...solution, members: [...problems[i].members] });
}

const linearSuffices = Object.keys(NAIVE_KERNELS).filter((kernel) => !(KERNELS[kernel].leastDegree > 1));

test.each(linearSuffices)('%s patches of many sizes match a direct solution', (kernel) => {
  const x = points(41, 2);
  const y = x.map((point) => [wave(point), point[0] ** 2]);
  const query = points(5, 2);
  const sizes = range(19).map((i) => 4 + 2 * i + (i % 2));
  for (const smoothing of [0, 0.02]) {
    const spline = { kernel, width: 0.4, smoothing };
    for (const { coefficients, residuals, members } of solve(x, y, spline, sizes)) {
      const basis = (p) => [
        1,
        ...p,
        ...members.map((j) => NAIVE_KERNELS[kernel](Math.hypot(p[0] - x[j][0], p[1] - x[j][1]) / 0.4, 1)),
      ];
      for (const k of [0, 1]) {
        const direct = naiveInterpolant(
          members.map((j) => x[j]),
          members.map((j) => y[j][k]),
          spline,
        );
        const quick = (p) => sum(basis(p).map((value, j) => value * coefficients.data[k * coefficients.columns + j]));
        expectClose(query.map(quick), query.map(direct), 1e-8);
        expectClose(
          members.map((j, i) => y[j][k] - residuals.data[2 * i + k]),
          members.map((j) => direct(x[j])),
          1e-8,
        );
      }
    }
  }
});

test('patches that are too small, collinear or indefinite in rounding are left to the general solver', () => {
  const x = [...range(10).map((i) => [i / 10, i / 20]), ...points(60, 2)];
  const y = x.map((point) => [wave(point)]);
  const solved = (spline) => solve(x, y, { smoothing: 0, ...spline }, [2, 10, 70]).map(Boolean);
  expect(solved({ kernel: 'cubic', width: 1 })).toEqual([false, false, true]);
  expect(solved({ kernel: 'gaussian', width: 100 })).toEqual([false, false, false]);
});
