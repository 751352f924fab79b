import { PbfWriter } from 'pbf';

/** The parts of onnx.proto that an exported model uses. The numbers in this file are its field numbers and enums. */

const ELEMENT = { int64: 7, string: 8, double: 11 };
const ATTRIBUTE = { int: 2, ints: 7, strings: 8 };
/** ONNX 1.8, of 2020, which every runtime in use reads. */
const IR_VERSION = 7;
const OPERATOR_SETS = { '': 13, 'ai.onnx.ml': 2 };

export interface Constant {
  name: string;
  element: 'double' | 'int64';
  shape: number[];
  values: ArrayLike<number>;
}

/** An input or output. A dimension with a name can have any size. */
export interface Port {
  name: string;
  element: 'double' | 'string';
  shape: (number | string)[];
}

/** Whole numbers, or text. */
export type Attributes = Record<string, number | number[] | string[]>;

export interface Operation {
  type: string;
  domain: keyof typeof OPERATOR_SETS;
  inputs: string[];
  output: string;
  attributes: Attributes;
}

export interface Program {
  inputs: Port[];
  output: Port;
  constants: Constant[];
  operations: Operation[];
  metadata: Record<string, string>;
}

function writeConstant({ name, element, shape, values }: Constant, out: PbfWriter): void {
  for (const size of shape) out.writeVarintField(1, size);
  out.writeVarintField(2, ELEMENT[element]);
  if (element === 'int64') out.writePackedVarint(7, Array.from(values));
  else out.writePackedDouble(10, Array.from(values));
  out.writeStringField(8, name);
}

function writeDimension(size: number | string, out: PbfWriter): void {
  if (typeof size === 'number') out.writeVarintField(1, size);
  else out.writeStringField(2, size);
}

function writeShape(shape: Port['shape'], out: PbfWriter): void {
  for (const size of shape) out.writeMessage(1, writeDimension, size);
}

function writeTensorType({ element, shape }: Port, out: PbfWriter): void {
  out.writeVarintField(1, ELEMENT[element]);
  out.writeMessage(2, writeShape, shape);
}

function writePort(port: Port, out: PbfWriter): void {
  out.writeStringField(1, port.name);
  out.writeMessage(2, () => out.writeMessage(1, writeTensorType, port), port);
}

function writeAttribute([name, value]: [string, Attributes[string]], out: PbfWriter): void {
  out.writeStringField(1, name);
  if (typeof value === 'number') out.writeVarintField(3, value);
  else
    for (const item of value) typeof item === 'number' ? out.writeVarintField(8, item) : out.writeStringField(9, item);
  const kind = typeof value === 'number' ? 'int' : typeof value[0] === 'number' ? 'ints' : 'strings';
  out.writeVarintField(20, ATTRIBUTE[kind]);
}

function writeOperation({ type, domain, inputs, output, attributes }: Operation, out: PbfWriter): void {
  for (const input of inputs) out.writeStringField(1, input);
  out.writeStringField(2, output);
  out.writeStringField(4, type);
  for (const attribute of Object.entries(attributes)) out.writeMessage(5, writeAttribute, attribute);
  out.writeStringField(7, domain);
}

function writeGraph({ operations, constants, inputs, output }: Program, out: PbfWriter): void {
  for (const operation of operations) out.writeMessage(1, writeOperation, operation);
  out.writeStringField(2, 'rbfit');
  for (const constant of constants) out.writeMessage(5, writeConstant, constant);
  for (const input of inputs) out.writeMessage(11, writePort, input);
  out.writeMessage(12, writePort, output);
}

function writeOperatorSet(domain: Operation['domain'], out: PbfWriter): void {
  out.writeStringField(1, domain);
  out.writeVarintField(2, OPERATOR_SETS[domain]);
}

function writeEntry([key, value]: [string, string], out: PbfWriter): void {
  out.writeStringField(1, key);
  out.writeStringField(2, value);
}

export function encodeProgram(program: Program): Uint8Array {
  const out = new PbfWriter();
  out.writeVarintField(1, IR_VERSION);
  out.writeStringField(2, 'rbfit');
  out.writeMessage(7, writeGraph, program);
  for (const domain of new Set(program.operations.map(({ domain }) => domain)))
    out.writeMessage(8, writeOperatorSet, domain);
  for (const entry of Object.entries(program.metadata)) out.writeMessage(14, writeEntry, entry);
  return out.finish().slice();
}
