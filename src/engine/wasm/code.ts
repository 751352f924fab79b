/** A small language that prints WebAssembly text. It runs at build time only. */

/** A folded Wasm expression. */
export type Code = string;
/** An i32: an expression or a literal. Addresses and strides are in bytes. */
export type Int = Code | number;
export type ValueType = 'i32' | 'f64' | 'v128';
export type Lanes = 'f64x2' | 'f32x4';

export const op = (name: string, ...operands: Int[]): Code =>
  `(${name} ${operands.map((operand) => (typeof operand === 'number' ? `(i32.const ${operand})` : operand)).join(' ')})`;

export const plus = (first: Int, ...others: Int[]): Int => others.reduce((a, b) => op('i32.add', a, b), first);
export const minus = (a: Int, b: Int) => op('i32.sub', a, b);
export const times = (a: Int, b: Int) => op('i32.mul', a, b);
export const less = (a: Int, b: Int) => op('i32.lt_s', a, b);
export const equal = (a: Int, b: Int) => op('i32.eq', a, b);
export const least = (a: Int, b: Int) => op('select', a, b, less(a, b));
export const roundedDown = (a: Int, powerOfTwo: number) => op('i32.and', a, -powerOfTwo);
/** The address of item `index` when items lie `stride` bytes apart. */
export const at = (base: Int, index: Int, stride: Int = 8) => plus(base, times(index, stride));

export const scalar = (value: number): Code => `(f64.const ${value})`;
export const load = (address: Int, offset = 0) => op(`f64.load offset=${offset}`, address);
export const loadPair = (address: Int, offset = 0) => op(`v128.load offset=${offset}`, address);
export const loadTwice = (address: Int, offset = 0) => op(`v128.load64_splat offset=${offset}`, address);
export const twice = (value: Code) => op('f64x2.splat', value);
export const lane = (pair: Code, index: number) => op(`f64x2.extract_lane ${index}`, pair);
export const add = (a: Code, b: Code) => op('f64x2.add', a, b);
export const subtract = (a: Code, b: Code) => op('f64x2.sub', a, b);
export const multiply = (a: Code, b: Code) => op('f64x2.mul', a, b);
export const ZERO_PAIR: Code = '(v128.const i64x2 0 0)';

export const range = (count: number) => Array.from({ length: count }, (_, index) => index);

/** The given lanes, of `size` bytes each, out of a's and then b's. */
export const shuffle = (lanes: number[], size: number, a: Code, b: Code) =>
  op(`i8x16.shuffle ${lanes.flatMap((lane) => range(size).map((byte) => size * lane + byte)).join(' ')}`, a, b);

/** The statements of one function. */
export class Body {
  readonly locals: ValueType[] = [];
  readonly prologue: Code[] = [];
  readonly statements: Code[] = [];
  readonly #constants = new Map<string, Code>();
  readonly #fused: boolean;

  constructor(fused: boolean) {
    this.#fused = fused;
  }

  /** a · b + c in each lane, in one instruction where the runtime has it. */
  multiplyAdd(a: Code, b: Code, c: Code, lanes: Lanes = 'f64x2'): Code {
    if (!this.#fused) return op(`${lanes}.add`, op(`${lanes}.mul`, a, b), c);
    // Three bytes stand in for the product, so that one build ships as its slight difference from the other.
    return op(`${lanes}.relaxed_madd`, a, b, '(nop) (nop) (nop)', c);
  }

  do(name: string, ...operands: Int[]): void {
    this.statements.push(op(name, ...operands));
  }

  let(type: ValueType, value: Int): Code {
    const variable = this.#declare(type);
    this.set(variable, value);
    return variable;
  }

  set(variable: Code, value: Int): void {
    this.statements.push(assignment(variable, value));
  }

  advance(pointer: Code, bytes: Int): void {
    this.set(pointer, plus(pointer, bytes));
  }

  /** A vector of equal numbers, or a pair of equal bit patterns, made once when the function starts. */
  constant(value: number | bigint, lanes: Lanes = 'f64x2'): Code {
    const text = `${typeof value === 'bigint' ? 'i64x2' : lanes}${` ${value}`.repeat(lanes === 'f64x2' ? 2 : 4)}`;
    let variable = this.#constants.get(text);
    if (!variable) {
      variable = this.#declare('v128');
      this.#constants.set(text, variable);
      this.prologue.push(assignment(variable, `(v128.const ${text})`));
    }
    return variable;
  }

  store(address: Int, value: Code, offset = 0): void {
    this.do(`f64.store offset=${offset}`, address, value);
  }

  storePair(address: Int, value: Code, offset = 0): void {
    this.do(`v128.store offset=${offset}`, address, value);
  }

  when(condition: Int, then: () => void, otherwise?: () => void): void {
    this.statements.push(`(if ${op('i32.ne', condition, 0)} (then`);
    then();
    this.statements.push(') (else');
    otherwise?.();
    this.statements.push('))');
  }

  while(condition: Int, step: () => void): void {
    this.when(condition, () => {
      this.statements.push('(loop');
      step();
      this.do('br_if 0', condition);
      this.statements.push(')');
    });
  }

  for(start: Int, end: Int, stride: Int, step: (index: Code) => void): void {
    const index = this.let('i32', start);
    this.while(less(index, this.let('i32', end)), () => {
      step(index);
      this.advance(index, stride);
    });
  }

  #declare(type: ValueType): Code {
    return `(local.get $v${this.locals.push(type) - 1})`;
  }
}

const assignment = (variable: Code, value: Int) => op(variable.slice(1, -1).replace('local.get', 'local.set'), value);

export interface Routine {
  name: string;
  parameters: Record<string, ValueType>;
  /** Threads share it out. Its first parameters are then the task's index and the thread's scratch address. */
  parallel?: boolean;
  print(fused: boolean): string;
}

export const ints = <Name extends string>(...names: Name[]) =>
  Object.fromEntries(names.map((name) => [name, 'i32'])) as Record<Name, ValueType>;

export const call = ({ name }: Routine, ...operands: Int[]) => op(`call $${name}`, ...operands);
export const invoke = (f: Body, { name }: Routine, ...operands: Int[]) => f.do(`call $${name}`, ...operands);

/** An exported function. If `define` returns an expression, that is its float64 result. */
export function routine<Name extends string>(
  name: string,
  parameters: Record<Name, ValueType>,
  define: (f: Body, args: Record<Name, Code>) => unknown,
): Routine {
  const entries: [string, ValueType][] = Object.entries(parameters);
  return {
    name,
    parameters,
    print(fused) {
      const f = new Body(fused);
      const args = Object.fromEntries(entries.map(([key]) => [key, `(local.get $${key})`]));
      const result = define(f, args as Record<Name, Code>);
      return [
        `(func $${name} (export "${name}")`,
        ...entries.map(([key, type]) => `(param $${key} ${type})`),
        result ? '(result f64)' : '',
        ...f.locals.map((type, index) => `(local $v${index} ${type})`),
        ...f.prologue,
        ...f.statements,
        `${result ?? ''})`,
      ].join('\n');
    },
  };
}

/** An operation that is split into tasks. No two tasks may write to the same place. */
export function parallel<Name extends string>(
  name: string,
  parameters: Record<Name, ValueType>,
  define: (f: Body, args: Record<Name | 'task' | 'scratch', Code>) => void,
): Routine {
  return { ...routine(name, { ...ints('task', 'scratch'), ...parameters }, define), parallel: true };
}

/** The items, out of `total`, that belong to a task when each takes `size` of them. */
export function share(f: Body, task: Int, size: number, total: Int): { first: Code; end: Code } {
  const first = f.let('i32', times(task, size));
  return { first, end: f.let('i32', least(plus(first, size), total)) };
}
