import { badModel } from './damage.ts';
import { restore } from './format.ts';
import { Model } from './model.ts';

/** Opens a model from the text or the object that `toJSON` gave. */
export function load(saved: string | object): Model {
  return new Model(restore(typeof saved === 'string' ? parse(saved) : saved instanceof Model ? saved.toJSON() : saved));
}

function parse(text: string): unknown {
  try {
    // Trimming also takes off the byte order mark that some editors add.
    return JSON.parse(text.trim());
  } catch (error) {
    throw badModel(`it is cut short or is not JSON (${(error as Error).message})`);
  }
}
