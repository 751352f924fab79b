import type { TableInput } from '../data/table-input.ts';
import type { JobOptions } from '../engine/start.ts';
import type { Model, PredictOptions } from '../model/model.ts';
import { curveSection } from './curve.ts';
import { effectSections, importanceCard } from './effects.ts';
import { errorSections } from './errors.ts';
import { gatherEvidence } from './evidence.ts';
import { CHART_WIDTH, element, escaped, section } from './markup.ts';
import { overview, titleOf } from './overview.ts';
import { Probe } from './probe.ts';
import { searchCards } from './search.ts';
import { surfaceSection } from './surface.ts';

const STYLE = `
:root { color-scheme: light dark; --card: light-dark(#fff, #1e2128); --quiet: light-dark(#5b6272, #a3aab9) }
body { max-width: 1160px; margin: 0 auto; padding: 16px 16px 40px; font: 15px/1.45 system-ui, sans-serif;
  color: light-dark(#1b1f2a, #e8eaf0); background: light-dark(#f4f5f8, #14161b); overflow-wrap: anywhere }
h1 { margin: 8px 0 2px; font-size: 1.7rem }
h2 { margin: 28px 0 8px; font-size: 1.2rem; break-after: avoid }
h3 { margin: 0 0 6px; font-size: .95rem }
p, ul, dt { margin: 0 0 10px; color: var(--quiet) }
ul { margin: 12px 0 0; padding-left: 20px; font-size: .9rem }
.cards, .figures { display: grid; gap: 12px; grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr)) }
.cards:has(> :nth-child(4)) { grid-template-columns: repeat(auto-fill, minmax(min(320px, 100%), 1fr)) }
article { padding: 12px 14px; background: var(--card); border: 1px solid light-dark(#d9dce4, #3a3f4b);
  border-radius: 10px; break-inside: avoid }
article p { margin: 6px 0 0; font-size: .85rem }
.wide { grid-column: 1 / -1; overflow-x: auto }
@media (min-width: 1050px) { article:not(.wide) + .wide { grid-column: span 2 } }
.wide .plot { min-width: 640px }
figure { margin: 0 }
.plot, .plot-ramp { margin: 0 auto; font-size: 11px }
.plot[width="${CHART_WIDTH}"] { width: 100%; max-width: 420px }
.plot-swatches { justify-content: center }
dl { display: flex; flex-wrap: wrap; gap: 4px 32px; margin: 0 }
dt { margin: 0; font-size: .85rem }
dd { margin: 0; font-size: 1.5rem; font-weight: 600 }`;

/** A page about how a model does on a table, with no script and nothing to fetch. `source` names the table. */
export async function reportPage(
  model: Model,
  table: TableInput,
  source: string,
  options: PredictOptions & JobOptions = {},
): Promise<string> {
  const evidence = await gatherEvidence(model, table, options);
  const probe = new Probe(evidence);
  const body = element(
    'body',
    overview(evidence, source),
    curveSection(evidence, probe),
    surfaceSection(evidence, probe),
    errorSections(evidence),
    section('What the fit found', '', importanceCard(evidence), searchCards(model)),
    effectSections(evidence, probe),
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escaped(titleOf(evidence))}</title>
<style>${STYLE}</style>
</head>
${body.outerHTML}
</html>
`;
}
