import type { FitOptions } from 'rbfit';
import { columnOptions, onColumnsChange, showColumns, showFeaturesUsed } from './columns.ts';
import { byId, element } from './dom.ts';
import { EXAMPLES } from './examples.ts';
import type { Numbered, Reply, Request } from './messages.ts';
import { clearResults, showBusy, showFit, showIdle, showSweep } from './results.ts';
import { onSettingsChange, showChoice } from './settings.ts';

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const example = byId<HTMLSelectElement>('example');
const file = byId<HTMLInputElement>('file');
const settings = byId<HTMLFieldSetElement>('settings');

let newest = 0;
/** Replies to requests before this one are about other data. */
let oldestUseful = 0;
/** What the newest fit was given. The library chooses the rest. */
let given: FitOptions = {};

const send = (request: Request) => worker.postMessage({ ...request, id: request.type === 'save' ? newest : ++newest });

function refit(options: FitOptions = {}): void {
  given = options;
  send({ type: 'fit', options: { ...options, ...columnOptions() } });
  showBusy('', 0);
}

function startOver(title: string): void {
  oldestUseful = newest + 1;
  settings.disabled = true;
  clearResults(title);
}

function open(source: File | string): void {
  example.value = typeof source === 'string' ? source : '';
  if (typeof source === 'string') file.value = '';
  startOver(typeof source === 'string' ? EXAMPLES[source].title : source.name);
  showColumns([], '');
  byId('credit').textContent = '';
  send({ type: 'open', source });
  showBusy('reading', 0);
}

function save(model: Blob): void {
  const href = URL.createObjectURL(model);
  Object.assign(element('a'), { href, download: 'model.json' }).click();
  URL.revokeObjectURL(href);
}

worker.addEventListener('message', ({ data: reply }: MessageEvent<Numbered<Reply>>) => {
  const current = reply.id === newest;
  if (reply.type === 'saved') save(reply.file);
  else if (reply.type === 'fitted' && reply.id >= oldestUseful) {
    if (current && given.width === undefined) {
      showChoice(reply.summary, typeof given.centers === 'object');
      showFeaturesUsed(reply.features);
      showSweep([]);
      settings.disabled = false;
    }
    showFit(reply);
    if (current) showIdle();
  } else if (!current) return;
  else if (reply.type === 'opened') {
    showColumns(reply.names, reply.options.target);
    byId('credit').textContent = reply.credit;
    refit(reply.options);
  } else if (reply.type === 'progress') showBusy(reply.stage, reply.fraction);
  else if (reply.type === 'swept') showSweep(reply.sweep);
  else if (reply.type === 'failed') showIdle(reply.message);
});
worker.addEventListener('error', () => showIdle('The fitting worker could not run. Reload the page.'));

onSettingsChange(refit);
onColumnsChange(() => {
  startOver(columnOptions().target);
  if (columnOptions().features?.length === 0) showIdle('Tick at least one column to predict from.');
  else refit();
});
byId('choose').addEventListener('click', () => refit());
byId('download').addEventListener('click', () => send({ type: 'save' }));
example.addEventListener('change', () => open(example.value));
file.addEventListener('change', () => file.files?.[0] && open(file.files[0]));

addEventListener('dragover', (event) => {
  event.preventDefault();
  document.body.classList.add('dropping');
});
addEventListener('dragleave', () => document.body.classList.remove('dropping'));
addEventListener('drop', (event) => {
  event.preventDefault();
  document.body.classList.remove('dropping');
  if (!event.dataTransfer?.files.length) return;
  file.files = event.dataTransfer.files;
  open(file.files[0]);
});

example.append(...Object.entries(EXAMPLES).map(([name, { title }]) => new Option(title, name)));
example.append(Object.assign(new Option('Your file', ''), { hidden: true }));
open(example.value);
