import { VECTOR_COLUMNS, VECTOR_ROWS } from '../layout.ts';
import {
  add,
  at,
  type Body,
  type Code,
  call,
  type Int,
  ints,
  invoke,
  lane,
  load,
  loadPair,
  loadTwice,
  minus,
  multiply,
  op,
  parallel,
  plus,
  range,
  roundedDown,
  routine,
  scalar,
  share,
  times,
  twice,
  ZERO_PAIR,
} from './code.ts';

/** Reads and writes two neighboring numbers, or the odd one at the end of a row. */
interface Access {
  read(base: Int): Code;
  write(base: Int, value: Code): void;
}

/** Runs `step` over `count` consecutive numbers. */
export function eachEntry(f: Body, count: Int, step: (access: Access) => void): void {
  const even = f.let('i32', times(roundedDown(count, 2), 8));
  f.for(0, even, 16, (byte) =>
    step({
      read: (base) => loadPair(op('i32.add', base, byte)),
      write: (base, value) => f.storePair(op('i32.add', base, byte), value),
    }),
  );
  f.when(op('i32.and', count, 1), () =>
    step({
      read: (base) => loadTwice(op('i32.add', base, even)),
      write: (base, value) => f.store(op('i32.add', base, even), lane(value, 0)),
    }),
  );
}

export const dot = routine('dot', ints('a', 'b', 'count'), (f, { a, b, count }) => {
  const sums = range(4).map(() => f.let('v128', ZERO_PAIR));
  f.for(0, roundedDown(count, 8), 8, () => {
    for (const [i, sum] of sums.entries()) f.set(sum, f.multiplyAdd(loadPair(a, 16 * i), loadPair(b, 16 * i), sum));
    f.advance(a, 64);
    f.advance(b, 64);
  });
  const pair = f.let('v128', sums.reduce(add));
  const total = f.let('f64', op('f64.add', lane(pair, 0), lane(pair, 1)));
  f.for(0, op('i32.and', count, 7), 1, (i) =>
    f.set(total, op('f64.add', total, op('f64.mul', load(at(a, i)), load(at(b, i))))),
  );
  return total;
});

/** y += factor · x */
export const axpy = routine('axpy', { factor: 'f64', ...ints('x', 'y', 'count') }, (f, { factor, x, y, count }) => {
  const factors = f.let('v128', twice(factor));
  eachEntry(f, count, ({ read, write }) => write(y, f.multiplyAdd(factors, read(x), read(y))));
});

const scale = routine('scale', { factor: 'f64', ...ints('x', 'count') }, (f, { factor, x, count }) => {
  const factors = f.let('v128', twice(factor));
  eachEntry(f, count, ({ read, write }) => write(x, multiply(factors, read(x))));
});

export const addScaled = (f: Body, address: Int, scale: Code, value: Code) =>
  f.store(address, op('f64.add', load(address), op('f64.mul', scale, value)));

const MATRIX_VECTOR = ints('matrix', 'stride', 'rows', 'columns', 'vector', 'vectorStride');

/** out[i] += scale · (row i of the matrix) · (row i of `vector`), which is one vector when its stride is 0. */
const dotRows = parallel('dotRows', { ...MATRIX_VECTOR, ...ints('out', 'outStride'), scale: 'f64' }, (f, a) => {
  const { first, end } = share(f, a.task, VECTOR_ROWS, a.rows);
  f.for(first, end, 1, (i) => {
    const product = call(dot, at(a.matrix, i, a.stride), at(a.vector, i, a.vectorStride), a.columns);
    addScaled(f, at(a.out, i, a.outStride), a.scale, product);
  });
});

/** A task's row of `sums` = Σ vector[i] · (row i of the matrix), over the task's rows. */
const weighRows = parallel('weighRows', { ...MATRIX_VECTOR, ...ints('sums') }, (f, a) => {
  const { first, end } = share(f, a.task, VECTOR_ROWS, a.rows);
  const sums = f.let('i32', at(a.sums, times(a.task, a.columns)));
  const [factorAt, rowAt] = [(i: Int) => at(a.vector, i, a.vectorStride), (i: Int) => at(a.matrix, i, a.stride)];
  eachEntry(f, a.columns, ({ write }) => write(sums, ZERO_PAIR));
  const whole = f.let('i32', roundedDown(end, 4));
  f.for(first, whole, 4, (i) => {
    const terms = range(4).map((k) => ({
      factor: f.let('v128', loadTwice(factorAt(plus(i, k)))),
      row: f.let('i32', rowAt(plus(i, k))),
    }));
    eachEntry(f, a.columns, ({ read, write }) =>
      write(
        sums,
        terms.reduce((sum, { factor, row }) => f.multiplyAdd(factor, read(row), sum), read(sums)),
      ),
    );
  });
  f.for(whole, end, 1, (i) => invoke(f, axpy, load(factorAt(i)), rowAt(i), sums, a.columns));
});

/** out += scale · the sum of the dense rows, which are spoiled. */
const addRows = parallel(
  'addRows',
  { ...ints('sums', 'rows', 'columns', 'out', 'outStride'), scale: 'f64' },
  (f, a) => {
    const { first, end } = share(f, a.task, VECTOR_COLUMNS, a.columns);
    const total = f.let('i32', at(a.sums, first));
    f.for(1, a.rows, 1, (i) => invoke(f, axpy, scalar(1), at(total, times(i, a.columns)), total, minus(end, first)));
    f.for(first, end, 1, (j) => addScaled(f, at(a.out, j, a.outStride), a.scale, load(at(a.sums, j))));
  },
);

export const VECTOR_ROUTINES = [dot, axpy, scale, dotRows, weighRows, addRows];
