import { watchedExercise } from './exercise.js';

addEventListener('message', ({ data }) => watchedExercise(data).then(postMessage, reportError));
