import { byId, element } from './dom.ts';
import type { Options } from './messages.ts';

const target = byId<HTMLSelectElement>('target');
const features = byId('features');
let names: string[] = [];
/** Until a box is clicked, the library chooses the columns, and leaves out identifiers and constants. */
let picked = false;

const boxes = () => [...features.querySelectorAll('input')];

function listFeatures(): void {
  picked = false;
  const box = (value: string) => Object.assign(element('input'), { type: 'checkbox', value, checked: true });
  const others = names.filter((name) => name !== target.value);
  features.replaceChildren(...others.map((name) => element('label', box(name), name)));
}

export function showColumns(all: string[], first: string): void {
  names = all;
  target.replaceChildren(...names.map((name) => new Option(name, name, false, name === first)));
  listFeatures();
}

export function showFeaturesUsed(used: string[]): void {
  for (const box of boxes()) box.checked = used.includes(box.value);
}

export function columnOptions(): Options {
  const checked = boxes().flatMap((box) => (box.checked ? box.value : []));
  return { target: target.value, features: picked ? checked : undefined };
}

export function onColumnsChange(refit: () => void): void {
  target.addEventListener('change', () => {
    listFeatures();
    refit();
  });
  features.addEventListener('change', () => {
    picked = true;
    refit();
  });
}
