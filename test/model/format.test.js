import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fit, load, RbfitError } from '../../src/index.ts';
import { answers, KINDS } from './kinds.js';

const isTree = (value) => typeof value === 'object' && value !== null;

/** The path of each part, with only the first and last entries of a list. */
function pathsOf(tree) {
  const keys = Array.isArray(tree)
    ? [...new Set([0, tree.length - 1])].filter((key) => key in tree)
    : Object.keys(tree);
  return keys.flatMap((key) => [[key], ...(isTree(tree[key]) ? pathsOf(tree[key]).map((path) => [key, ...path]) : [])]);
}

const WORDS = [
  '',
  'gaussian',
  'multinomial',
  'poisson',
  'tweedie',
  'inverse',
  'quintic',
  'polynomial',
  'local',
  'text',
];
const VALUES = [undefined, null, true, false, 0, 1, 2, -1, 0.5, 1e-300, 1e9, 1e300, [], [[]], [0], {}, { toString: 1 }];
const change = fc.oneof(
  fc.constantFrom(...WORDS, ...VALUES).map((value) => () => structuredClone(value)),
  fc.constantFrom(
    (old) => (old?.slice ? old.slice(1) : -old),
    (old) => (old?.concat ? old.concat(old.slice(-1)) : old + 1),
    (old) => (typeof old === 'number' ? old * 1e12 : [old]),
  ),
);

function orRefusal(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof RbfitError) return undefined;
    throw error;
  }
}

describe.each(Object.entries(KINDS))('a model of the kind %s', (_, [make, asked]) => {
  const made = make();

  test('answers the same after saving, from text, bytes or the object', async () => {
    const model = await made;
    const text = JSON.stringify(model);
    for (const saved of [text, `\uFEFF${text}`, new TextEncoder().encode(text), model.toJSON()]) {
      const loaded = load(saved);
      // JSON has no negative zero.
      expect(JSON.stringify(answers(loaded, asked))).toBe(JSON.stringify(answers(model, asked)));
      expect(String(loaded)).toBe(String(model));
      expect(JSON.parse(JSON.stringify(loaded))).toEqual(JSON.parse(text));
    }
  });

  test('with any part mangled, gives an RbfitError or results of the right shape', async () => {
    const text = JSON.stringify(await made);
    const edit = fc.tuple(fc.constantFrom(...pathsOf(JSON.parse(text))), change);
    const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 2 }), (edits) => {
      const saved = JSON.parse(text);
      for (const [path, replace] of edits) {
        const parent = path.slice(0, -1).reduce((tree, key) => tree?.[key], saved);
        if (isTree(parent) && !Object.hasOwn(parent[path.at(-1)] ?? {}, 'toString'))
          parent[path.at(-1)] = replace(parent[path.at(-1)]);
      }
      const model = orRefusal(() => load(JSON.stringify(saved)));
      if (!model) return;
      const size = asked.length * model.outputs;
      const lengths = [
        [size, () => model.predict(asked)],
        [size, () => model.interval(asked).lower],
        [size * model.features.length, () => model.gradient(asked)],
        [asked.length, () => model.classify(asked)],
        [orRefusal(() => model.coefficientNames.length), () => model.coefficients],
      ];
      for (const [length, result] of lengths) expect(orRefusal(result)?.length ?? length).toBe(length);
      orRefusal(() => model.transform(asked));
      expect(String(load(model))).toBe(String(model));
    });
    fc.assert(property, { seed: 1, numRuns: 200, endOnFailure: true });
  });
});

describe('a file that cannot be used', async () => {
  const saved = (await KINDS.warped[0]()).toJSON();
  const withSurface = (change) => ({ ...saved, surface: { ...saved.surface, ...change } });
  const nested = `${'['.repeat(50_000)}${']'.repeat(50_000)}`;
  const terms = [[], [0], Array(100_000).fill(1)];

  test.each([
    ['cut short', JSON.stringify(saved).slice(0, -9), /cut short/],
    ['something else', { name: 'rbfit' }, /lacks format/],
    ['null', null, /lacks format/],
    ['from a later version', { ...saved, version: 2 }, /version 2.*Upgrade/],
    ['short of a coefficient', withSurface({ coefficients: [[1, 2]] }), /coefficients is not 1 × 8/],
    ['given a huge term', withSurface({ polynomial: { ...saved.surface.polynomial, terms } }), /lacks a term/],
    ['nested deeply', JSON.stringify(saved).replace('"options":{', `"options":{"a":${nested},`), /summary/],
  ])('%s: the message names the cause', (_, file, message) => {
    expect(() => load(file)).toThrow(
      expect.objectContaining({ code: 'invalid-model', message: expect.stringMatching(message) }),
    );
  });

  test('over 500 MB: refused unread', () => {
    expect(() => load(new Uint8Array(501 * 2 ** 20))).toThrow(expect.objectContaining({ code: 'too-large' }));
  });
});

test("a file carries no row's weight, and the caller's functions cannot be saved", async () => {
  const [x, y] = [
    [1, 2, 3, 4],
    [1, 3, 2, 5],
  ];
  const weighted = await fit(x, y, { basis: 'linear', weights: [1, 2, 3, 4] });
  expect(weighted.toJSON().summary.options).not.toHaveProperty('weights');
  const own = await fit(x, y, { basis: [Math.sqrt] });
  expect(() => own.toJSON()).toThrow(expect.objectContaining({ code: 'unavailable' }));
});
