import { drawScene, drawSweep } from './charts.ts';
import { byId, element, short } from './dom.ts';
import type { Reply } from './messages.ts';
import { hasWidth } from './settings.ts';
import { errorsOf, type Sweep, verdictOn } from './sweep.ts';

type Fitted = Extract<Reply, { type: 'fitted' }>;

const VERDICTS = { narrow: 'Too narrow', right: 'Just right', wide: 'Too wide' };

let fitted: Fitted | undefined;
let sweep: Sweep = [];

const write = (id: string, ...children: (string | Node)[]) => byId(id).replaceChildren(...children);

export function showBusy(stage: string, fraction: number): void {
  byId('result').ariaBusy = 'true';
  byId<HTMLProgressElement>('progress').value = fraction;
  if (!fitted) write('status', stage);
}

export function showIdle(error = ''): void {
  byId('result').ariaBusy = 'false';
  write('error', error);
  if (error) write('status');
}

export function clearResults(title: string): void {
  fitted = undefined;
  sweep = [];
  for (const id of ['error', 'picture', 'caption', 'sweep', 'verdict']) write(id);
  byId('insight').style.visibility = 'hidden';
  write('title', title);
}

export function showFit(next: Fitted): void {
  fitted = next;
  const { summary, features, scene, milliseconds } = next;
  const { training, heldOut } = errorsOf(summary);
  const figures = {
    'Expected on new rows': heldOut,
    'On the fitted rows': training,
    'A linear model, on new rows': summary.expectedError?.linear,
    'A constant, on new rows': summary.expectedError?.constant,
  };
  const known = Object.entries(figures).filter((entry): entry is [string, number] => Number.isFinite(entry[1]));
  write('title', `${scene.target} from ${features.length > 2 ? `${features.length} columns` : features.join(' and ')}`);
  write('status', `${summary.rows.toLocaleString('en-US')} rows fitted in ${short(Math.round(milliseconds))} ms`);
  write('metric', scene.labels ? 'Log loss' : 'Typical error (RMSE)');
  write('figures', ...known.flatMap(([name, value]) => [element('dt', name), element('dd', short(value))]));
  write('warnings', ...summary.warnings.map((warning) => element('li', warning)));
  byId('insight').style.visibility = '';
  byId('widths').hidden = !hasWidth();
  drawPicture();
  drawWidths();
}

export function showSweep(next: Sweep): void {
  sweep = next;
  drawWidths();
}

function drawPicture(): void {
  if (!fitted) return;
  const { chart, caption } = drawScene(fitted.scene, byId('picture').clientWidth);
  write('picture', chart);
  write('caption', caption);
}

function drawWidths(): void {
  if (!fitted || !hasWidth()) return;
  if (sweep.length === 0) {
    write('verdict');
    write('sweep', element('p', 'Trying other widths…'));
    return;
  }
  const verdict = verdictOn(fitted.summary, sweep);
  byId('verdict').dataset.verdict = verdict;
  write('verdict', VERDICTS[verdict]);
  write('sweep', drawSweep(sweep, errorsOf(fitted.summary), byId('sweep').clientWidth));
}

addEventListener('resize', () => {
  drawPicture();
  drawWidths();
});
