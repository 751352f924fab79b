import * as Plot from '@observablehq/plot';
import { extentOf } from '../support/vector.ts';
import { panelColors, sliceMarks } from './effects.ts';
import type { Evidence } from './evidence.ts';
import { ACCENT, type Child, card, chart, FIT, numberAxis, section, sentences, shorten } from './markup.ts';
import { centersOf, observed, offsetNote } from './overlay.ts';
import { evenSteps, type Probe, paddedRange } from './probe.ts';

const CURVE_STEPS = 400;

/** The whole of a model that has one column. */
export function curveSection(evidence: Evidence, probe: Probe): Child {
  if (probe.axes.length !== 1) return undefined;
  const [x] = probe.axes;
  const steps = evenSteps(...paddedRange(x), CURVE_STEPS);
  const varied = { [x.name]: steps };
  const slice = { steps, means: probe.predict(varied), band: probe.band(varied, 'mean') };
  const outer = evidence.model.summary.family === 'gaussian' ? probe.band(varied, 'prediction') : undefined;
  const centers = centersOf(evidence, x, 'Orange ticks');
  const bands = `The band is the 95% interval of the mean${outer ? ', and the paler one that of a new row' : ''}.`;

  const cards = evidence.panels.map((panel) => {
    const [{ index }] = panel.outputs;
    const several = panel.outputs.length > 1;
    const values = several ? new Float64Array() : observed(evidence, panel.outputs[0]);
    const domain = several ? [0, 1] : extentOf(values, slice.means[index]);
    const drawn = chart({
      width: 1100,
      height: 420,
      x: { ...x.scale, ticks: 10 },
      y: { ...numberAxis(panel.title), grid: true, inset: 36, domain },
      color: panelColors(panel),
      marks: [
        outer &&
          Plot.areaY(steps, {
            x: steps,
            y1: outer.lower[index],
            y2: outer.upper[index],
            fill: FIT,
            fillOpacity: 0.09,
            clip: true,
          }),
        Plot.dot(values, { x: (_, i) => x.values[i], y: values, r: 2.2, fill: 'currentColor', fillOpacity: 0.45 }),
        sliceMarks(panel, slice),
        Plot.ruleX(centers.shown, {
          x: (i) => x.centers[i],
          insetTop: 346,
          stroke: ACCENT,
          ariaDescription: 'centers',
        }),
      ],
    });
    const caption = [values.length > 0 && 'Dots are rows.', slice.band && bands, centers.note];
    return card(`${shorten(panel.target, 60)} along ${shorten(x.name, 60)}`, sentences(caption), drawn, true);
  });
  return section('The curve', offsetNote(evidence), cards);
}
