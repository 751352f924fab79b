// Saves each kind of model that has no fixture in the current format version, with its answers. It replaces none.
// Run it with: npx tsx scripts/add-model-fixtures.mjs
import { existsSync, writeFileSync } from 'node:fs';
import { answers, KINDS } from '../test/model/kinds.js';

for (const [kind, [make, asked]] of Object.entries(KINDS)) {
  const model = await make();
  const file = new URL(`../test/fixtures/models/v${model.toJSON().version}-${kind}.json`, import.meta.url);
  if (existsSync(file)) continue;
  const expected = Object.entries(answers(model, asked)).map(([member, values]) => [member, Array.from(values)]);
  writeFileSync(file, `${JSON.stringify({ model, asked, expected: Object.fromEntries(expected) })}\n`);
}
