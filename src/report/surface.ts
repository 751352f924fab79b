import * as Plot from '@observablehq/plot';
import { extentOf, range } from '../support/vector.ts';
import { type Cells, filledContours, frameFor } from './contours.ts';
import { type Evidence, likeliest, type Panel } from './evidence.ts';
import { type Child, card, chart, classColors, section, sentences, shorten } from './markup.ts';
import { centersOf, observed, offsetNote } from './overlay.ts';
import { type Amount, type Probe, paddedRange, quantile } from './probe.ts';

const SURFACE_STEPS = 96;
/** Intervals cost far more than predictions. */
const BAND_STEPS = 64;
const SURFACE_WIDTH = 540;

/** The whole of a model that has two columns. */
export function surfaceSection(evidence: Evidence, probe: Probe): Child {
  if (probe.axes.length !== 2) return undefined;
  const [x, y] = probe.axes;
  const { varied, cells } = gridOver(x, y, SURFACE_STEPS);
  const means = probe.predict(varied);
  const centers = centersOf(evidence, x, 'Crosses');
  const { scale, distance } = evidence.model.summary.options;
  const draw = (color: Plot.ScaleOptions, ...marks: Plot.Markish[]) =>
    chart({
      ...frameFor(cells, scale === 'none' || distance === 'sphere', SURFACE_WIDTH),
      x: { ...x.scale, domain: [cells.x1, cells.x2] },
      y: { ...y.scale, domain: [cells.y1, cells.y2] },
      color,
      marks,
    });

  const cards = evidence.panels.map((panel) => {
    const several = panel.outputs.length > 1;
    const { color, mark, values } = (several ? regions : heights)(evidence, panel, means, cells);
    const rows = Plot.dot(values, {
      x: (_, i) => x.values[i],
      y: (_, i) => y.values[i],
      fill: values,
      r: evidence.dots > 600 ? 1.9 : 2.8,
      stroke: 'white',
      strokeWidth: 0.5,
    });
    const crosses = Plot.dot(centers.shown, {
      x: (i) => x.centers[i],
      y: (i) => y.centers[i],
      symbol: 'plus',
      r: centers.shown.length > 100 ? 2 : 3,
      stroke: several ? 'currentColor' : '#ff6b35',
      strokeWidth: 1.2,
      ariaDescription: 'centers',
    });
    const caption = [
      'The background is the prediction, and dots are rows in the color of their actual value.',
      centers.note,
    ];
    return card(shorten(panel.target, 80), sentences(caption), draw(color, mark, rows, crosses));
  });
  const doubt = doubtOf(evidence, probe);
  return section(
    'The surface',
    offsetNote(evidence),
    cards,
    doubt && card('Where it is unsure', doubt.caption, draw(doubt.color, doubt.mark)),
  );
}

function doubtOf({ panels }: Evidence, probe: Probe) {
  if (panels.length > 1) return undefined;
  const [{ title, outputs }] = panels;
  const { varied, cells } = gridOver(probe.axes[0], probe.axes[1], BAND_STEPS);
  if (outputs.length > 1) {
    const shares = probe.predict(varied);
    const wrong = shares[0].map((_, i) => 1 - Math.max(...shares.map((column) => column[i])));
    const caption = 'The probability that the likeliest label is the wrong one.';
    return { caption, ...filledContours(wrong, cells, [0, extentOf(wrong)[1]], 'probability', 'blues') };
  }
  const band = probe.band(varied, 'mean');
  if (!band) return undefined;
  const reach = band.upper[0].map((upper, i) => (upper - band.lower[0][i]) / 2);
  const caption = 'Half the width of the 95% interval of the mean.';
  // Far from the data it grows without bound, which would leave one color for all the rest.
  const usual = [0, 0.85].map((share) => quantile(reach.toSorted(), share));
  return { caption, ...filledContours(reach, cells, usual, `± ${shorten(title, 48)}`, 'blues') };
}

function gridOver(x: Amount, y: Amount, count: number) {
  const [[x1, x2], [y1, y2]] = [paddedRange(x), paddedRange(y)];
  const middles = (low: number, high: number) => range(count).map((i) => low + ((i + 0.5) / count) * (high - low));
  const [across, up] = [middles(x1, x2), middles(y1, y2)];
  const varied = { [x.name]: up.flatMap(() => across), [y.name]: up.flatMap((value) => across.map(() => value)) };
  return { varied, cells: { width: count, height: count, x1, x2, y1, y2 } };
}

function heights(evidence: Evidence, { title, outputs: [output] }: Panel, means: Float64Array[], cells: Cells) {
  // Colors span what is predicted at the rows, so that a wild corner with no data does not take them all.
  const [low, high] = extentOf(observed(evidence, { ...output, actual: output.predicted }));
  const domain = low < high ? [low, high] : extentOf(means[output.index]);
  return {
    ...filledContours(means[output.index], cells, domain, shorten(title, 48)),
    values: observed(evidence, output),
  };
}

/** Where each class is the likeliest. */
function regions({ outputs, dots }: Evidence, panel: Panel, means: Float64Array[], cells: Cells) {
  const lead = (index: number) =>
    means[index].map((share, i) => share - Math.max(...means.map((others, k) => (k === index ? 0 : others[i]))));
  const mark = panel.outputs.map(({ index }, k) =>
    Plot.contour(lead(index), { ...cells, thresholds: [0], value: Plot.identity, fill: () => k, fillOpacity: 0.3 }),
  );
  const classes = likeliest(outputs.map(({ actual }) => actual.subarray(0, dots)));
  const values = classes.map((k) => panel.outputs.indexOf(outputs[k]));
  return { color: { ...classColors(panel.outputs.map(({ name }) => name)), unknown: 'gray' }, mark, values };
}
