import type { Rows } from '../data/dataset.ts';
import { type MatrixInput, toMatrix } from '../data/matrix-input.ts';
import { matchColumn } from '../data/names.ts';
import type { TableSource } from '../data/table.ts';
import { isTable, openTable, type TableInput } from '../data/table-input.ts';
import { badData, counted, showList } from '../data/wording.ts';
import { type Matrix, pickRows, zeros } from '../support/matrix.ts';
import { encodeFeatures, encodeTargets } from './encode-cells.ts';
import { type Amount, amountField, givenTargets, readBesideMatrix } from './fields.ts';
import type { Roles } from './inputs.ts';
import { type Field, type Layout, RecordReader, type Records } from './records.ts';
import { type Encoding, isCategory } from './rules.ts';

export { type Encoding, encodingSchema, outputCount } from './rules.ts';

export interface EncodeOptions {
  offset?: Amount;
  /** Its logarithm is added to the offset. Whether the link allows that is for the caller to check. */
  exposure?: Amount;
  /** Accepts categories and empty cells that training did not have. */
  allowUnseen?: boolean;
}

export interface EncodedInput {
  x: Matrix;
  offset?: Float64Array;
}

export interface EncodedBlock extends EncodedInput {
  /** NaN where the target is empty. */
  y?: Matrix;
  weights?: Float64Array;
}

/** The rows to predict. They may share the caller's memory. */
export function encodeInput(
  encoding: Encoding,
  input: MatrixInput | TableInput,
  options: EncodeOptions = {},
): EncodedInput {
  const { needsOffset, needsExposure } = encoding;
  if (!needsOffset && !needsExposure && options.offset === undefined && options.exposure === undefined) {
    return { x: encodePoints(encoding, input, options.allowUnseen) };
  }
  const layoutOf = (names: readonly string[]) => ({ targets: [], ...offsetFields(encoding, options, names) });
  const { x, records } = readInput(encoding, input, 'x', layoutOf, options.allowUnseen);
  return { x, offset: records.offset };
}

/** The same for uses that have no need of an offset, such as basis values. */
export function encodePoints(encoding: Encoding, input: MatrixInput | TableInput, allowUnseen = false): Matrix {
  if (!isTable(input)) return encodeMatrix(encoding, input, 'x');
  return readInput(encoding, input, 'x', () => ({ targets: [] }), allowUnseen).x;
}

/** Centers are a table, or a matrix in the encoded columns, as a model reports them. */
export function encodeCenters(encoding: Encoding, input: MatrixInput | TableInput): Matrix {
  return isTable(input) ? encodePoints(encoding, input) : toMatrix(input, 'centers', encoding.columns.length);
}

/** One block for each of the source's, with no row left out. `targets` adds `y`, and `weights` if the source has them. */
export async function* encodeSource(
  encoding: Encoding,
  source: TableSource,
  options: EncodeOptions & { targets?: boolean } = {},
): AsyncIterable<EncodedBlock> {
  const names = await source.columns();
  const layout: Layout = { features: featureFields(encoding), targets: [], ...offsetFields(encoding, options, names) };
  if (options.targets) {
    layout.targets = targetFields(encoding);
    layout.weights = columnIfPresent(encoding.weightsColumn, names);
  }
  const reader = new RecordReader(layout, names);
  for await (const block of source.blocks(reader.request)) {
    const records = reader.read(block);
    yield {
      x: encodeFeatures(encoding, records, options.allowUnseen),
      y: options.targets ? encodeTargets(encoding, records) : undefined,
      offset: records.offset,
      weights: records.weights,
    };
  }
  reader.checkLengths();
}

/**
 * Held-out rows, without those that have no target or a weight of 0. Arrays in `roles` belong to these rows, and
 * columns that the model was fitted with are read by themselves.
 */
export function encodeRows(encoding: Encoding, input: MatrixInput | TableInput, y: unknown, roles: Roles): Rows {
  if (y === undefined && !isTable(input)) throw badData('validation needs y beside x.');
  const targets = y === undefined ? targetFields(encoding) : givenTargets(y, 'validation.y');
  if (targets.length !== encoding.targets.length) {
    throw badData(`validation.y has ${counted(targets.length, 'column')}, but needs ${encoding.targets.length}.`);
  }
  const layoutOf = (names: readonly string[]) => ({
    targets,
    weights:
      typeof roles.weights === 'object'
        ? amountField('weights', roles.weights)
        : columnIfPresent(roles.weights ?? encoding.weightsColumn, names),
    ...offsetFields(encoding, roles, names),
    usableOnly: true,
  });
  const { x, records } = readInput(encoding, input, 'validation.x', layoutOf, true);
  if (x.rows === 0) throw badData('validation has no row with a target. Give it some, or leave it out.');
  return { x, y: encodeTargets(encoding, records), weights: records.weights, offset: records.offset };
}

function readInput(
  encoding: Encoding,
  input: MatrixInput | TableInput,
  name: string,
  layoutOf: (names: readonly string[]) => Omit<Layout, 'features'>,
  allowUnseen?: boolean,
): { x: Matrix; records: Records } {
  if (!isTable(input)) {
    const x = encodeMatrix(encoding, input, name);
    const records = readBesideMatrix(layoutOf([]), x.rows);
    return { x: records.selection ? pickRows(x, records.selection.kept) : x, records };
  }
  const table = openTable(input);
  const reader = new RecordReader({ features: featureFields(encoding), ...layoutOf(table.names) }, table.names);
  const records = reader.readAll(table.read(reader.request));
  return { x: encodeFeatures(encoding, records, allowUnseen), records };
}

function encodeMatrix(encoding: Encoding, input: MatrixInput, name: string): Matrix {
  const { features, rules, columns } = encoding;
  if (!rules) return toMatrix(input, name, features.length);
  if (Array.isArray(input) && input.length === 0) return zeros(0, columns.length);
  if (rules.some(isCategory)) {
    throw badData(`This model has categories, so ${name} must be a table with the columns ${showList(features)}.`);
  }
  const values = toMatrix(input, name, features.length);
  if (columns.length === features.length) return values;
  // A matrix has no empty cells, so the columns that mark them stay 0.
  const x = zeros(values.rows, columns.length);
  columns.forEach(({ feature, kind }, j) => {
    if (kind !== 'value') return;
    for (let i = 0; i < x.rows; i++) x.data[i * x.columns + j] = values.data[i * values.columns + feature];
  });
  return x;
}

export function featureFields({ features, rules }: Encoding): Field[] {
  return features.map((name, j) => ({ name, type: rules?.[j].type ?? 'number' }));
}

function targetFields({ targets, labels }: Encoding): Field[] {
  const type = labels && { string: 'text', boolean: 'boolean', number: 'number' }[typeof labels[0] as 'string'];
  return targets.map((name) => ({ name, type: type as Field['type'] }));
}

function columnIfPresent(name: string | undefined, names: readonly string[]): Field | undefined {
  return name !== undefined && matchColumn(name, names) !== undefined ? { name } : undefined;
}

function offsetFields(encoding: Encoding, options: EncodeOptions, names: readonly string[]) {
  const { needsOffset, needsExposure } = encoding;
  const fields = { offset: amountField('offset', options.offset), exposure: amountField('exposure', options.exposure) };
  // An exposure is an offset in other words, so either serves a model that was fitted with just one.
  if (needsOffset !== needsExposure && (fields.offset || fields.exposure)) return fields;
  for (const role of ['offset', 'exposure'] as const) {
    if (fields[role] || !(role === 'offset' ? needsOffset : needsExposure)) continue;
    const column = encoding[`${role}Column`];
    fields[role] = columnIfPresent(column, names);
    if (fields[role]) continue;
    const where = column === undefined ? '' : `include the column "${column}", or `;
    throw badData(
      `This model was fitted with an ${role}, so it needs one for each row: ${where}pass ${role} as an array or a single number.`,
    );
  }
  return fields;
}
