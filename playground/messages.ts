import type { FitOptions, Progress, Summary } from 'rbfit';
import type { Scene } from './scene.ts';
import type { Sweep } from './sweep.ts';

export type Options = FitOptions & { target: string };

/** A table that the worker holds, and the fit to start with. */
export interface Opened {
  names: string[];
  options: Options;
  credit: string;
}

/** From the page to the worker. */
export type Request = { type: 'open'; source: File | string } | { type: 'fit'; options: Options } | { type: 'save' };

/** From the worker to the page. */
export type Reply =
  | ({ type: 'opened' } & Opened)
  | ({ type: 'progress' } & Progress)
  | { type: 'fitted'; summary: Summary; features: string[]; scene: Scene; milliseconds: number }
  | { type: 'swept'; sweep: Sweep }
  | { type: 'saved'; file: Blob }
  | { type: 'failed'; message: string };

/** Requests are numbered in order, and each reply carries the number of its request. */
export type Numbered<Message> = Message & { id: number };
