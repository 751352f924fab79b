import { expect, test } from 'vitest';
import { inMemory } from '../../src/data/dataset.ts';
import { flatChart } from '../../src/design/chart.ts';
import { withJob } from '../../src/engine/start.ts';
import { createResponse } from '../../src/formulas/response.ts';
import { fit } from '../../src/index.ts';
import { JointSystem } from '../../src/solve/joint.ts';
import { Systems } from '../../src/solve/systems.ts';
import { constantModel } from '../../src/tune/study.ts';
import { draws, expectClose, range, sum, toMatrix } from '../support/oracles.js';

test.each(['binomial', 'multinomial'])(
  '%s: a row is left out with the curvature that it put in, though it has more at the solution',
  (family) =>
    withJob({}, async (job) => {
      const [count, logit] = [400, 8];
      const joint = family === 'multinomial';
      const y = toMatrix(range(count).map((i) => (joint ? [i % 2, 1 - (i % 2)] : [i % 2])));
      const rows = { x: toMatrix(range(count).map((i) => [i])), y };
      const response = createResponse({ family, link: 'logit' });
      const model = { chart: flatChart(1), response, intercepts: new Float64Array(y.columns) };
      const { structure, coefficients: solution } = constantModel(model);
      const problem = { ...model, data: inMemory(rows), structure, penalty: 'ridge' };
      const curvature = joint ? await JointSystem.create(job, problem, undefined, 0) : new Systems(job, problem);
      const earlier = toMatrix(joint ? [[logit / 2], [-logit / 2]] : [[logit]]);
      curvature.moveTo(earlier, earlier.data);
      await curvature.factor(0);

      const { data, variances } = await curvature.leftOut(solution, rows);
      const share = 1 / (1 + Math.exp(-logit));
      const variance = 1 / ((count - 1) * share * (1 - share));
      if (joint) expectClose([data[0] - data[1]], [variance / 2], 1e-9);
      else expectClose(variances, range(count).fill(variance), 1e-9);
      expect(data.every(Number.isFinite)).toBe(true);
    }),
);

test('with too many labels for the exact curvature, the expected error is still that of new rows', async () => {
  const labels = 20;
  const options = { kernel: 'gaussian', scale: 'none', centers: 150, width: [6, 6], lambda: 0.003, penalty: 'kernel' };
  const ratios = [];
  for (const seed of [1, 2, 3, 4]) {
    const { normal, points } = draws(seed);
    const homes = points(labels, 8, normal);
    const sample = (count) => range(count).map((i) => homes[i % labels].map((value) => value + 0.6 * normal()));
    const names = range(500).map((i) => `kind ${10 + (i % labels)}`);
    const model = await fit(sample(500), names, options);
    const shares = model.predict(sample(12_000));
    const logLoss = -sum(range(12_000).map((i) => Math.log(shares[labels * i + (i % labels)]))) / 12_000;
    ratios.push(model.summary.expectedError.model / logLoss);
  }
  expect(Math.abs(sum(ratios) / ratios.length - 1)).toBeLessThan(0.15);
});
