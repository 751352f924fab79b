/** The stages of a `CovarianceBatch`. Each covers several matrices, so that a thread mostly keeps to its own. */
import { COVARIANCE_ROWS, PANEL } from '../layout.ts';
import {
  add,
  at,
  type Body,
  type Code,
  equal,
  type Int,
  ints,
  invoke,
  lane,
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
  shuffle,
  subtract,
  times,
  twice,
  ZERO_PAIR,
} from './code.ts';
import {
  addProduct,
  clearTile,
  deductKnown,
  entryOffset,
  factorTile,
  setProduct,
  solveTile,
  stepOf,
} from './panels.ts';
import { PANEL_BYTES, TILE_BYTES, tileStep, tileSums } from './product.ts';
import { addScaled } from './vector.ts';

/** A slot is a row of any of the matrices. `amount` is what a group shares, or else the factor of the duals' product. */
const BATCH = {
  ...ints('firstMatrix', 'order', 'slots', 'dimensions', 'outputs', 'formula'),
  ...ints('points', 'axes', 'targets', 'groups', 'nuggets', 'factors', 'squares', 'duals', 'pulls', 'diagonal', 'sums'),
  amount: 'f64',
} as const;
type Batch = Record<keyof typeof BATCH | 'task' | 'scratch', Code>;

/** The addresses that belong to one matrix. Two squares of panels hold all that is worked out. */
function matrixAt(f: Body, a: Batch, index: Int) {
  const origin = f.let('i32', times(plus(a.firstMatrix, index), a.order));
  const rowIn = (list: Code, length: Int, row: Int) => at(list, times(plus(origin, row), length));
  const inSquare = (square: Code) => (row: Int) => rowIn(square, plus(a.order, PANEL), row);
  return {
    rowIn,
    /** The panel of a list that has a step for every slot. */
    along: (list: Code, row: Int) => stepOf(at(list, times(row, a.slots)), origin),
    lower: inSquare(a.factors),
    /** L⁻ᵀ lies above L, a tile further on. */
    upper: (row: Int) => plus(inSquare(a.factors)(row), TILE_BYTES),
    squares: inSquare(a.squares),
  };
}

/** A stage in which each task takes a band of one matrix's rows. */
const inBands = (
  name: string,
  define: (f: Body, a: Batch, matrix: ReturnType<typeof matrixAt>, band: { first: Code; end: Code }) => void,
) =>
  parallel(name, BATCH, (f, a) => {
    const bands = f.let('i32', op('i32.div_u', plus(a.order, COVARIANCE_ROWS - 1), COVARIANCE_ROWS));
    const band = share(f, op('i32.rem_u', a.task, bands), COVARIANCE_ROWS, a.order);
    define(f, a, matrixAt(f, a, op('i32.div_u', a.task, bands)), band);
  });

/** A band's tiles on and below the diagonal, in the order that lets its panels share each earlier one in the cache. */
const eachLowerTile = (f: Body, first: Code, end: Code, visit: (i: Code, j: Code) => void) =>
  f.for(0, end, PANEL, (j) => f.for(op('select', j, first, less(first, j)), end, PANEL, (i) => visit(i, j)));

const inWholePanels = (count: Int) => op('i32.and', plus(count, PANEL - 1), -PANEL);

const applyFormula = (f: Body, a: Batch, squares: Int, out: Int, row: Code) =>
  f.do('call_indirect (type $formula)', squares, out, times(plus(row, PANEL), PANEL), scalar(1), a.formula);

/** Visits each pair of a tile's entries, with a mask of those whose row and step are in the same group. */
function eachRelation(f: Body, rowGroups: Int, stepGroups: Int, visit: (offset: number, related: Code) => void) {
  const [rows, steps] = [rowGroups, stepGroups].map((groups) => f.let('i32', groups));
  for (const step of range(PANEL)) {
    for (const row of [0, 2]) {
      visit(entryOffset(row, step), op('f64x2.eq', loadPair(rows, 8 * row), loadTwice(steps, 8 * step)));
    }
  }
}

const squaresTile = routine('squaresTile', ints('a', 'b', 'steps', 'tile'), (f, { a, b, steps, tile }) => {
  const sums = tileSums(f, PANEL);
  const fold = (x: Code, y: Code, sum: Code) => {
    const gap = f.let('v128', subtract(x, y));
    return f.multiplyAdd(gap, gap, sum);
  };
  f.for(a, stepOf(a, steps), PANEL_BYTES, (step) => {
    tileStep(
      f,
      sums,
      (row) => loadTwice(step, 8 * row),
      (offset) => loadPair(b, offset),
      fold,
    );
    f.advance(b, PANEL_BYTES);
  });
  for (const [pair, sum] of sums.flat().entries()) f.storePair(tile, sum, 16 * pair);
});

/** Fills the lower triangles of z² and of A. */
const fillCovariances = inBands('fillCovariances', (f, a, { rowIn, lower, squares }, { first, end }) => {
  const pointsAt = (row: Code) => rowIn(a.points, a.dimensions, row);
  eachLowerTile(f, first, end, (i, j) =>
    invoke(f, squaresTile, pointsAt(j), pointsAt(i), a.dimensions, stepOf(squares(i), j)),
  );
  const shared = f.let('v128', twice(a.amount));
  f.for(first, end, PANEL, (i) => {
    applyFormula(f, a, squares(i), lower(i), i);
    f.for(0, plus(i, PANEL), PANEL, (j) => {
      const tile = f.let('i32', stepOf(lower(i), j));
      eachRelation(f, rowIn(a.groups, 1, i), rowIn(a.groups, 1, j), (offset, related) =>
        f.storePair(tile, add(loadPair(tile, offset), op('v128.and', shared, related)), offset),
      );
    });
    f.for(0, PANEL, 1, (row) => {
      const entry = f.let('i32', at(stepOf(lower(i), plus(i, row)), row));
      addScaled(f, entry, scalar(1), load(rowIn(a.nuggets, 1, plus(i, row))));
    });
  });
});

const copyDiagonal = (f: Body, tile: Int, out: Int) =>
  f.for(0, PANEL, 1, (row) => f.store(at(out, row), load(at(stepOf(tile, row), row))));

/** Turns one A into L and its targets into L⁻¹y, and gives the inverses of L's diagonal. */
const factorCovariances = parallel('factorCovariances', BATCH, (f, a) => {
  const { rowIn, along, lower } = matrixAt(f, a, a.task);
  f.for(0, a.order, COVARIANCE_ROWS, (first) =>
    eachLowerTile(f, first, f.let('i32', least(plus(first, COVARIANCE_ROWS), a.order)), (i, j) => {
      const pivot = () => {
        deductKnown(f, lower(j), lower(j), 0, j);
        invoke(f, factorTile, stepOf(lower(j), j));
        copyDiagonal(f, stepOf(lower(j), j), rowIn(a.diagonal, 1, j));
      };
      f.when(equal(i, j), pivot, () => invoke(f, solveTile, lower(j), lower(i), 0, j));
    }),
  );
  f.for(0, a.order, PANEL, (j) =>
    f.for(0, a.outputs, PANEL, (k) => invoke(f, solveTile, lower(j), along(a.targets, k), 0, j)),
  );
});

/** Makes L⁻ᵀ, and from it the duals A⁻¹y. */
const invertFactors = inBands('invertFactors', (f, a, { rowIn, along, lower, upper }, { first, end }) => {
  f.for(first, a.order, PANEL, (j) =>
    f.for(first, least(end, plus(j, PANEL)), PANEL, (i) => {
      const tile = f.let('i32', stepOf(upper(i), j));
      clearTile(f, tile);
      f.when(equal(i, j), () => f.for(0, PANEL, 1, (row) => f.store(at(stepOf(tile, row), row), scalar(1))));
      invoke(f, solveTile, lower(j), upper(i), i, j);
    }),
  );
  f.for(first, end, PANEL, (i) =>
    f.for(0, a.outputs, PANEL, (k) => {
      const duals = stepOf(rowIn(a.duals, inWholePanels(a.outputs), i), k);
      invoke(f, setProduct, stepOf(along(a.targets, k), i), stepOf(upper(i), i), minus(a.order, i), duals);
    }),
  );
});

function copyTransposed(f: Body, from: Code, to: Code): void {
  for (const [row, step] of [0, 2].flatMap((row) => [0, 2].map((step) => [row, step]))) {
    const [left, right] = range(2).map((k) => f.let('v128', loadPair(from, entryOffset(row, step + k))));
    for (const k of range(2)) f.storePair(to, shuffle([k, k + 2], 8, left, right), entryOffset(step, row + k));
  }
}

/**
 * With W = A⁻¹ + amount · (the duals' product), turns z² into the whole symmetric matrix of W · dφ/d(z²). Also gives
 * the diagonal of A⁻¹, and the band's share of the sum of W within groups.
 */
const weighSlopes = inBands('weighSlopes', (f, a, { rowIn, upper, squares }, { first, end }) => {
  const dualsAt = (row: Code) => rowIn(a.duals, inWholePanels(a.outputs), row);
  const within = f.let('v128', ZERO_PAIR);
  f.for(first, end, PANEL, (i) => applyFormula(f, a, squares(i), squares(i), i));
  eachLowerTile(f, first, end, (i, j) => {
    invoke(f, setProduct, stepOf(upper(j), i), stepOf(upper(i), i), minus(a.order, i), a.scratch);
    f.when(equal(i, j), () => copyDiagonal(f, a.scratch, rowIn(a.diagonal, 1, i)));
    addProduct(f, dualsAt(j), dualsAt(i), a.outputs, a.scratch, a.amount);
    const tile = f.let('i32', stepOf(squares(i), j));
    const inTile = f.let('v128', ZERO_PAIR);
    eachRelation(f, rowIn(a.groups, 1, i), rowIn(a.groups, 1, j), (offset, related) => {
      const weights = f.let('v128', loadPair(a.scratch, offset));
      f.set(inTile, add(inTile, op('v128.and', weights, related)));
      f.storePair(tile, multiply(weights, loadPair(tile, offset)), offset);
    });
    f.set(within, add(within, inTile));
    f.when(less(j, i), () => {
      f.set(within, add(within, inTile));
      copyTransposed(f, tile, f.let('i32', stepOf(squares(j), i)));
    });
  });
  f.store(rowIn(a.sums, 1, first), op('f64.add', lane(within, 0), lane(within, 1)));
});

/** That matrix times each axis, and times a last axis of ones. */
const sumPulls = inBands('sumPulls', (f, a, { rowIn, along, squares }, { first, end }) => {
  const axes = f.let('i32', inWholePanels(plus(a.dimensions, 1)));
  f.for(0, axes, PANEL, (axis) =>
    f.for(first, end, PANEL, (i) =>
      invoke(f, setProduct, along(a.axes, axis), squares(i), a.order, stepOf(rowIn(a.pulls, axes, i), axis)),
    ),
  );
});

export const COVARIANCE_ROUTINES = [
  squaresTile,
  fillCovariances,
  factorCovariances,
  invertFactors,
  weighSlopes,
  sumPulls,
];
