/** Shows how far the work has come, from 0 to 1. */
export type ShowProgress = (stage: string, fraction: number) => void;

/** Quick work is over before a bar could be read. */
const QUIET_MS = 300;

function remaining(elapsedMs: number, gained: number, fraction: number): string {
  if (elapsedMs < 1000 || gained < 0.02) return '';
  const seconds = Math.ceil(((elapsedMs / 1000) * (1 - fraction)) / gained);
  return `about ${seconds < 100 ? `${seconds} s` : `${Math.round(seconds / 60)} min`} left`;
}

/** Runs `work` with a progress bar on standard error, if that is a terminal and the bar is wanted. */
export async function withProgress<T>(wanted: boolean, work: (show: ShowProgress) => Promise<T>): Promise<T> {
  if (!wanted || !process.stderr.isTTY || process.env.TERM === 'dumb') return work(() => {});
  const { SingleBar, Presets } = (await import('cli-progress')).default;
  // Line wrapping and the cursor are left alone, so that Ctrl-C leaves the terminal as it was.
  const bar = new SingleBar(
    { format: '{bar} {percentage}% {stage}  {left}', barsize: 24, clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  const started = performance.now();
  let origin = { time: started, fraction: 0 };
  let last = 0;
  let visible = false;
  try {
    return await work((stage, fraction) => {
      const time = performance.now();
      // Reading and fitting each count up from nothing.
      if (fraction < last) origin = { time, fraction };
      last = fraction;
      if (time - started < QUIET_MS) return;
      const payload = { stage, left: remaining(time - origin.time, fraction - origin.fraction, fraction) };
      if (visible) bar.update(fraction, payload);
      else bar.start(1, fraction, payload);
      visible = true;
    });
  } finally {
    bar.stop();
  }
}
