import { fit, interpolate, load } from 'rbfit';

/** Uses the library as a program would, and gives results that can be compared between runtimes. */
export async function exercise(saved) {
  const x = Array.from({ length: 20_000 }, (_, i) => [((i * 7919) % 1009) / 1009, ((i * 104_729) % 997) / 997]);
  const y = x.map(([a, b]) => a * (1 - a) * (2 + b) - b * b);
  const places = x.slice(0, 300).map(([a, b]) => [b, a]);
  const options = { kernel: 'matern32', centers: x.slice(0, 200), width: 0.5, lambda: 0.01 };
  const model = await fit(x, y, options);
  const spline = await interpolate(x.slice(0, 400), y.slice(0, 400));
  const results = {
    fitted: model.predict(places),
    alone: (await fit(x, y, { ...options, threads: 1 })).predict(places),
    batch: await model.predictAsync(places),
    gradient: model.gradient(places),
    upper: model.interval(places).upper,
    spline: spline.predict(places),
    loaded: load(saved ?? JSON.stringify(model)).predict(places),
  };
  const plain = Object.entries(results).map(([name, values]) => [name, [...values]]);
  return { saved: JSON.stringify(model), results: Object.fromEntries(plain) };
}

/** The same in a browser, with a count of the threads that the library started. */
export async function watchedExercise(saved) {
  const threads = { started: 0, failed: 0 };
  globalThis.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      threads.started++;
      this.addEventListener('error', () => threads.failed++);
    }
  };
  return { ...(await exercise(saved)), threads };
}
