import * as Plot from '@observablehq/plot';
import { createResponse } from '../formulas/response.ts';
import { Model } from '../model/model.ts';
import { clamp, extentOf, range } from '../support/vector.ts';
import { type Evidence, likeliest, type Output, type Panel } from './evidence.ts';
import { groupByPrediction } from './groups.ts';
import {
  ACCENT,
  type Child,
  card,
  chart,
  classColors,
  FIT,
  marginFor,
  namedScale,
  numberAxis,
  section,
  timeAxis,
} from './markup.ts';
import { quantile } from './probe.ts';

const MOST_CONFUSED = 14;
/** With fewer rows, a running mean is mostly noise. */
const LEAST_FOR_TREND = 100;
/** Errors below this share of the target's size or spread are rounding. */
const ROUNDING = 1e-7;

const diagonal = (ends: number[]) => Plot.line(ends, { x: ends, y: ends, strokeOpacity: 0.35, strokeWidth: 1 });

function scatter(x: Float64Array, y: Float64Array, count: number): Plot.Markish {
  const [r, fillOpacity] = count > 400 ? [1.8, 0.4] : [2.5, 0.6];
  return Plot.dot(range(count), { x: (i) => x[i], y: (i) => y[i], r, fill: FIT, fillOpacity });
}

/** How the predictions differ from the table, for each target. */
export function errorSections(evidence: Evidence): Child {
  const { panels, classes, model } = evidence;
  if (classes)
    return section('How well it predicts', '', calibration(evidence, panels[0]), confusion(evidence, classes));
  return panels.map((panel) => {
    const [output] = panel.outputs;
    const plain = model.summary.family === 'gaussian';
    return section(
      `How well it predicts ${panel.target}`,
      '',
      !isExact(output) && [
        againstActual(evidence, output),
        !plain && calibration(evidence, panel),
        residuals(evidence, output),
        plain && residualSpread(output),
      ],
    );
  });
}

/** An interpolant on its own points: its residuals are rounding, and would only mislead. */
export function isExact({ actual, predicted }: Output): boolean {
  const [low, high] = extentOf(actual);
  return actual.every((value, i) => Math.abs(value - predicted[i]) <= ROUNDING * (high - low || Math.abs(high)));
}

function againstActual({ dots, cells }: Evidence, { name, actual, predicted }: Output): Child {
  const ends = extentOf(predicted.subarray(0, dots));
  const axis = cells(name)[0] instanceof Date ? timeAxis : numberAxis;
  const drawn = chart({
    grid: true,
    inset: 6,
    x: axis('predicted'),
    y: axis('actual'),
    marks: [diagonal(ends), scatter(predicted, actual, dots)],
  });
  return card('Predicted against actual', 'A perfect model would put every row on the diagonal.', drawn);
}

function residuals({ model, dots, rows }: Evidence, output: Output): Child {
  const { actual, predicted } = output;
  const response = createResponse(Model.partsOf(model).response);
  const scaled = actual.map((value, i) => (value - predicted[i]) / Math.sqrt(response.variance(predicted[i])));
  const plain = model.summary.family === 'gaussian';
  const groups = plain && actual.length >= LEAST_FOR_TREND ? groupByPrediction(output, rows.weights) : [];
  const drawn = chart({
    inset: 6,
    x: numberAxis('predicted'),
    y: { ...numberAxis(plain ? 'actual − predicted' : 'Pearson residual'), grid: true },
    marks: [
      Plot.ruleY([0], { strokeOpacity: 0.5 }),
      scatter(predicted, scaled, dots),
      Plot.line(groups, {
        x: 'predicted',
        y: (group) => group.actual - group.predicted,
        stroke: ACCENT,
        strokeWidth: 2,
      }),
    ],
  });
  const caption = plain
    ? `They should lie evenly around 0.${groups.length > 0 ? ' The line is their running mean.' : ''}`
    : 'Each error is divided by the spread that the family expects at that prediction.';
  return card('Residuals', caption, drawn);
}

function residualSpread({ actual, predicted }: Output): Child {
  const errors = actual.map((value, i) => value - predicted[i]).sort();
  const [low, high] = [quantile(errors, 0.002), quantile(errors, 0.998)];
  const thresholds = clamp(Math.round(1.5 * Math.sqrt(errors.length)), 5, 30);
  const usual = errors.filter((error) => error >= low && error <= high);
  const drawn = chart({
    x: numberAxis('actual − predicted'),
    y: { ...numberAxis('rows'), grid: true },
    marks: [
      Plot.rectY(usual, { ...Plot.binX({ y: 'count' }, { x: Plot.identity, thresholds }), fill: FIT }),
      Plot.ruleX([0], { strokeOpacity: 0.5 }),
    ],
  });
  const [from, to] = [0.05, 0.95].map((share) => Number(quantile(errors, share).toPrecision(3)));
  return card('Spread of the residuals', `Nine in ten lie between ${from} and ${to}.`, drawn);
}

function calibration({ rows, classes }: Evidence, { outputs }: Panel): Child {
  const several = outputs.length > 1;
  const groups = outputs.flatMap((output, k) =>
    groupByPrediction(output, rows.weights).map((group) => ({ ...group, k })),
  );
  const color = several ? 'k' : FIT;
  const bound = (sign: number) =>
    groups.map(({ actual, error }) => clamp(actual + sign * 1.96 * error, 0, classes ? 1 : Infinity));
  const drawn = chart({
    grid: true,
    inset: 6,
    x: numberAxis(classes ? `predicted probability${several ? '' : ` of ${classes[1]}`}` : 'mean prediction'),
    y: numberAxis(classes ? 'actual share' : 'actual mean'),
    color: several ? classColors(outputs.map(({ name }) => name)) : undefined,
    marks: [
      diagonal(extentOf(groups.flatMap(({ predicted, actual }) => [predicted, actual]))),
      several
        ? null
        : Plot.ruleX(groups, { x: 'predicted', y1: bound(-1), y2: bound(1), stroke: FIT, strokeOpacity: 0.5 }),
      Plot.line(groups, { x: 'predicted', y: 'actual', stroke: color, marker: 'dot' }),
    ],
  });
  const caption =
    'Each dot is a group of rows with similar predictions. Dots on the diagonal mean that the predictions can be taken at face value.';
  return card('Calibration', caption, drawn);
}

function confusion({ outputs, evaluation }: Evidence, classes: string[]): Child {
  const actual = likeliest(outputs.map((output) => output.actual));
  const predicted = likeliest(outputs.map((output) => output.predicted));
  const sizes = classes.map(() => 0);
  for (const k of actual) sizes[k]++;
  const shown = range(classes.length)
    .sort((a, b) => sizes[b] - sizes[a])
    .slice(0, MOST_CONFUSED)
    .sort((a, b) => a - b);
  const names = [...shown.map((k) => classes[k]), ...(shown.length < classes.length ? ['(others)'] : [])];
  const place = (k: number) => (shown.includes(k) ? shown.indexOf(k) : shown.length);
  const counts = names.map(() => names.map(() => 0));
  for (const [i, k] of actual.entries()) counts[place(k)][place(predicted[i])]++;
  const cells = counts.flatMap((row, y) => {
    const total = row.reduce((sum, count) => sum + count);
    return row.map((count, x) => ({ x, y, count, share: count / (total || 1) }));
  });
  const wide = names.length > 6;
  const margin = marginFor(names);
  const slanted = margin * names.length > (wide ? 620 : 300);
  const drawn = chart({
    ...(wide && { width: 720, height: 140 + 26 * names.length }),
    marginLeft: margin + 16,
    marginTop: 8,
    marginBottom: slanted ? 0.6 * margin + 34 : 38,
    padding: 0.04,
    x: { ...namedScale(names), label: 'predicted', tickSize: 0, tickRotate: slanted ? -30 : 0 },
    y: { ...namedScale(names), label: 'actual', tickSize: 0 },
    marks: [
      Plot.cell(cells, { x: 'x', y: 'y', fill: FIT, fillOpacity: ({ share }) => 0.05 + 0.55 * share, rx: 3 }),
      Plot.text(cells, { x: 'x', y: 'y', text: 'count', fontSize: 12, ariaDescription: 'counts' }),
    ],
    opacity: { type: 'identity' },
  });
  const scope = actual.length < evaluation.rows ? 'Sampled rows' : 'Rows';
  return card(
    'Confusion matrix',
    `${scope}, by their label and the likeliest one. The shade is the share of each actual label.`,
    drawn,
    wide,
  );
}
