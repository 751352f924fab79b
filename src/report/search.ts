import * as Plot from '@observablehq/plot';
import { counted } from '../data/wording.ts';
import { figure, METRIC_NAMES } from '../model/describe.ts';
import type { Model } from '../model/model.ts';
import { extentOf } from '../support/vector.ts';
import type { Trial } from '../tune/tuner.ts';
import { type Child, card, chart, numberAxis, tick } from './markup.ts';

/** The candidates that the fit tried, by width and by λ. */
export function searchCards({ summary, outputs }: Model): Child {
  const { search, family } = summary;
  if (search.length < 2) return undefined;
  const metric =
    family === 'gaussian' ? 'rmse' : family === 'binomial' || family === 'multinomial' ? 'logLoss' : 'meanDeviance';
  const inMetric = {
    rmse: (error: number) => Math.sqrt(error / outputs),
    logLoss: (error: number) => error / 2,
    meanDeviance: Number,
  }[metric];
  const trials = search.map((trial) => ({ ...trial, error: inMetric(trial.error) }));
  const sizes = new Set(trials.map(({ rows, centers }) => `${rows} ${centers}`));
  const { rows, centers } = trials[trials.length - 1];
  const isLate = (trial: Trial) => trial.rows === rows && trial.centers === centers;
  const [early, late] = [trials.filter((trial) => !isLate(trial)), trials.filter(isLate)];

  const along = (key: 'width' | 'lambda', name: string, caption: string) => {
    const chosen = summary[key];
    if (!chosen || new Set(trials.map((trial) => trial[key])).size < 2) return undefined;
    const power = (trial: Trial) => Math.log10(trial[key]);
    const place = { x: power, y: 'error', r: 3.5 };
    const ticks = roundPowers(extentOf([Math.log10(chosen)], trials.map(power)));
    const drawn = chart({
      height: 250,
      inset: 10,
      x: { label: name, ticks, tickFormat: (power: number) => tick(10 ** power) },
      y: { ...numberAxis(`held-out ${METRIC_NAMES[metric]}`), grid: true },
      color: { legend: true },
      marks: [
        Plot.ruleX([Math.log10(chosen)], { strokeDasharray: '3 3', strokeOpacity: 0.6 }),
        Plot.dot(early, { ...place, stroke: 'kernel', strokeOpacity: 0.7 }),
        Plot.dot(late, { ...place, fill: 'kernel' }),
      ],
    });
    return card(`Search for ${name}`, `${caption} The dashed line is the choice, ${figure(chosen)}.`, drawn);
  };
  const rounds = sizes.size > 1 ? ' Hollow ones are from earlier rounds, with other rows or centers.' : '';
  return [
    along('width', 'width', `${counted(trials.length, 'candidate')}, each at its best λ.${rounds}`),
    along('lambda', 'λ', 'Each dot is a candidate.'),
  ];
}

/** The logarithms of a few round values between two powers of ten. Plot's own log axis leaves most ticks unlabeled. */
function roundPowers([low, high]: [number, number]): number[] {
  const stride = Math.ceil((high - low) / 5) || 1;
  const multiples = high - low > 2.5 ? [1] : high - low > 0.8 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const ticks: number[] = [];
  for (let power = Math.floor(low); power <= high; power += stride)
    ticks.push(...multiples.map((k) => power + Math.log10(k)));
  return ticks.filter((power) => power >= low && power <= high);
}
