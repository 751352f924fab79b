import { type FitOptions, type KernelName, listKernels, type Summary } from 'rbfit';
import { byId, short } from './dom.ts';
import { WIDTH_DECADES } from './sweep.ts';

const KERNELS = listKernels();
const MOST_CENTERS = 2000;

const [width, lambda, centers] = ['width', 'lambda', 'centers'].map((id) => byId<HTMLInputElement>(id));
const [kernel, placement] = ['kernel', 'placement'].map((id) => byId<HTMLSelectElement>(id));
kernel.append(...KERNELS.map(({ name }) => new Option(name)));
Object.assign(width, { min: -WIDTH_DECADES, max: WIDTH_DECADES });

/** What the library last chose. The width and λ sliders count powers of ten from it. */
let chosen: Summary;
/** The number of centers at each stop of their slider. */
let counts: number[] = [];

export const hasWidth = () => !width.disabled;

/** Moves every control to what the library chose. */
export function showChoice(summary: Summary, keptCenters: boolean): void {
  chosen = summary;
  const count = summary.centers ?? 1;
  const ladder = Array.from({ length: 64 }, (_, step) => Math.round(MOST_CENTERS ** (step / 63)));
  counts = [...new Set([count, ...ladder.map((stop) => Math.min(stop, summary.rows))])].sort((a, b) => a - b);
  centers.max = String(counts.length - 1);
  centers.valueAsNumber = counts.indexOf(count);
  width.value = lambda.value = '0';
  kernel.value = summary.kernel ?? '';
  if (!keptCenters) placement.value = 'kmeans';
  showValues();
}

function settings() {
  const count = counts[centers.valueAsNumber];
  const method = placement.value as 'kmeans' | 'random' | 'greedy';
  return {
    scale: chosen.options.scale,
    kernel: kernel.value as KernelName,
    centers: count === chosen.rows ? ('all' as const) : { method, count },
    width: (chosen.width ?? 1) * 10 ** width.valueAsNumber,
    lambda: chosen.lambda * 10 ** lambda.valueAsNumber,
    penalty: chosen.penalty,
  };
}

function showValues(): void {
  const now = settings();
  width.disabled = KERNELS.some(({ name, scaleFree }) => scaleFree && name === now.kernel);
  const label = (slider: HTMLInputElement, text: string) => {
    slider.ariaValueText = text;
    slider.labels?.[0].querySelector('span')?.replaceChildren(text);
  };
  label(width, hasWidth() ? short(now.width) : 'none for this kernel');
  label(lambda, short(now.lambda));
  label(centers, now.centers === 'all' ? `every row (${chosen.rows})` : String(now.centers.count));
}

/** A control changes its own setting and holds the others, except that a new kernel needs its own width and λ. */
export function onSettingsChange(refit: (options: FitOptions) => void): void {
  byId('settings').addEventListener('input', ({ target }) => {
    showValues();
    const now = settings();
    refit(target === kernel ? { scale: now.scale, kernel: now.kernel, centers: now.centers } : now);
  });
}
