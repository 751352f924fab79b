import { readFileSync } from 'node:fs';
import { expect } from 'vitest';

export const reference = JSON.parse(readFileSync(new URL('../fixtures/families.json', import.meta.url), 'utf8'));

export function expectNear(actual, expected, relative, absolute = 0) {
  expect(Math.abs(actual - expected), `${actual} against ${expected}`).toBeLessThanOrEqual(
    relative * Math.abs(expected) + absolute,
  );
}
