import { expect, test } from 'vitest';
import { minimize } from '../../src/linalg/minimize.ts';
import { expectClose } from '../support/oracles.js';

function rosenbrock([x, y]) {
  const gap = y - x * x;
  return { value: (1 - x) ** 2 + 100 * gap ** 2, gradient: Float64Array.of(2 * (x - 1) - 400 * x * gap, 200 * gap) };
}

const start = Float64Array.of(-1.2, 1);
const limits = { tolerance: 1e-14, longestStep: 2 };

test('it finds the bottom of a curved valley', async () => {
  const { point } = await minimize(async (at) => rosenbrock(at), start, { ...limits, evaluations: 2000 });
  expectClose(point, [1, 1], 1e-6);
});

test.each([1, 2, 9, 200])('leaving out unwanted gradients changes nothing in %d evaluations', async (evaluations) => {
  let spared = 0;
  const sparing = async (at, wanted) => {
    const { value, gradient } = rosenbrock(at);
    if (wanted(value)) return { value, gradient };
    spared++;
    return { value };
  };
  const whole = await minimize(async (at) => rosenbrock(at), start, { ...limits, evaluations });
  expect(await minimize(sparing, start, { ...limits, evaluations })).toEqual(whole);
  expect(spared).toBeGreaterThan(0);
});
