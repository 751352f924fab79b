import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { readTable } from '../../src/node.ts';

export const folder = mkdtempSync(join(tmpdir(), 'rbfit-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

export function save(content, name = 'data.csv') {
  const path = join(folder, name);
  writeFileSync(path, content);
  return path;
}

function plain(column) {
  if (column.type === 'text') return Array.from(column.codes, (code) => column.levels[code] ?? null);
  const convert = { number: Number, boolean: Boolean, date: (time) => new Date(time).toISOString() }[column.type];
  return Array.from(column.values, (value) => (Number.isNaN(value) ? null : convert(value)));
}

/** A source as an object of plain columns, with null for an empty cell. */
export async function collect(source, request = {}) {
  const columns = request.columns ?? (await source.columns());
  const parts = columns.map(() => []);
  for await (const block of source.blocks({ ...request, columns })) {
    for (const [j, column] of block.columns.entries()) parts[j].push(plain(column));
  }
  return Object.fromEntries(columns.map((name, j) => [name, parts[j].flat()]));
}

export const read = (content, options) => collect(readTable(save(content), options));

export const lines = (count, line) => Array.from({ length: count }, (_, i) => `${line(i)}\n`).join('');

export const fixture = (name) => join(import.meta.dirname, '../fixtures', name);
