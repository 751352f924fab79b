import { badModel, MOST_CHARACTERS, modelTooLarge } from './damage.ts';
import { restore } from './format.ts';
import { Model } from './model.ts';

/** Opens a model from the object that `toJSON` gave, or from its text or the bytes of that. */
export function load(saved: string | object): Model {
  if (typeof saved === 'string' || saved instanceof Uint8Array) return new Model(restore(parse(saved)));
  return new Model(restore(saved instanceof Model ? saved.toJSON() : saved));
}

function parse(text: string | Uint8Array): unknown {
  if (text.length > MOST_CHARACTERS) throw modelTooLarge('Check that it is the right file.');
  try {
    // Trimming also takes off the byte order mark that some editors add.
    return JSON.parse((typeof text === 'string' ? text : new TextDecoder().decode(text)).trim());
  } catch (error) {
    throw badModel(`it is cut short or is not JSON (${(error as Error).message})`);
  }
}
