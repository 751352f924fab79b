import type { Cells } from './cells.ts';

interface ArrowVector extends Iterable<unknown> {
  type: { typeId: number; scale?: number };
  nullCount: number;
  toArray(): unknown;
}

/** What is used of apache-arrow's `Table`. It is known by its shape, so the package is no dependency. */
export interface ArrowTable {
  numRows: number;
  schema: { fields: readonly { name: string }[] };
  getChild(name: string): unknown;
}

const TYPE = { int: 2, float: 3, decimal: 7, date: 8, timestamp: 10 };

export function isArrowTable(input: object): input is ArrowTable {
  const { getChild, schema } = input as Partial<ArrowTable>;
  return typeof getChild === 'function' && Array.isArray(schema?.fields);
}

export function arrowCells(table: ArrowTable, name: string): Cells {
  const vector = table.getChild(name) as ArrowVector;
  const { typeId, scale = 0 } = vector.type;
  if (vector.nullCount === 0 && (typeId === TYPE.int || typeId === TYPE.float)) {
    const values = vector.toArray() as Cells;
    // Half-precision floats come as their bits.
    if (typeId === TYPE.int || !(values instanceof Uint16Array)) return values;
  }
  const convert = (read: (cell: unknown) => unknown) =>
    Array.from(vector, (cell) => (cell === null ? null : read(cell)));
  if (typeId === TYPE.date || typeId === TYPE.timestamp) return convert((cell) => new Date(Number(cell)));
  if (typeId === TYPE.decimal) return convert((unscaled) => Number(`${unscaled}e${-scale}`));
  return Array.from(vector);
}
