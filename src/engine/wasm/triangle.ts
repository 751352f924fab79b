import { SOLVE_ROWS } from '../layout.ts';
import {
  at,
  type Code,
  call,
  type Int,
  ints,
  invoke,
  load,
  loadPair,
  loadTwice,
  minus,
  multiply,
  op,
  parallel,
  range,
  routine,
  scalar,
  share,
  subtract,
  twice,
  ZERO_PAIR,
} from './code.ts';
import { axpy, dot } from './vector.ts';

const STEP_BYTES = SOLVE_ROWS * 8;

/** Forward substitution on sixteen right-hand sides at once. Negative steps turn it into back substitution. */
const substitute = parallel(
  'substitute',
  ints('triangle', 'rowStep', 'columnStep', 'order', 'sides', 'sideStride', 'sideStep', 'count'),
  (f, a) => {
    const { first, end } = share(f, a.task, SOLVE_ROWS, a.count);
    const eachUnknown = (visit: (inSides: string | number, inScratch: string | number) => void) =>
      f.for(first, end, 1, (i) => {
        const side = f.let('i32', at(a.sides, i, a.sideStride));
        const column = f.let('i32', at(a.scratch, minus(i, first)));
        f.for(0, a.order, 1, (j) => visit(at(side, j, a.sideStep), at(column, j, STEP_BYTES)));
      });
    f.when(op('i32.ne', minus(end, first), SOLVE_ROWS), () =>
      f.for(0, op('i32.mul', a.order, STEP_BYTES), 16, (byte) => f.storePair(at(a.scratch, byte, 1), ZERO_PAIR)),
    );
    eachUnknown((inSides, inScratch) => f.store(inScratch, load(inSides)));
    f.for(0, a.order, 1, (j) => {
      const sums = range(SOLVE_ROWS / 2).map(() => f.let('v128', ZERO_PAIR));
      const entry = f.let('i32', at(a.triangle, j, a.rowStep));
      const known = f.let('i32', a.scratch);
      f.for(0, j, 1, () => {
        const factor = f.let('v128', loadTwice(entry));
        for (const [i, sum] of sums.entries()) f.set(sum, f.multiplyAdd(factor, loadPair(known, 16 * i), sum));
        f.advance(entry, a.columnStep);
        f.advance(known, STEP_BYTES);
      });
      const inverse = f.let('v128', twice(op('f64.div', scalar(1), load(entry))));
      for (const [i, sum] of sums.entries()) {
        f.storePair(known, multiply(subtract(loadPair(known, 16 * i), sum), inverse), 16 * i);
      }
    });
    eachUnknown((inSides, inScratch) => f.store(inSides, load(inScratch)));
  },
);

/** Replaces one dense vector by L⁻¹r or by L⁻ᵀr. */
const substituteOne = routine('substituteOne', ints('lower', 'stride', 'order', 'side', 'transpose'), (f, a) => {
  const solve = (j: Int, rest: Code) =>
    f.store(at(a.side, j), op('f64.div', rest, load(at(at(a.lower, j), j, a.stride))));
  f.for(0, a.order, 1, (step) => {
    const j = f.let('i32', op('select', minus(minus(a.order, 1), step), step, a.transpose));
    const [row, entry] = [at(a.lower, j, a.stride), load(at(a.side, j))];
    const backward = () => {
      solve(j, entry);
      invoke(f, axpy, op('f64.neg', entry), row, a.side, j);
    };
    f.when(a.transpose, backward, () => solve(j, op('f64.sub', entry, call(dot, row, a.side, j))));
  });
});

/** Gives 1 for success and 0 at a pivot that is not positive. */
const cholesky = routine('cholesky', ints('matrix', 'stride', 'order'), (f, { matrix, stride, order }) => {
  f.for(0, order, 1, (j) => {
    const pivotRow = f.let('i32', at(matrix, j, stride));
    const reduced = (row: string) => op('f64.sub', load(at(row, j)), call(dot, row, pivotRow, j));
    const pivot = f.let('f64', op('f64.sqrt', reduced(pivotRow)));
    f.when(op('i32.eqz', op('f64.gt', pivot, scalar(0))), () => f.do('return', scalar(0)));
    f.store(at(pivotRow, j), pivot);
    f.for(op('i32.add', j, 1), order, 1, (i) => {
      const row = f.let('i32', at(matrix, i, stride));
      f.store(at(row, j), op('f64.div', reduced(row), pivot));
    });
  });
  return scalar(1);
});

export const TRIANGLE_ROUTINES = [substitute, substituteOne, cholesky];
