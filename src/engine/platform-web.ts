import { RbfitError } from '../support/errors.ts';
import type { Platform } from './platform.ts';

export const platform: Platform = {
  cores: () => (globalThis.crossOriginIsolated ? navigator.hardwareConcurrency : 1),
  canBlock: typeof document === 'undefined',
  spawn(source, data) {
    const script = new Blob([`onmessage = ({ data }) => (${source})(data)`], { type: 'text/javascript' });
    const address = URL.createObjectURL(script);
    const worker = new Worker(address);
    URL.revokeObjectURL(address);
    worker.postMessage(data);
    return worker;
  },
  // Timers are throttled in a background tab; messages are not.
  nextTurn: () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(port1.close());
      port2.postMessage(null);
    }),
  later: (callback, milliseconds) => setTimeout(callback, milliseconds),
  openCuda: () => Promise.reject(new RbfitError('unavailable', "Backend 'cuda' needs Node. Use backend 'cpu' here.")),
};
