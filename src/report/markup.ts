import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom/worker';

const { document } = parseHTML('<!doctype html><html></html>');

export const FIT = '#4269d0';
export const ACCENT = '#e8590c';
export const CHART_WIDTH = 350;

/** Falsy children are left out, which lets a view be conditional. */
export type Child = Node | string | false | undefined | Child[];

/** Strings become text nodes, so that a column's name or a label is never read as markup. */
export function element(tag: string, ...children: Child[]): HTMLElement {
  const [name, className] = tag.split('.');
  const made = document.createElement(name);
  if (className) made.className = className;
  const add = (child: Child): unknown => (Array.isArray(child) ? child.map(add) : child && made.append(child));
  add(children);
  return made;
}

export const escaped = (text: string) => element('p', text).innerHTML;

const GEOMETRY = ['d', 'cx', 'cy', 'x', 'y', 'x1', 'x2', 'y1', 'y2'];

export function chart(options: Plot.PlotOptions): Element {
  const size = { width: CHART_WIDTH, height: 280, marginLeft: 50, marginTop: 26, marginBottom: 38 };
  const drawn = Plot.plot({ document, className: 'plot', ...size, ...options });
  // Digits beyond a tenth of a pixel would be most of the file.
  for (const shape of drawn.querySelectorAll('path, circle, line, rect')) {
    for (const name of GEOMETRY) {
      const value = shape.getAttribute(name);
      if (value) shape.setAttribute(name, value.replace(/(\.\d)\d+(?![\de])/g, '$1'));
    }
  }
  return drawn;
}

export const card = (title: string, caption: string, drawn: Child, wide = false) =>
  element(wide ? 'article.wide' : 'article', element('h3', title), drawn, caption && element('p', caption));

/** Nothing, if there are no cards. */
export function section(title: string, introduction: string, ...cards: Child[]): Child {
  const grid = element('div.cards', cards);
  return (
    grid.children.length > 0 &&
    element('section', element('h2', title), introduction && element('p', introduction), grid)
  );
}

/** Joins those that apply. */
export const sentences = (parts: readonly (string | false | undefined)[]) => parts.filter(Boolean).join(' ');

/** A name as a label shows it. Control characters have no place there, and are not allowed in an SVG file. */
export function shorten(text: string, most = 18): string {
  const characters = [...text.replace(/\p{Cc}/gu, ' ')];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('');
}

const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 7 });

/** Years and coordinates keep their digits, and large round amounts lose their zeros. */
export function tick(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return Number(value.toPrecision(7)).toExponential();
  return size >= 1e4 ? compact.format(value) : String(Number(value.toPrecision(7)));
}

export const numberAxis = (label: string): Plot.ScaleOptions => ({
  label: shorten(label, 48),
  tickFormat: tick,
  ticks: 5,
});

/** Names go by their positions, since Plot would take "red" for a color and warn of "7". */
export const namedScale = (names: readonly string[], most?: number) => ({
  domain: [...names.keys()],
  tickFormat: (position: number) => shorten(names[position] || '(empty)', most),
});

export const classColors = (names: readonly string[]): Plot.ScaleOptions => ({
  type: 'categorical',
  legend: true,
  ...namedScale(names),
});

/** The room that names take beside an axis. */
export const marginFor = (names: readonly string[], most = 18) =>
  20 + 6.2 * Math.max(...names.map((name) => shorten(name || '(empty)', most).length));

export const timeAxis = (label: string): Plot.ScaleOptions => ({ label: shorten(label, 48), type: 'utc', ticks: 5 });
