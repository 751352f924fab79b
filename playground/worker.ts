import { fit, type Model, type Progress } from 'rbfit';
import { EXAMPLES } from './examples.ts';
import type { Numbered, Opened, Options, Reply, Request } from './messages.ts';
import { sceneOf } from './scene.ts';
import { errorsOf, type Sweep, widthsAround } from './sweep.ts';
import { readTable, type Table } from './table.ts';

/** A fit that is overtaken gets this long to finish, so that quick ones are drawn while a slider is still moving. */
const GRACE_MILLISECONDS = 120;

let table: Table = {};
let model: Model | undefined;
/** The width that the library last chose, which is the middle of the sweep. */
let chosenWidth = 1;
let swept: { settings: string; sweep: Sweep } | undefined;

let newest = 0;
let running = new AbortController();
let queue = Promise.resolve();

addEventListener('message', ({ data: request }: MessageEvent<Numbered<Request>>) => {
  const { id } = request;
  const reply = (message: Reply) => postMessage({ ...message, id });
  if (request.type === 'save') return reply({ type: 'saved', file: new Blob([JSON.stringify(model)]) });

  newest = id;
  const overtaken = running;
  setTimeout(() => overtaken.abort(), GRACE_MILLISECONDS);
  running = new AbortController();
  const { signal } = running;
  queue = queue.then(async () => {
    try {
      if (request.type === 'open') return reply({ type: 'opened', ...(await open(request.source)) });
      if (id !== newest) return;
      const { options } = await fitAndShow(request.options, signal, reply);
      // The summary lists greedy centers by their places, which depend on the width.
      const { centers = options.centers } = request.options;
      const sweep = await sweepWidths({ ...(options as Options), centers }, signal, () => id === newest);
      reply({ type: 'swept', sweep: sweep.filter(({ heldOut }) => Number.isFinite(heldOut)) });
    } catch (error) {
      if (!signal.aborted) reply({ type: 'failed', message: (error as Error).message });
    }
  });
});

async function open(source: File | string): Promise<Opened> {
  const example = typeof source === 'string' ? EXAMPLES[source] : undefined;
  table = await (example ? example.table() : readTable(source as File));
  swept = undefined;
  const names = Object.keys(table);
  return { names, options: example?.options ?? { target: names[names.length - 1] }, credit: example?.credit ?? '' };
}

async function fitAndShow(options: Options, signal: AbortSignal, reply: (message: Reply) => void) {
  const started = performance.now();
  const onProgress = (progress: Progress) => reply({ type: 'progress', ...progress });
  model = await fit(table, { ...options, signal, onProgress });
  const milliseconds = performance.now() - started;
  const { summary, features } = model;
  if (options.width === undefined) chosenWidth = summary.width ?? 1;
  reply({ type: 'fitted', summary, features, milliseconds, scene: sceneOf(model, table) });
  return summary;
}

/** Carries on with the last sweep if only the width has changed since. */
async function sweepWidths({ width: _, ...held }: Options, signal: AbortSignal, isWanted: () => boolean) {
  const settings = JSON.stringify([chosenWidth, Object.entries(held).sort()]);
  if (swept?.settings !== settings) swept = { settings, sweep: [] };
  const { sweep } = swept;
  for (const width of widthsAround(chosenWidth).slice(sweep.length)) {
    if (isWanted()) sweep.push(errorsOf((await fit(table, { ...held, width, signal })).summary));
  }
  return sweep;
}
