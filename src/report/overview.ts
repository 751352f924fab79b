import { counted } from '../data/wording.ts';
import { figure, METRIC_NAMES } from '../model/describe.ts';
import { isExact } from './errors.ts';
import type { Evidence } from './evidence.ts';
import { type Child, element, shorten } from './markup.ts';

const rowCount = (rows: number) => `${rows.toLocaleString('en-US')} ${rows === 1 ? 'row' : 'rows'}`;

export function titleOf({ encoding: { targets } }: Evidence): string {
  return `Model of ${targets.length > 3 ? counted(targets.length, 'target') : targets.map((name) => shorten(name, 80)).join(', ')}`;
}

/** What the model is, its figures, and what a reader must know before trusting the charts. */
export function overview(evidence: Evidence, source: string): Child {
  const { model, evaluation } = evidence;
  const { rows, family, link, basis, kernel, width, centers, lambda, expectedError, looRmse, interpolation, warnings } =
    model.summary;
  const exact = !evidence.classes && evidence.outputs.every(isExact);
  const facts = [
    `${counted(model.features.length, 'column')}, fitted on ${rowCount(rows)}`,
    interpolation ? 'interpolated' : `${family} family, ${link} link`,
    kernel ? `${kernel} kernel` : `${basis} basis`,
    centers && `${figure(centers)} centers`,
    width && `width ${figure(width)}`,
    `${interpolation ? 'smoothing' : 'λ'} ${figure(lambda)}`,
  ];
  const { rmse, mae, r2, accuracy, logLoss, meanDeviance } = evaluation;
  const measured = {
    RMSE: exact ? 0 : rmse,
    MAE: exact ? undefined : mae,
    'R²': r2,
    accuracy: accuracy === undefined ? undefined : `${(100 * accuracy).toFixed(1)}%`,
    'log loss': logLoss,
    'mean deviance': family === 'gaussian' || logLoss !== undefined ? undefined : meanDeviance,
  };
  const expected = expectedError
    ? {
        'this model': expectedError.model,
        'a linear model': expectedError.linear,
        'a constant': expectedError.constant,
      }
    : { 'this model': looRmse };
  const notes = [...cautions(evidence, exact), ...warnings.map((warning) => `From the fit: ${warning}`)];
  return element(
    'header',
    element('h1', titleOf(evidence)),
    element('p', facts.filter(Boolean).join(' · ')),
    element(
      'div.figures',
      figures(`Measured on ${rowCount(evaluation.rows)} of ${source}`, measured),
      figures(
        `${METRIC_NAMES[expectedError?.metric ?? 'rmse'].replace(/^./, (first) => first.toUpperCase())} that the fit expected on new data`,
        expected,
      ),
    ),
    notes.length > 0 &&
      element(
        'ul',
        notes.map((note) => element('li', note)),
      ),
  );
}

function figures(title: string, values: Record<string, number | string | undefined>): Child {
  const entries = Object.entries(values).map(
    ([name, value]) =>
      value !== undefined &&
      element('div', element('dt', name), element('dd', typeof value === 'string' ? value : figure(value))),
  );
  return entries.some(Boolean) && element('article', element('h3', title), element('dl', entries));
}

function cautions({ model, evaluation, rows, dots, outputs, panels }: Evidence, exact: boolean): string[] {
  const drawn = panels.flatMap((panel) => panel.outputs).length;
  const kind = model.labels ? 'commonest' : 'first';
  const notes = [
    exact &&
      'The model passes through every one of these rows, so they have no residuals to draw. Report on other rows to see its errors.',
    !exact &&
      evaluation.rows === model.summary.rows &&
      'This table has as many rows as the fit had. If they are the same rows, errors on new data will be larger than those drawn here.',
    evaluation.leftOut > 0 && `Left out ${rowCount(evaluation.leftOut)} of this table with no target or no weight.`,
    dots < evaluation.rows && `Where dots are rows, they are ${rowCount(dots)} drawn at random.`,
    rows.x.rows < evaluation.rows &&
      `The figures above cover every row. The charts summarize a sample of ${rowCount(rows.x.rows)}.`,
    drawn < outputs.length &&
      `Charts show the ${drawn} ${kind} of ${outputs.length} ${model.labels ? 'labels' : 'targets'}.`,
  ];
  return notes.filter((note) => note !== false);
}
