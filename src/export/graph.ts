import type { Arithmetic } from '../formulas/arithmetic.ts';
import type { Matrix } from '../support/matrix.ts';
import { range } from '../support/vector.ts';
import type { Attributes, Constant, Operation, Port, Program } from './protobuf.ts';

/** The name of a tensor in a graph. */
export type Value = string;
type Operand = Value | number;

const OUTPUT = 'prediction';

/** Records ONNX operations. Entrywise ones broadcast, and a number stands for a float64 constant. */
export class Graph implements Arithmetic<Value> {
  readonly #inputs: Port[] = [];
  readonly #constants: Constant[] = [];
  readonly #operations: Operation[] = [];
  readonly #scalars = new Map<number, Value>();
  readonly #names = new Set([OUTPUT]);

  /** `wanted`, with underscores added if it is taken. */
  #name(wanted: string): string {
    if (wanted === '' || this.#names.has(wanted)) return this.#name(`${wanted}_`);
    this.#names.add(wanted);
    return wanted;
  }

  #store(element: Constant['element'], shape: number[], values: ArrayLike<number>): Value {
    const name = this.#name(`constant/${this.#constants.length}`);
    this.#constants.push({ name, element, shape, values });
    return name;
  }

  input(port: Port): Value {
    const name = this.#name(port.name);
    this.#inputs.push({ ...port, name });
    return name;
  }

  apply(type: string, operands: Operand[], attributes: Attributes = {}, domain: Operation['domain'] = ''): Value {
    const inputs = operands.map((operand) => (typeof operand === 'number' ? this.constant(operand) : operand));
    const output = this.#name(`${type}/${this.#operations.length}`);
    this.#operations.push({ type, domain, inputs, output, attributes });
    return output;
  }

  /** The graph with `value` as its output. */
  finish(value: Value, shape: Port['shape'], metadata: Program['metadata']): Program {
    const output: Port = { name: OUTPUT, element: 'double', shape };
    const last: Operation = { type: 'Identity', domain: '', inputs: [value], output: output.name, attributes: {} };
    return {
      inputs: this.#inputs,
      output,
      constants: this.#constants,
      operations: [...this.#operations, last],
      metadata,
    };
  }

  constant(value: number): Value {
    const name = this.#scalars.get(value) ?? this.#store('double', [], [value]);
    this.#scalars.set(value, name);
    return name;
  }

  row = (values: ArrayLike<number>) => this.#store('double', [1, values.length], values);
  matrix = ({ data, rows, columns }: Matrix) => this.#store('double', [rows, columns], data);
  integers = (values: number[]) => this.#store('int64', [values.length], values);

  add = (a: Operand, b: Operand) => this.apply('Add', [a, b]);
  subtract = (a: Operand, b: Operand) => this.apply('Sub', [a, b]);
  multiply = (a: Operand, b: Operand) => this.apply('Mul', [a, b]);
  divide = (a: Operand, b: Operand) => this.apply('Div', [a, b]);
  abs = (a: Value) => this.apply('Abs', [a]);
  sqrt = (a: Value) => this.apply('Sqrt', [a]);
  exp = (a: Value) => this.apply('Exp', [a]);
  decay = (a: Value) => this.exp(this.apply('Neg', [a]));
  log = (a: Value) => this.apply('Log', [a]);
  atLeast = (a: Value, floor: number) => this.apply('Max', [a, floor]);
  atMost = (a: Value, ceiling: number) => this.apply('Min', [a, ceiling]);
  where = (condition: Value, yes: Operand, no: Operand) => this.apply('Where', [condition, yes, no]);

  /** From the constant term up. */
  polynomial(coefficients: readonly number[], x: Value): Value {
    const [highest = 0, ...rest] = coefficients.toReversed();
    return rest.reduce((total, next) => this.add(this.multiply(total, x), next), this.constant(highest));
  }

  product = (a: Value, b: Matrix) => this.apply('MatMul', [a, this.matrix(b)]);
  pick = (matrix: Value, columns: number[]) => this.apply('Gather', [matrix, this.integers(columns)], { axis: 1 });
  /** Each as a matrix of one column. */
  columnsOf = (matrix: Value, count: number) => range(count).map((j) => this.pick(matrix, [j]));
  sideBySide = (matrices: Value[]) => this.apply('Concat', matrices, { axis: 1 });
  asColumn = (vector: Value) => this.apply('Unsqueeze', [vector, this.integers([1])]);
}
