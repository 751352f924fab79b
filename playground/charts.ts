import * as Plot from '@observablehq/plot';
import { short } from './dom.ts';
import { type Axis, type Comparison, type Curve, type Scene, SURFACE_STEPS, type Surface } from './scene.ts';
import type { Errors, Sweep } from './sweep.ts';

const FIT = 'var(--fit)';
const CENTER = 'var(--center)';

function draw(width: number, options: Plot.PlotOptions): Element {
  const height = Math.round(Math.min(420, Math.max(260, 0.6 * width)));
  return Plot.plot({
    width,
    height,
    marginLeft: 52,
    marginTop: 26,
    marginBottom: 38,
    style: 'font-size: 12px',
    ...options,
  });
}

/** A year reads badly with a comma. */
const unGrouped = new Intl.NumberFormat('en-US', { useGrouping: false, maximumSignificantDigits: 10 });

const scaleOf = ({ name, date, range }: Axis): Plot.ScaleOptions => ({
  label: name,
  domain: range,
  ...(date ? { type: 'utc' } : { tickFormat: unGrouped.format }),
});

const namedBy = (labels: string[]) => ({ domain: [...labels.keys()], tickFormat: (k: number) => labels[k] });
const labelColors = (labels: string[]) => ({ type: 'categorical' as const, legend: true, ...namedBy(labels) });

function curve({ target, labels, actual, x, steps, lines, band, bumps }: Curve): Plot.PlotOptions {
  const [low, high] = labels ? [0, 1] : [Math.min(...actual), Math.max(...actual)];
  const span = high - low || 1;
  // The axis follows the data alone, so that it holds still however wild the curve gets.
  const floor = low - 0.3 * span;
  const tallest = Math.max(...bumps.map((bump) => Math.max(...bump.map(Math.abs))));
  const inStrip = (bump: number[]) => bump.map((value) => floor + (0.16 * span * Math.abs(value)) / tallest);
  return {
    x: scaleOf(x),
    y: {
      label: labels ? `probability of each ${target}` : target,
      domain: [floor, high + 0.12 * span],
      grid: true,
      ticks: labels && [0, 0.5, 1],
    },
    color: labels && labelColors(labels),
    marks: [
      band && Plot.areaY(steps, { x: steps, y1: band.lower, y2: band.upper, fill: FIT, fillOpacity: 0.13, clip: true }),
      bumps.map((bump) =>
        Plot.line(steps, { x: steps, y: inStrip(bump), stroke: CENTER, strokeWidth: 1, strokeOpacity: 0.55 }),
      ),
      Plot.ruleX(x.centers, { y1: floor, y2: floor + 0.04 * span, stroke: CENTER, strokeWidth: 2 }),
      labels
        ? Plot.dot(actual, { x: x.values, y: actual.map((k) => -0.02 - (0.1 * k) / labels.length), fill: actual, r: 2 })
        : Plot.dot(actual, { x: x.values, y: actual, r: 2.5, fill: 'currentColor', fillOpacity: 0.5 }),
      lines.map((y, k) =>
        Plot.line(steps, { x: steps, y, stroke: labels ? () => k : FIT, strokeWidth: 2.5, clip: true }),
      ),
    ],
  };
}

/** More crosses than this would hide the rows. */
const showsCenters = ({ x, actual }: Surface) => x.centers.length <= actual.length / 2;

function surface(scene: Surface): Plot.PlotOptions {
  const { target, labels, actual, x, y, predicted, certainty } = scene;
  const [[x1, x2], [y1, y2]] = [x.range, y.range];
  const grid = { width: SURFACE_STEPS, height: SURFACE_STEPS, x1, x2, y1, y2 };
  const domain = [Math.min(...actual), Math.max(...actual)];

  return {
    x: scaleOf(x),
    y: scaleOf(y),
    color: labels ? labelColors(labels) : { scheme: 'viridis', domain, clamp: true, legend: true, label: target },
    opacity: { type: 'identity' },
    marks: [
      Plot.raster(predicted, { ...grid, fill: predicted, fillOpacity: certainty?.map((share) => 0.45 * share ** 2) }),
      labels ? null : Plot.contour(predicted, { ...grid, thresholds: 12, stroke: 'white', strokeOpacity: 0.35 }),
      Plot.dot(actual, { x: x.values, y: y.values, fill: actual, r: 3, stroke: 'white', strokeWidth: 0.7 }),
      Plot.dot(showsCenters(scene) ? x.centers : [], {
        x: x.centers,
        y: y.centers,
        symbol: 'plus',
        r: 3.5,
        stroke: labels ? 'currentColor' : '#ff6b35',
        strokeWidth: 1.8,
        clip: true,
      }),
    ],
  };
}

function comparison({ target, labels, actual, predicted }: Comparison): Plot.PlotOptions {
  const [x, y] = [{ label: `predicted ${target}` }, { label: `actual ${target}` }];
  const channels = { x: predicted, y: actual };
  if (labels) {
    return {
      marginLeft: 110,
      x: { ...x, ...namedBy(labels) },
      y: { ...y, ...namedBy(labels) },
      opacity: { range: [0.08, 0.6] },
      marks: [
        Plot.cell(actual, Plot.group({ fillOpacity: 'count' }, { ...channels, fill: FIT })),
        Plot.text(actual, Plot.group({ text: 'count' }, channels)),
      ],
    };
  }
  const ends = [Math.min(...actual), Math.max(...actual)];
  return {
    grid: true,
    inset: 10,
    x: { ...x, domain: ends },
    y,
    marks: [
      Plot.line(ends, { x: ends, y: ends, strokeOpacity: 0.4 }),
      Plot.dot(actual, { ...channels, r: 3, fill: FIT, fillOpacity: 0.55, clip: true }),
    ],
  };
}

export function drawScene(scene: Scene, width: number): { chart: Element; caption: string } {
  const shown = (options: Plot.PlotOptions, caption: string) => ({
    chart: draw(width, { ...options, ariaLabel: caption }),
    caption,
  });
  if (scene.kind === 'curve') {
    const band = scene.band ? ' The band should hold 95% of new rows.' : '';
    const bumps = scene.bumps.length > 0 ? ', each under its basis function' : '';
    return shown(curve(scene), `Dots are rows.${band} The orange marks are the centers${bumps}.`);
  }
  if (scene.kind === 'surface') {
    return shown(
      surface(scene),
      `The background is the prediction. Dots are rows${showsCenters(scene) ? ', and crosses are centers' : ''}.`,
    );
  }
  return shown(
    comparison(scene),
    'A perfect fit would lie on the diagonal. Tick only one or two numeric columns to see the curve or the surface.',
  );
}

export function drawSweep(sweep: Sweep, now: Errors, width: number): Element {
  const errors = sweep.map(({ heldOut }) => heldOut).sort((a, b) => a - b);
  // A wild fit's error would flatten the rest of the line.
  const top = 1.1 * Math.min(errors[errors.length - 1], 3 * errors[errors.length >> 1]);
  const line = (y: keyof Errors, name: string) =>
    Plot.line(sweep, { x: 'width', y, stroke: () => name, strokeWidth: 2, curve: 'monotone-x', clip: true });
  return draw(width, {
    height: 170,
    marginTop: 8,
    marginBottom: 22,
    ariaLabel: 'The error on new rows and on the fitted rows, at each width',
    x: { type: 'log', label: '← narrower     wider →', labelAnchor: 'center', labelArrow: false, ticks: [] },
    y: { domain: [0, top], label: null, grid: true, ticks: 4, tickFormat: short },
    color: { domain: ['on new rows', 'on the fitted rows'], range: [FIT, 'var(--quiet)'], legend: true },
    marks: [
      line('training', 'on the fitted rows'),
      line('heldOut', 'on new rows'),
      Plot.ruleX([now.width], { stroke: CENTER, strokeDasharray: '3 3' }),
      Plot.dot([[now.width, Math.min(now.heldOut, top)]], { fill: CENTER, r: 5 }),
    ],
  });
}
