import { expect } from 'vitest';
import { sliceColumn } from '../../src/data/columns.ts';
import { openTable } from '../../src/data/table-input.ts';
import { scramble } from '../../src/design/hash.ts';
import { prepareTraining } from '../../src/design/training.ts';
import { RbfitError } from '../../src/support/errors.ts';

export const job = { pause() {}, stage() {}, advance() {} };

export const prepare = (x, roles = {}, y = undefined) => prepareTraining(x, y, roles, job);

export const range = (length, make) => Array.from({ length }, (_, i) => make(i));

/** Seeded numbers from 0 to 1. */
export function uniform(seed) {
  let state = scramble(seed + 1);
  return () => scramble(state++) / 2 ** 32;
}

export const nested = ({ data, rows, columns }) =>
  range(rows, (i) => [...data.subarray(i * columns, (i + 1) * columns)]);

export const columnNames = ({ encoding }) => encoding.columns.map((column) => column.name);

export async function expectError(action, code, message) {
  const error = await (async () => action())().then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(RbfitError);
  expect(error.message).toMatch(message);
  expect(error.code).toBe(code);
}

/** A source that gives a table in blocks of `size` rows, and counts what is asked of it. */
export function blockSource(input, size, { scratch = false } = {}) {
  const table = openTable(input);
  const source = {
    reads: 0,
    openScratches: 0,
    columns: async () => table.names,
    async *blocks(request) {
      source.reads++;
      const { rows, columns } = table.read(request);
      for (let start = 0; start < rows; start += size) {
        const end = Math.min(rows, start + size);
        const locate = (row) => `line ${start + row + 2}`;
        yield { rows: end - start, columns: columns.map((column) => sliceColumn(column, start, end)), locate };
      }
    },
  };
  if (!scratch) return source;
  source.scratch = async () => {
    const arrays = [];
    source.openScratches++;
    return {
      append: async (values) => void arrays.push(values.slice()),
      read: async (index) => arrays[index].slice(),
      close: async () => void source.openScratches--,
    };
  };
  return source;
}
