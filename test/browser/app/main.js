import { watchedExercise } from './exercise.js';

const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });

globalThis.run = {
  page: watchedExercise,
  worker: (saved) =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => reject(new Error(message));
      worker.postMessage(saved);
    }),
};
