import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KdTree } from '../../src/centers/kd-tree.ts';
import { withJob } from '../../src/engine/start.ts';
import { expectClose, toMatrix } from '../support/oracles.js';

const coordinate = fc.oneof(
  fc.integer({ min: -3, max: 3 }),
  fc.integer({ min: -40, max: 40 }).map((k) => 2 ** k),
);
const pointSets = fc.integer({ min: 1, max: 4 }).chain((columns) =>
  fc.array(fc.array(coordinate, { minLength: columns, maxLength: columns }), {
    minLength: 1,
    maxLength: 80,
    size: 'max',
  }),
);

test('searches agree with brute force, among repeats and wildly uneven points', () =>
  fc.assert(
    fc.asyncProperty(pointSets, fc.nat(), async (points, pick) => {
      const tree = await withJob({}, (job) => KdTree.build(job, toMatrix(points)));
      const row = pick % points.length;
      const from = points[tree.order[row]];
      const distances = points
        .map((point) => Math.hypot(...point.map((value, j) => value - from[j])))
        .sort((a, b) => a - b);
      expectClose(tree.nearest(row, 7).distances, distances.slice(0, 7), 1e-14);
      expect(tree.neighborWithin(row, 1.2345) >= 0).toBe(distances[1] < 1.2345);
    }),
    { seed: 1 },
  ));
