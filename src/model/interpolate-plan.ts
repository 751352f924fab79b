import { findCloseGroups } from '../centers/close-points.ts';
import { KdTree } from '../centers/kd-tree.ts';
import type { Rows } from '../data/dataset.ts';
import { findSites, mergeSites } from '../data/repeats.ts';
import { coordinateSets, embed } from '../design/chart.ts';
import type { Encoding } from '../design/encoding.ts';
import { spreadOf } from '../design/moments.ts';
import { placeIn, type Space } from '../design/space.ts';
import { KERNELS } from '../formulas/kernels.ts';
import type { Spline } from '../solve/spline.ts';
import { RbfitError } from '../support/errors.ts';
import type { Field } from '../tune/plots.ts';
import type { Request } from '../tune/request.ts';
import { givenSpace } from '../tune/space.ts';
import { tuneSpline } from '../tune/spline.ts';
import type { Study } from '../tune/study.ts';
import type { Trial } from '../tune/tuner.ts';
import type { InterpolateOptions } from './interpolate-options.ts';
import { candidates, resolveAlpha, resolveScale } from './resolve.ts';

const MOST_AUTO_DENSE = 8000;
/** The most points whose matrix fits in the engine's memory. */
const MOST_DENSE = 20_000;
/** In more dimensions than this, nearly every point lies where patches overlap. */
const MOST_LOCAL_DIMENSIONS = 6;
/** Columns whose spreads differ by more than this factor may be in different units. */
const UNEVEN_SPREADS = 5;

/** The distinct points, once those that stand for one place are averaged. */
export interface Stations extends Field {
  /** The rows that repeat an earlier point, and the further points that were merged into a close one. */
  repeats: number;
  merged: number;
}

export interface SplinePlan extends Stations {
  spline: Spline;
  scale: Request['scale'];
  method: 'dense' | 'local';
  /** Whether the width was free to be anything. */
  freeWidth: boolean;
  trials: Trial[];
}

/** Settles all that the options leave open. */
export async function planSpline(
  study: Study,
  rows: Rows,
  options: InterpolateOptions,
  encoding: Encoding,
): Promise<SplinePlan> {
  const { chart } = study;
  const { kernel = 'thin-plate', smoothing = 0 } = options;
  const { leastDegree = 0, scaleFree } = KERNELS[kernel];
  const manhattan = options.distance === 'manhattan';
  const shape = { chart, kernel, manhattan, alpha: resolveAlpha(options), degree: options.degree ?? leastDegree };
  const widths = candidates(options.width) ?? (scaleFree ? [1] : undefined);
  const scales: Request['scale'][] = options.scale
    ? [options.scale]
    : hasUnevenSpreads(study)
      ? ['none', 'standard']
      : ['none'];
  const spaces: Space[] = [];
  for (const scale of scales)
    spaces.push(await givenSpace(study, { scale: resolveScale(scale, manhattan, encoding, chart) }));

  // Both scalings are judged on the same points, found where no column drowns the others.
  const first = spaces[spaces.length - 1];
  const stationsIn = (space: Space) => findStations(study, rows, space, options.smoothing === undefined);
  const stations = await stationsIn(first);
  const method = chooseMethod(options, stations);
  const plan = { ...stations, method, freeWidth: !widths };
  if (scales.length === 1 && widths?.length === 1 && smoothing !== 'auto') {
    return { ...plan, scale: scales[0], spline: { ...shape, space: first, width: widths[0], smoothing }, trials: [] };
  }
  study.job.stage('searching', 0.4);
  const shapes = spaces.map((space) => ({ ...shape, space }));
  const { spline, trials } = await tuneSpline(study, stations, shapes, {
    widths,
    smoothing,
    local: method === 'local',
  });
  const scale = scales[spaces.indexOf(spline.space)];
  return { ...plan, ...(spline.space !== first && (await stationsIn(spline.space))), spline, scale, trials };
}

function hasUnevenSpreads({ chart, survey }: Study): boolean {
  const spreads = coordinateSets(chart)
    .map((set) => Math.hypot(...set.map((coordinate) => spreadOf(survey.x, coordinate))))
    .filter((spread) => spread > 0);
  return Math.max(...spreads) > UNEVEN_SPREADS * Math.min(...spreads);
}

async function findStations({ job, chart }: Study, rows: Rows, space: Space, mergeClose: boolean): Promise<Stations> {
  const places = ({ x }: Rows) => placeIn(space, embed(chart, x));
  const distinct = mergeSites(rows, findSites(places(rows)));
  const repeats = rows.x.rows - distinct.x.rows;
  await job.pause();
  const tree = await KdTree.build(job, places(distinct));
  const labels = mergeClose && (await findCloseGroups(job, tree, distinct.y));
  if (!labels) return { sites: distinct, tree, repeats, merged: 0 };
  const sites = mergeSites(distinct, findSites({ data: labels, rows: labels.length, columns: 1 }));
  return { sites, tree: await KdTree.build(job, places(sites)), repeats, merged: distinct.x.rows - sites.x.rows };
}

function chooseMethod({ method = 'auto' }: InterpolateOptions, { tree }: Stations): SplinePlan['method'] {
  const { rows, columns } = tree.points;
  const suitsLocal = columns <= MOST_LOCAL_DIMENSIONS;
  const local = method === 'auto' ? rows > MOST_AUTO_DENSE && suitsLocal : method === 'local';
  if (local ? suitsLocal : rows <= MOST_DENSE) return local ? 'local' : 'dense';
  const dense = `Dense interpolation takes at most ${MOST_DENSE} points, and there are ${rows}.`;
  if (suitsLocal) throw new RbfitError('too-large', `${dense} Use method 'local'.`);
  const wide = `Local interpolation takes at most ${MOST_LOCAL_DIMENSIONS} dimensions, and there are ${columns}.`;
  const message = rows > MOST_DENSE ? `${dense} ${wide} Use fit, or fewer columns.` : `${wide} Use method 'dense'.`;
  throw new RbfitError('too-large', message);
}
