import { counted } from '../data/wording.ts';
import type { ModelParts } from './model.ts';
import type { Summary } from './summary.ts';

const MOST_COLUMNS = 12;
const BAR_LENGTH = 20;

export const METRIC_NAMES = { rmse: 'RMSE', logLoss: 'log loss', meanDeviance: 'mean deviance' };

/** Four significant digits, or a whole number where that is longer. */
export function figure(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-3)) return value.toExponential(3);
  return size >= 1e4 ? Math.round(value).toLocaleString('en-US') : String(Number(value.toPrecision(4)));
}

/** Indented lines whose columns line up. */
export function aligned(rows: readonly (readonly string[])[]): string {
  const width = (j: number) => rows.reduce((most, row) => Math.max(most, row[j]?.length ?? 0), 0);
  const widths = rows[0].map((_, j) => width(j));
  return rows.map((row) => `  ${row.map((cell, j) => cell.padEnd(widths[j])).join('  ')}`.trimEnd()).join('\n');
}

/** What was chosen, the error to expect and which columns matter, for people to read. Warnings are left to the caller. */
export function describe({ encoding, summary }: Pick<ModelParts, 'encoding' | 'summary'>): string {
  const { targets, features, labels, positive } = encoding;
  let subject = targets.length > 4 ? counted(targets.length, 'target') : targets.join(', ');
  if (labels) subject += positive === undefined ? ` (${counted(labels.length, 'label')})` : ` = ${positive}`;
  const source = `${counted(features.length, 'column')}, fitted on ${figure(summary.rows)} rows`;
  const sections = [
    `Model of ${subject} from ${source}\n${aligned(choices(summary))}`,
    errors(summary),
    shares(summary),
  ];
  return sections.filter(Boolean).join('\n\n');
}

function choices(summary: Summary): string[][] {
  const { family, link, basis, kernel, width, centers, lambda, penalty, theta, effectiveDof, interpolation, options } =
    summary;
  const scale = typeof options.scale === 'string' ? options.scale : Array.isArray(options.scale) ? 'given' : 'learned';
  const rows = {
    family: !interpolation && `${family}, ${link} link${theta === undefined ? '' : `, theta ${figure(theta)}`}`,
    basis: !kernel && (basis === 'polynomial' ? `polynomial of degree ${options.degree}` : basis),
    kernel: kernel && (typeof width === 'number' ? `${kernel}, width ${figure(width)}` : kernel),
    centers: centers && figure(centers),
    scale: kernel && options.scale && scale,
    lambda: !interpolation && (lambda > 0 && penalty ? `${figure(lambda)}, ${penalty} penalty` : figure(lambda)),
    smoothing: interpolation && figure(interpolation.smoothing),
    method: interpolation && summary.method,
    'largest miss': interpolation && figure(interpolation.largestResidual),
    flexibility: interpolation?.smoothing !== 0 && effectiveDof && `${figure(effectiveDof)} effective parameters`,
  };
  return Object.entries(rows).flatMap(([name, text]) => (text ? [[name, text]] : []));
}

function errors({ expectedError, looRmse }: Summary): string {
  if (!expectedError) return looRmse === undefined ? '' : `Leave-one-out RMSE: ${figure(looRmse)}`;
  const { metric, model, linear, constant } = expectedError;
  const rows = [
    ['this model', figure(model)],
    ...(linear === undefined ? [] : [['a linear model', figure(linear)]]),
    ['a constant', figure(constant)],
  ];
  return `Error to expect on new data (${METRIC_NAMES[metric]}, lower is better)\n${aligned(rows)}`;
}

function shares({ importance = [] }: Summary): string {
  if (importance.length < 2) return '';
  const percent = (share: number) => `${(100 * share).toFixed(1)}%`.padStart(6);
  const rest = importance.slice(importance.length > MOST_COLUMNS + 1 ? MOST_COLUMNS : importance.length);
  const rows = importance
    .slice(0, importance.length - rest.length)
    .map(({ name, share }) => [
      name,
      percent(share),
      '█'.repeat(Math.round(BAR_LENGTH * Math.min(1, Math.abs(share)))),
    ]);
  if (rest.length > 0) rows.push([`${rest.length} others`, percent(rest.reduce((sum, { share }) => sum + share, 0))]);
  return `Which columns matter\n${aligned(rows)}`;
}
