import * as Plot from '@observablehq/plot';
import { counted } from '../data/wording.ts';
import { extentOf } from '../support/vector.ts';
import type { Evidence, Panel } from './evidence.ts';
import {
  type Child,
  card,
  chart,
  classColors,
  FIT,
  marginFor,
  namedScale,
  numberAxis,
  section,
  sentences,
  shorten,
} from './markup.ts';
import { offsetNote } from './overlay.ts';
import { type Amount, type Band, type Category, evenSteps, type Probe, quantile } from './probe.ts';

const MOST_BARS = 15;
const MOST_EFFECTS = 12;
const EFFECT_STEPS = 80;

/** The model along one column. */
export interface Slice {
  steps: number[];
  means: Float64Array[];
  band?: Band;
}

export function importanceCard({ importance }: Evidence): Child {
  if (importance.length < 2) return undefined;
  const shown = importance.slice(0, MOST_BARS);
  const names = shown.map(({ name }) => name);
  const bars = { x: 'share', y: (_: unknown, i: number) => i };
  const drawn = chart({
    height: 10 + Math.max(22 * shown.length, Math.min(36 * shown.length, 270)),
    marginTop: 4,
    marginBottom: 4,
    marginLeft: marginFor(names, 22),
    marginRight: 44,
    x: { axis: null },
    y: { ...namedScale(names, 22), label: null, tickSize: 0, padding: 0.25 },
    marks: [
      Plot.barX(shown, { ...bars, fill: FIT, title: 'name' }),
      Plot.text(shown, { ...bars, text: ({ share }) => `${(100 * share).toFixed(1)}%`, textAnchor: 'start', dx: 4 }),
    ],
  });
  const rest = importance.length - shown.length;
  const caption = `How much the predictions move when a column is shuffled, as a share of the total.${rest ? ` Not shown: ${counted(rest, 'lesser column')}.` : ''}`;
  return card('Which columns matter', caption, drawn);
}

/** A line for each of a panel's outputs, over its band. */
export function sliceMarks({ outputs }: Panel, { steps, means, band }: Slice): Plot.Markish {
  const color = (k: number) => (outputs.length > 1 ? () => k : FIT);
  const shade = { x: steps, fillOpacity: 0.18 / Math.sqrt(outputs.length), clip: true, ariaDescription: 'band' };
  return [
    band &&
      outputs.map(({ index }, k) =>
        Plot.areaY(steps, { ...shade, y1: band.lower[index], y2: band.upper[index], fill: color(k) }),
      ),
    outputs.map(({ index }, k) =>
      Plot.line(steps, { x: steps, y: means[index], stroke: color(k), strokeWidth: 2, clip: true }),
    ),
  ];
}

export const panelColors = ({ outputs }: Panel) =>
  outputs.length > 1 ? classColors(outputs.map(({ name }) => name)) : undefined;

function sliceOf(probe: Probe, feature: Amount | Category): Slice {
  const steps = 'levels' in feature ? [...feature.levels.keys()] : evenSteps(...usualRange(feature), EFFECT_STEPS);
  const varied = { [feature.name]: 'levels' in feature ? feature.levels : steps };
  return { steps, means: probe.predict(varied), band: probe.band(varied, 'mean') };
}

/** Without the outliers, unless nothing else varies. */
function usualRange({ sorted }: Amount): [number, number] {
  const tail = quantile(sorted, 0.01) < quantile(sorted, 0.99) ? 0.01 : 0;
  return [quantile(sorted, tail), quantile(sorted, 1 - tail)];
}

export function effectSections(evidence: Evidence, probe: Probe): Child {
  const { panels, importance, encoding } = evidence;
  if (probe.axes.length === 1) return undefined;
  const features = importance.slice(0, MOST_EFFECTS).map(({ name }) => probe.features[encoding.features.indexOf(name)]);
  const slices = features.map((feature) => sliceOf(probe, feature));
  const introduction = [
    'One column varies while the others stay at their median or commonest value.',
    offsetNote(evidence),
    slices[0].band && 'The band is the 95% interval of the mean.',
    'All charts share one scale, and the ticks at the foot mark each tenth of the rows.',
    features.length < importance.length &&
      `These are the ${features.length} columns that matter most, of ${importance.length}.`,
  ];
  return panels.map((panel, position) => {
    const outcome = { ...numberAxis(panel.title), grid: true, domain: sharedDomain(panel, slices), nice: true };
    const cards = features.map((feature, j) =>
      'levels' in feature
        ? categoryCard(panel, feature, slices[j], outcome)
        : amountCard(panel, feature, slices[j], outcome),
    );
    return section(`What each column does to ${panel.target}`, position === 0 ? sentences(introduction) : '', cards);
  });
}

/** Holds every line and most of the bands. Their widest flares would flatten the rest. */
function sharedDomain({ outputs }: Panel, slices: Slice[]): [number, number] {
  const all = (pick: (slice: Slice) => Float64Array[]) =>
    Float64Array.from(slices.flatMap((slice) => outputs.flatMap(({ index }) => [...pick(slice)[index]]))).sort();
  const lower = all(({ band, means }) => band?.lower ?? means);
  const upper = all(({ band, means }) => band?.upper ?? means);
  return extentOf(
    all(({ means }) => means),
    [quantile(lower, 0.03), quantile(upper, 0.97)],
  );
}

function amountCard(panel: Panel, { name, scale, sorted }: Amount, slice: Slice, outcome: Plot.ScaleOptions): Child {
  const tenths = evenSteps(0.1, 0.9, 9).map((share) => quantile(sorted, share));
  const drawn = chart({
    height: 220,
    marginBottom: 26,
    x: { ...scale, label: null },
    y: outcome,
    color: panelColors(panel),
    marks: [sliceMarks(panel, slice), Plot.ruleX(tenths, { insetTop: 162, strokeOpacity: 0.5 })],
  });
  return card(shorten(name, 80), '', drawn);
}

function categoryCard(
  panel: Panel,
  { name, levels, others }: Category,
  { steps, means, band }: Slice,
  outcome: Plot.ScaleOptions,
): Child {
  const { outputs } = panel;
  const color = (k: number) => (outputs.length > 1 ? () => k : FIT);
  const drawn = chart({
    height: 220,
    marginTop: 6,
    marginLeft: marginFor(levels),
    x: { ...outcome, ticks: 4 },
    y: { ...namedScale(levels), type: 'point', label: null, tickSize: 0, grid: true },
    color: panelColors(panel),
    marks: outputs.map(({ index }, k) => {
      const row = { y: steps, dy: (k - (outputs.length - 1) / 2) * Math.min(5, 70 / levels.length / outputs.length) };
      return [
        band &&
          Plot.ruleY(steps, {
            ...row,
            x1: band.lower[index],
            x2: band.upper[index],
            stroke: color(k),
            strokeWidth: 5,
            strokeOpacity: 0.25,
            clip: true,
          }),
        Plot.dot(steps, { ...row, x: means[index], fill: color(k), r: 3.5 }),
      ];
    }),
  });
  return card(shorten(name, 80), others > 0 ? `Not shown: ${counted(others, 'rarer level')}.` : '', drawn);
}
