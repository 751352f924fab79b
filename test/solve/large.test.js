import { describe, expect, test } from 'vitest';
import { withEngine } from '../../src/engine/start.ts';
import { fit } from '../../src/index.ts';
import { draws, expectClose } from '../support/oracles.js';
import { hill } from './naive.js';

const { points, normal, uniform, poisson } = draws(13);
const x = points(24_000, 2);
const weights = x.map(() => 0.5 + uniform());
const query = points(50, 2);
const radial = { kernel: 'matern32', centers: points(60, 2), width: 1, scale: 'none', weights };
const TARGETS = {
  gaussian: x.map((point) => hill(point) + 0.3 * normal()),
  poisson: x.map((point) => poisson(Math.exp(hill(point)))),
  multinomial: x.map((point) => Math.min(2, Math.floor(Math.abs(hill(point) + normal())))),
};

/** Runs `work` while so few features count as too many for a dense solve. */
async function iteratively(work) {
  const granularity = withEngine((engine) => engine.granularity);
  const { denseLimit } = granularity;
  granularity.denseLimit = 50;
  try {
    return await work();
  } finally {
    granularity.denseLimit = denseLimit;
  }
}

test('sampled curvature ends at the same minimum as a tenth of the rows with ten times the weight', async () => {
  const few = 2400;
  const repeated = (values) => values.map((_, i) => values[i % few]);
  const options = { ...radial, family: 'poisson', lambda: 0 };
  const large = await fit(repeated(x), repeated(TARGETS.poisson), { ...options, weights: repeated(weights) });
  const heavy = weights.slice(0, few).map((weight) => 10 * weight);
  const small = await fit(x.slice(0, few), TARGETS.poisson.slice(0, few), { ...options, weights: heavy });
  expect(large.summary).toMatchObject({ converged: true, errorMethod: 'sample' });
  expectClose(large.coefficients, small.coefficients, 1e-8);
  expectClose(large.summary.standardErrors, small.summary.standardErrors, 1e-6);
});

describe.each([
  ['gaussian', 'ridge'],
  ['gaussian', 'kernel'],
  ['poisson', 'kernel'],
  ['multinomial', 'ridge'],
])('%s under the %s penalty', (family, penalty) => {
  const fitted = (more) => fit(x, TARGETS[family], { ...radial, family, penalty, lambda: 0.01, ...more });

  test('conjugate gradients agree with the dense solution', async () => {
    const dense = await fitted();
    const iterated = await iteratively(fitted);
    expect(iterated.summary).toMatchObject({ method: 'conjugate-gradient', converged: true });
    expect(iterated.summary).not.toHaveProperty('rank');
    expectClose([iterated.summary.deviance], [dense.summary.deviance], 1e-6);
    expectClose([iterated.summary.effectiveDof], [dense.summary.effectiveDof], 0.1);
    expectClose(iterated.predict(query), dense.predict(query), 1e-3);
    expectClose(iterated.interval(query).upper, dense.interval(query).upper, 0.1);
  });

  test('the saved model is the same to the bit on any number of threads', async () => {
    const [one, three] = await Promise.all([fitted({ threads: 1 }), fitted({ threads: 3 })]);
    expect(JSON.stringify(three) === JSON.stringify(one)).toBe(true);
  });
});
