import { matchColumn, noSuchColumn } from '../data/names.ts';
import { badOption, counted } from '../data/wording.ts';
import { type Chart, coordinateCount } from '../design/chart.ts';
import { type Encoding, encodeCenters, encodeRows } from '../design/encoding.ts';
import { FAMILIES, type ResponseSpec } from '../formulas/families.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { EFFORTS, type Request } from '../tune/request.ts';
import type { FitOptions, GeometryOptions } from './options.ts';

/** Turns checked options into what the search and the solvers take, and refuses those that contradict each other. */

export const candidates = (given: number | readonly number[] | undefined) =>
  typeof given === 'number' ? [given] : given;

export function resolveChart({ distance, periodic = {} }: GeometryOptions, { columns, features }: Encoding): Chart {
  const sphere = distance === 'sphere';
  if (sphere && [0, 1].some((j) => columns[j]?.kind !== 'value')) {
    throw badOption("distance 'sphere' needs longitude and latitude, with no empty cells, as the first two columns.");
  }
  const circles = Object.entries(periodic).map(([key, period]) => {
    const name = matchColumn(key, features) ?? features[Number(key)];
    if (name === undefined) throw badOption(`periodic: ${noSuchColumn(key, features)}`);
    const column = columns.findIndex(({ feature, kind }) => features[feature] === name && kind === 'value');
    if (column < 0 || (sphere && column < 2)) throw badOption(`periodic: ${name} is not a plain numeric column.`);
    return { column, period };
  });
  if (new Set(circles.map(({ column }) => column)).size < circles.length)
    throw badOption('periodic names a column twice.');
  return { columns: columns.length, sphere, periodic: circles };
}

export function resolveAlpha({ kernel, alpha = 1 }: GeometryOptions): number {
  if (!kernel || !KERNELS[kernel].usesAlpha) return 1;
  if (alpha > 0) return alpha;
  throw badOption(`alpha must be positive for the ${kernel} kernel, not ${alpha}.`);
}

export function resolveResponse(options: FitOptions, { labels, positive }: Encoding): ResponseSpec {
  const { power, theta, exposure } = options;
  const forLabels = labels && (positive === undefined ? 'multinomial' : 'binomial');
  const family = options.family ?? forLabels ?? (exposure === undefined ? 'gaussian' : 'poisson');
  const { defaultLink, links } = FAMILIES[family];
  const { link = exposure === undefined ? defaultLink : 'log' } = options;
  if (exposure !== undefined && (link !== 'log' || (forLabels && !options.link))) {
    throw badOption("exposure needs the log link. Set link to 'log', or use offset instead.");
  }
  if (!links.includes(link)) throw badOption(`The ${family} family takes the link ${links.join(', ')}; not ${link}.`);
  if (power !== undefined && family !== 'tweedie') throw badOption("power is only for family 'tweedie'.");
  if (theta !== undefined && family !== 'negative-binomial')
    throw badOption("theta is only for family 'negative-binomial'.");
  return { family, link, ...(family === 'tweedie' && { power: power ?? 1.5 }), ...(theta !== undefined && { theta }) };
}

/** One divisor for each encoded column, from one for each of the caller's. */
export function resolveScale(
  scale: Request['scale'],
  manhattan: boolean,
  { columns, features }: Encoding,
  chart: Chart,
): Request['scale'] {
  if (scale === 'mahalanobis' && manhattan) throw badOption("scale 'mahalanobis' needs the Euclidean distance.");
  if (typeof scale === 'string') return scale;
  if ('axes' in scale) {
    if (scale.axes.every(({ coordinate }) => coordinate < coordinateCount(chart))) return structuredClone(scale);
    throw badOption('scale was learned on other columns than these. Leave it out.');
  }
  if (scale.length === features.length) return columns.map(({ feature }) => scale[feature]);
  throw badOption(
    `scale has ${counted(scale.length, 'divisor')}, but there are ${counted(features.length, 'column')}.`,
  );
}

function resolveCenters({ centers }: FitOptions, encoding: Encoding): Request['centers'] {
  if (centers === undefined || typeof centers === 'number') return { method: 'kmeans', count: centers };
  if (centers === 'all' || 'method' in centers) return centers as Request['centers'];
  const { data, rows, columns } = encodeCenters(encoding, centers);
  if (rows === 0) throw badOption('centers has no rows. Give at least one, or a count.');
  return { data: data.slice(), rows, columns };
}

export function resolveValidation({ validation }: FitOptions, encoding: Encoding): Request['validation'] {
  return typeof validation === 'object' ? encodeRows(encoding, validation.x, validation.y, {}) : validation;
}

export function resolveRequest(options: FitOptions, encoding: Encoding, chart: Chart): Request {
  const { kernel, lambda, intercept, smooth = false, tol, refine, widths } = options;
  const { width = widths?.toSorted((a, b) => a - b)[widths.length >> 1] } = options;
  if (options.penalty === 'kernel' && (refine || widths)) {
    const cause = `penalty 'kernel' needs one width for all centers, but ${refine ? 'refine' : 'widths'} gives each its own`;
    throw badOption(`${cause}. Leave out penalty, and any lambda that was chosen for it.`);
  }
  if (smooth && kernel && KERNELS[kernel].rough) {
    throw badOption(`The ${kernel} kernel is not twice differentiable, but smooth is true. Leave one of them out.`);
  }
  const manhattan = options.distance === 'manhattan';
  const scale = options.scale ?? (width === undefined ? 'learned' : 'standard');
  return {
    kernel,
    alpha: resolveAlpha(options),
    manhattan,
    smooth,
    scale: resolveScale(scale, manhattan, encoding, chart),
    centers: resolveCenters(options, encoding),
    refine,
    ownWidths: widths && Float64Array.from(widths),
    widths: candidates(width),
    lambdas: candidates(lambda),
    penalty: options.penalty ?? (lambda === undefined && !widths ? undefined : 'ridge'),
    degree: intercept === false ? options.degree || -1 : options.degree,
    intercept: intercept !== false,
    tol,
    validation: resolveValidation(options, encoding),
    effort: EFFORTS[options.effort ?? 'balanced'],
  };
}
