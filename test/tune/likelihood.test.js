import { expect, test } from 'vitest';
import { inMemory } from '../../src/data/dataset.ts';
import { flatChart } from '../../src/design/chart.ts';
import { standardSpace } from '../../src/design/scaling.ts';
import { placeIn } from '../../src/design/space.ts';
import { warpFunction } from '../../src/design/warp.ts';
import { withJob } from '../../src/engine/start.ts';
import { createResponse } from '../../src/formulas/response.ts';
import { transpose } from '../../src/support/matrix.ts';
import { evidenceOf } from '../../src/tune/evidence.ts';
import { Geometry } from '../../src/tune/geometry.ts';
import { likelihoodOf, neighborhoods } from '../../src/tune/likelihood.ts';
import { costOf } from '../../src/tune/process.ts';
import { openStudy } from '../../src/tune/study.ts';
import { draws, expectClose, range, toMatrix } from '../support/oracles.js';

/** Skewed, repeated and grouped rows with a category and two outputs, and a process with no parameter at zero. */
async function setUp(job, grouped = true) {
  const { normal, uniform } = draws(5);
  const points = range(50).map((i) => [Math.exp(1.5 * normal()), normal(), Number(i % 3 === 1), Number(i % 3 === 2)]);
  const x = [...points, ...points.slice(0, 10)];
  const y = x.map(([a, b]) => [Math.log(a) + 0.1 * normal(), b * b + 0.1 * normal()]);
  const weights = Float64Array.from(x, () => 0.5 + uniform());
  const groups = grouped ? Float64Array.from(x, (_, i) => i % 10) : undefined;
  const rows = { x: toMatrix(x), y: toMatrix(y), weights, groups };
  const response = createResponse({ family: 'gaussian', link: 'identity' });
  const columns = range(4).map((j) => (j < 2 ? { kind: 'value', feature: j } : { kind: 'indicator', feature: 2 }));
  const given = { job, data: inMemory(rows), seed: 0, chart: flatChart(4), columns, response, warnings: [] };
  const study = await openStudy(given, []);
  const { evidence, points: sites } = evidenceOf(study, rows, 100);
  const geometry = new Geometry(study, sites, standardSpace(study.chart, study.survey.x));
  const neutral = {
    ...geometry.neutral(0),
    steps: new Float64Array(1),
    mixing: new Float64Array(25),
    variances: Float64Array.of(-2, -2),
  };
  const parameters = Object.fromEntries(
    Object.entries(neutral).map(([key, v]) => [key, v.map((p) => p + 0.3 * normal())]),
  );
  const steps = [{ ...geometry.thresholdsOf(1).stepAt(20, 0.1), logGap: -1 }];
  const process = { kernel: 'matern52', axes: range(4), warping: 'shapes', steps, parameters };
  const blocks = neighborhoods(transpose(geometry.at(process, parameters).places), 30);
  return { arena: { job, geometry, evidence, blocks, temperature: 1.5 }, process, sites };
}

test.each([true, false])("the likelihood's slopes match finite differences in every parameter, groups %s", (grouped) =>
  withJob({}, async (job) => {
    const { arena, process } = await setUp(job, grouped);
    const { slopes } = await costOf(arena, process, true);
    for (const [key, values] of Object.entries(process.parameters)) {
      const differences = [];
      for (const at of values.keys()) {
        const moved = (step) => ({ ...process.parameters, [key]: values.with(at, values[at] + step) });
        const above = await costOf(arena, { ...process, parameters: moved(1e-5) });
        const below = await costOf(arena, { ...process, parameters: moved(-1e-5) });
        differences.push((above.cost - below.cost) / 2e-5);
      }
      expectClose(slopes[key], differences, 1e-5);
    }
  }),
);

test('the likelihood of two points is the closed form', () =>
  withJob({}, async (job) => {
    const targets = toMatrix([[1, -2]]);
    const evidence = { y: transpose(targets), targets, weights: Float64Array.of(1, 1), repeats: 0, scatter: 0 };
    const covariance = { kernel: 'gaussian', places: toMatrix([[0, 1]]), noise: 0.5, shared: 0 };
    const determinant = 1.5 ** 2 - Math.exp(-2);
    const misfit = (1.5 * 5 + 4 * Math.exp(-1)) / determinant;
    const { value } = await likelihoodOf(job, evidence, [[0, 1]], covariance, () => false);
    expect(value).toBeCloseTo(Math.log(determinant) / 2 + Math.log(misfit / 2), 12);
  }));

test('the saved space places points where the search did, and its warps rise and go on straight', () =>
  withJob({}, async (job) => {
    const { arena, process, sites } = await setUp(job);
    const { places, space } = arena.geometry.at(process, process.parameters);
    expectClose(placeIn(space(1), sites).data, transpose(places).data, 1e-12);
    const { warp } = space(1).axes[0];
    const { value, slope } = warpFunction(warp);
    expect(warp.bend).toBeDefined();
    expect(range(101).every((i) => slope(warp.low + ((warp.high - warp.low) * i) / 100) > 0)).toBe(true);
    expect(value(warp.high + 7) - value(warp.high)).toBeCloseTo(7 * slope(warp.high), 12);
  }));
