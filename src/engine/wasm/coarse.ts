/**
 * aᵀa in 16-bit integers, which multiply four times as fast as float64. A rounded panel holds a run of rows of eight
 * columns: each column's unit, then its mean times √rows, then for each two rows the columns' deviations in units.
 */
import { COARSE, PANEL, PRODUCT_TILE } from '../layout.ts';
import {
  add,
  at,
  type Body,
  type Code,
  type Int,
  ints,
  invoke,
  least,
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
  shuffle,
  subtract,
  times,
  twice,
  ZERO_PAIR,
} from './code.ts';
import { ROUNDER } from './elementary.ts';
import { eachTile, PANEL_BYTES, tileStep, tileSums } from './product.ts';
import { addScaled } from './vector.ts';

const ROW_BYTES = 8 * COARSE.panel;
const [UNITS, MEANS, DEVIATIONS] = [0, ROW_BYTES, 2 * ROW_BYTES];
const PAIRS = range(COARSE.panel / 2);
/** A column's deviations have this length in units, so that each fits in 16 bits and any sum of products in 32. */
const LENGTH = 32750;
/** More than the share of a sum of squares that rounding can hide from the spread. */
const HIDDEN_SPREAD = 1e-12;

const SHAPE = ints('rounded', 'rows', 'columns', 'runs');

const rowsInRun = (f: Body, rows: Int, run: Int) =>
  f.let('i32', least(minus(rows, times(run, COARSE.depth)), COARSE.depth));

const roundPanel = routine('roundPanel', ints('source', 'stride', 'rows', 'panel'), (f, a) => {
  const end = f.let('i32', at(a.source, a.rows, a.stride));
  const [sums, squares] = range(2).map(() => PAIRS.map(() => f.let('v128', ZERO_PAIR)));
  const row = f.let('i32', a.source);
  f.while(op('i32.ne', row, end), () => {
    for (const pair of PAIRS) {
      const value = f.let('v128', loadPair(row, 16 * pair));
      f.set(sums[pair], add(sums[pair], value));
      f.set(squares[pair], f.multiplyAdd(value, value, squares[pair]));
    }
    f.advance(row, a.stride);
  });

  const count = f.let('v128', twice(op('f64.convert_i32_s', a.rows)));
  const scalings = PAIRS.map((pair) => {
    const mean = f.let('v128', op('f64x2.div', sums[pair], count));
    const whole = f.multiplyAdd(squares[pair], f.constant(1 + HIDDEN_SPREAD), f.constant(1e-300));
    const length = op('f64x2.sqrt', subtract(whole, multiply(mean, sums[pair])));
    const factor = f.let('v128', op('f64x2.div', f.constant(LENGTH), length));
    f.storePair(a.panel, op('f64x2.div', f.constant(1), factor), UNITS + 16 * pair);
    f.storePair(a.panel, multiply(mean, op('f64x2.sqrt', count)), MEANS + 16 * pair);
    return { mean, factor };
  });

  const inUnits = (from: Int, half: number) => {
    const [low, high] = [2 * half, 2 * half + 1].map((pair) => {
      const { mean, factor } = scalings[pair];
      return f.multiplyAdd(subtract(loadPair(from, 16 * pair), mean), factor, f.constant(ROUNDER));
    });
    return shuffle([0, 2, 4, 6], 4, low, high);
  };
  const store = (second: (half: number) => Code) => {
    for (const half of range(2)) {
      const both = op('v128.or', op('v128.and', inUnits(a.source, half), f.constant(0xffff0000ffffn)), second(half));
      f.storePair(a.panel, both, DEVIATIONS + 16 * half);
    }
  };
  f.for(1, a.rows, 2, () => {
    store((half) => op('i32x4.shl', inUnits(plus(a.source, a.stride), half), 16));
    f.advance(a.source, times(a.stride, 2));
    f.advance(a.panel, PANEL_BYTES);
  });
  f.when(op('i32.and', a.rows, 1), () => store(() => ZERO_PAIR));
});

/** The last panel reads past its rows' ends. What it finds there only reaches products that are not stored. */
const round = parallel('round', { ...SHAPE, ...ints('source', 'stride', 'panels') }, (f, a) => {
  const [run, panel] = ['div_u', 'rem_u'].map((part) => f.let('i32', op(`i32.${part}`, a.task, a.panels)));
  const source = at(at(a.source, panel, ROW_BYTES), times(run, COARSE.depth), a.stride);
  const target = at(a.rounded, plus(times(panel, a.runs), run), COARSE.bytes);
  invoke(f, roundPanel, source, a.stride, rowsInRun(f, a.rows, run), target);
});

/** A 4 × 8 tile of c += scale · aᵀb over one run, for four of a's columns from `first` on. */
const multiplyRun = routine(
  'multiplyRun',
  { ...ints('a', 'first', 'b', 'rows', 'c', 'stride'), scale: 'f64' },
  (f, { a, first, b, rows, c, stride, scale }) => {
    const sums = tileSums(f, PANEL);
    const [left, right] = [at(a, first, 4), b].map((start) => f.let('i32', start));
    const end = f.let('i32', at(b, op('i32.shr_u', plus(rows, 1), 1), PANEL_BYTES));
    f.while(op('i32.ne', right, end), () => {
      tileStep(
        f,
        sums,
        (row) => op(`v128.load32_splat offset=${DEVIATIONS + 4 * row}`, left),
        (offset) => loadPair(right, DEVIATIONS + offset),
        (x, y, sum) => op('i32x4.add', sum, op('i32x4.dot_i16x8_s', x, y)),
      );
      f.advance(left, PANEL_BYTES);
      f.advance(right, PANEL_BYTES);
    });
    f.advance(a, times(first, 8));
    for (const [row, rowSums] of sums.entries()) {
      const [unit, mean] = [UNITS, MEANS].map((part) =>
        f.let('v128', multiply(twice(scale), loadTwice(a, part + 8 * row))),
      );
      for (const pair of PAIRS) {
        const sum = rowSums[pair >> 1];
        const products = op('f64x2.convert_low_i32x4_s', pair % 2 ? shuffle([1, 1], 8, sum, sum) : sum);
        const withMeans = f.multiplyAdd(mean, loadPair(b, MEANS + 16 * pair), loadPair(c, 16 * pair));
        f.storePair(c, f.multiplyAdd(multiply(products, loadPair(b, UNITS + 16 * pair)), unit, withMeans), 16 * pair);
      }
      f.advance(c, stride);
    }
  },
);

const multiplyRounded = parallel(
  'multiplyRounded',
  { ...SHAPE, ...ints('c', 'stride', 'across'), scale: 'f64' },
  (f, x) => {
    const panelAt = (column: Int, run: Int) =>
      at(x.rounded, plus(times(op('i32.div_u', column, COARSE.panel), x.runs), run), COARSE.bytes);
    const within = (column: Int) => op('i32.rem_u', column, COARSE.panel);
    const { down, along } = eachTile(f, { ...x, rows: x.columns, reach: 0 }, COARSE.panel, (i, j, c, stride) =>
      f.for(0, x.runs, 1, (run) =>
        invoke(
          f,
          multiplyRun,
          panelAt(i, run),
          within(i),
          panelAt(j, run),
          rowsInRun(f, x.rows, run),
          c,
          stride,
          x.scale,
        ),
      ),
    );
    // Rounding adds a twelfth of a squared unit to each square, on average.
    f.for(down.first, down.end, 1, (i) =>
      f.when(op('i32.lt_u', minus(i, along.first), PRODUCT_TILE.columns), () =>
        f.for(0, x.runs, 1, (run) => {
          const unit = f.let('f64', load(at(panelAt(i, run), within(i)), UNITS));
          const twelfths = op('f64.div', op('f64.convert_i32_s', rowsInRun(f, x.rows, run)), scalar(-12));
          addScaled(f, at(x.c, i, plus(x.stride, 8)), x.scale, op('f64.mul', twelfths, op('f64.mul', unit, unit)));
        }),
      ),
    );
  },
);

export const COARSE_ROUTINES = [roundPanel, round, multiplyRun, multiplyRounded];
