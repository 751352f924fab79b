import { PANEL, SOLVE_ROWS } from '../layout.ts';
import {
  at,
  type Code,
  call,
  type Int,
  ints,
  invoke,
  least,
  less,
  load,
  loadPair,
  loadTwice,
  minus,
  multiply,
  op,
  parallel,
  plus,
  range,
  routine,
  scalar,
  share,
  subtract,
} from './code.ts';
import { leadingZeros, PANEL_BYTES, tileStep, tileSums } from './product.ts';
import { axpy, dot } from './vector.ts';

const STEP_BYTES = SOLVE_ROWS * 8;

/**
 * Solves for `height` unknowns of sixteen right-hand sides, given the `known` before them. `entry` is where the first
 * one's row of the triangle starts.
 */
const solveBand = (height: number) =>
  routine(`solveBand${height}`, ints('entry', 'rowStep', 'columnStep', 'known', 'sides'), (f, a) => {
    const rows = range(height).map((row) => f.let('i32', at(a.entry, row, a.rowStep)));
    const corner = rows.map((row) => f.let('i32', at(row, a.known, a.columnStep)));
    const entry = (row: number, column: number) => loadTwice(at(corner[row], column, a.columnStep));
    f.for(0, STEP_BYTES, PANEL_BYTES, (byte) => {
      const sums = tileSums(f, height);
      const [side, column] = [f.let('i32', plus(a.sides, byte)), f.let('i32', 0)];
      const end = f.let('i32', at(side, a.known, STEP_BYTES));
      f.while(op('i32.ne', side, end), () => {
        tileStep(
          f,
          sums,
          (row) => loadTwice(plus(rows[row], column)),
          (offset) => loadPair(side, offset),
          (x, y, sum) => f.multiplyAdd(x, y, sum),
        );
        f.advance(column, a.columnStep);
        f.advance(side, STEP_BYTES);
      });
      for (const [row, rowSums] of sums.entries()) {
        const inverse = f.let('v128', op('f64x2.div', f.constant(1), entry(row, row)));
        for (const [half, sum] of rowSums.entries()) {
          const offset = row * STEP_BYTES + 16 * half;
          const whole = range(row).reduce((total, k) => f.multiplyAdd(entry(row, k), sums[k][half], total), sum);
          f.set(sum, multiply(subtract(loadPair(side, offset), whole), inverse));
          f.storePair(side, sum, offset);
        }
      }
    });
  });
const BANDS = [PANEL, 1].map(solveBand);

/** Forward substitution on sixteen right-hand sides at once. Negative steps turn it into back substitution. */
const substitute = parallel(
  'substitute',
  ints('triangle', 'rowStep', 'columnStep', 'order', 'sides', 'sideStride', 'sideStep', 'count'),
  (f, a) => {
    const { first, end } = share(f, a.task, SOLVE_ROWS, a.count);
    // The last side fills out the last task.
    const eachPair = (move: (inSides: Int[], inScratch: Code) => void) =>
      f.for(0, SOLVE_ROWS, 2, (i) => {
        const sides = range(2).map((k) =>
          f.let('i32', at(a.sides, least(plus(first, i, k), minus(end, 1)), a.sideStride)),
        );
        const column = f.let('i32', 0);
        f.for(at(a.scratch, i), at(a.scratch, a.order, STEP_BYTES), STEP_BYTES, (inScratch) => {
          move(
            sides.map((side) => plus(side, column)),
            inScratch,
          );
          f.advance(column, a.sideStep);
        });
      });
    eachPair(([low, high], inScratch) => f.storePair(inScratch, op('v128.load64_lane 1', high, loadTwice(low))));
    const zeros = leadingZeros(f, a.scratch, a.order, STEP_BYTES);
    const [sides, origin] = [at(a.scratch, zeros, STEP_BYTES), at(a.triangle, zeros, a.columnStep)];
    const j = f.let('i32', zeros);
    for (const [k, height] of [PANEL, 1].entries()) {
      f.while(less(plus(j, height - 1), a.order), () => {
        invoke(f, BANDS[k], at(origin, j, a.rowStep), a.rowStep, a.columnStep, minus(j, zeros), sides);
        f.advance(j, height);
      });
    }
    eachPair((inSides, inScratch) => {
      for (const [k, side] of inSides.entries()) f.store(side, load(inScratch, 8 * k));
    });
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

export const TRIANGLE_ROUTINES = [...BANDS, substitute, substituteOne, cholesky];
