import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { load } from '../../src/index.ts';
import { FORMAT_VERSION } from '../../src/model/format.ts';
import { expectClose } from '../support/oracles.js';
import { answers, KINDS } from './kinds.js';

// Earlier releases wrote these files. If one fails, mend the loader: never write the file again.
const folder = new URL('../fixtures/models/', import.meta.url);
const files = readdirSync(folder);

test.each(files)('%s gives the answers that it gave when it was saved', (file) => {
  const { model, asked, expected } = JSON.parse(readFileSync(new URL(file, folder), 'utf8'));
  const found = answers(load(model), asked);
  for (const [member, values] of Object.entries(expected)) expectClose(found[member], values, 1e-9);
});

test('each kind of model has a file in the current version', () => {
  expect(files).toEqual(expect.arrayContaining(Object.keys(KINDS).map((kind) => `v${FORMAT_VERSION}-${kind}.json`)));
});
