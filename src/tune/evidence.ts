import { type Rows, selectRows } from '../data/dataset.ts';
import { findSites, mergeSites } from '../data/repeats.ts';
import { addOffset } from '../design/basis.ts';
import { embed } from '../design/chart.ts';
import { momentsOf } from '../design/moments.ts';
import { linearize } from '../solve/sweep.ts';
import { type Matrix, transpose, zeros } from '../support/matrix.ts';
import { range, sum } from '../support/vector.ts';
import type { Evidence } from './likelihood.ts';
import type { Study } from './study.ts';

const FEW_VALUES = 12;

/**
 * Any family as a least-squares problem, by linearizing about the constant model, on at most `most` distinct points.
 * `unit` is the weight that counts as 1.
 */
export function evidenceOf(
  { response, intercepts, chart }: Study,
  rows: Rows,
  most: number,
): { evidence: Evidence; points: Matrix; unit: number } {
  const { rows: count, columns: outputs } = rows.y;
  const eta = zeros(count, outputs);
  eta.data = eta.data.map((_, at) => intercepts[at % outputs]);
  const { score, curvature } = linearize(response, addOffset(eta, rows.offset), rows);
  const information = Float64Array.from(
    range(count),
    (i) => sum(curvature.subarray(i * outputs, (i + 1) * outputs)) / outputs,
  );
  const unit = sum(information) / count;
  const y = { ...rows.y, data: score.map((value, at) => value / information[Math.floor(at / outputs)]) };
  const working = { x: rows.x, y, weights: information.map((value) => value / unit), groups: rows.groups };

  const sitesOf = ({ x, groups }: Rows) => findSites(x, groups ? [groups] : []);
  const { siteOf } = sitesOf(working);
  const kept = selectRows(
    working,
    range(count).filter((i) => siteOf[i] < most),
  );
  const merged = mergeSites(kept, sitesOf(kept));
  const repeats = kept.x.rows - merged.x.rows;
  const squares = (each: Rows) => sum(momentsOf(each.y, each.weights).squares);
  const evidence = {
    y: merged.y,
    targets: transpose(merged.y),
    weights: merged.weights as Float64Array,
    groups: merged.groups,
    repeats,
    scatter: repeats && Math.max(0, squares(kept) - squares(merged)),
    discrete: new Set(rows.y.data).size <= FEW_VALUES,
  };
  // Repeats that all agree exactly may be copies, and would drive the noise to zero.
  if (evidence.scatter <= 1e-12 * squares(kept)) evidence.repeats = 0;
  return { evidence, points: embed(chart, merged.x), unit };
}
