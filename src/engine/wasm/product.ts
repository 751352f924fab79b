import { PACK_ROWS, PANEL, PRODUCT_TILE } from '../layout.ts';
import {
  at,
  type Body,
  type Code,
  equal,
  type Int,
  ints,
  invoke,
  least,
  less,
  load,
  loadPair,
  loadTwice,
  minus,
  op,
  parallel,
  plus,
  range,
  routine,
  scalar,
  share,
  times,
  twice,
  ZERO_PAIR,
} from './code.ts';
import { axpy } from './vector.ts';

export const PANEL_BYTES = PANEL * 8;
export const TILE_BYTES = PANEL * PANEL_BYTES;

/**
 * One step of a register tile: folds each row's number and a panel's four numbers into `sums`, two pairs a row.
 * Eight sums are as many as fit in the registers beside the operands.
 */
export function tileStep(
  f: Body,
  sums: Code[][],
  rowValue: (row: number) => Code,
  panel: (offset: number) => Code,
  fold: (rowValue: Code, panelPair: Code, sum: Code) => Code,
): void {
  const pairs = [0, 16].map((offset) => f.let('v128', panel(offset)));
  for (const [row, rowSums] of sums.entries()) {
    const value = f.let('v128', rowValue(row));
    for (const [half, sum] of rowSums.entries()) f.set(sum, fold(value, pairs[half], sum));
  }
}

export const tileSums = (f: Body, rows: number) => range(rows).map(() => range(2).map(() => f.let('v128', ZERO_PAIR)));

/** How many of the first `steps`, each `bytes` long, hold only zeros. Skipping those halves the work on a triangle. */
export function leadingZeros(f: Body, address: Int, steps: Int, bytes: number): Code {
  const count = f.let('i32', 0);
  const bits = range(bytes / 16)
    .map((pair) => loadPair(at(address, count, bytes), 16 * pair))
    .reduce((a, b) => op('v128.or', a, b));
  f.while(op('i32.and', less(count, steps), op('i32.eqz', op('v128.any_true', bits))), () => f.advance(count, 1));
  return count;
}

/** Copies rows into panels of four, step by step along the summed index. The last row fills out the last panel. */
const pack = parallel('pack', ints('source', 'rowStride', 'stepStride', 'rows', 'steps', 'panels'), (f, a) => {
  const { first, end } = share(f, a.task, PACK_ROWS, a.rows);
  const panelOf = (row: Int) => at(a.panels, times(row, a.steps));
  const byVectors = () =>
    f.for(0, a.steps, 1, (step) => {
      const source = f.let('i32', at(at(a.source, first), step, a.stepStride));
      const target = f.let('i32', at(panelOf(first), step, PANEL_BYTES));
      for (const panel of range(PACK_ROWS / PANEL)) {
        for (const half of [0, 16]) f.storePair(target, loadPair(source, panel * PANEL_BYTES + half), half);
        f.advance(target, times(a.steps, PANEL_BYTES));
      }
    });
  const byNumbers = () =>
    f.for(first, end, PANEL, (row) => {
      const sources = range(PANEL).map((i) =>
        f.let('i32', at(a.source, least(plus(row, i), minus(a.rows, 1)), a.rowStride)),
      );
      const target = f.let('i32', panelOf(row));
      const offset = f.let('i32', 0);
      f.for(0, a.steps, 1, () => {
        for (const [i, source] of sources.entries()) f.store(target, load(plus(source, offset)), 8 * i);
        f.advance(offset, a.stepStride);
        f.advance(target, PANEL_BYTES);
      });
    });
  f.when(op('i32.and', equal(a.rowStride, 8), equal(minus(end, first), PACK_ROWS)), byVectors, byNumbers);
});

/** A 4 × 4 tile of c += scale · a · bᵀ, from two panels. */
export const multiplyPanels = routine(
  'multiplyPanels',
  { ...ints('a', 'b', 'steps', 'c', 'stride'), scale: 'f64' },
  (f, { a, b, steps, c, stride, scale }) => {
    const sums = tileSums(f, PANEL);
    const end = f.let('i32', at(a, steps, PANEL_BYTES));
    f.while(op('i32.ne', a, end), () => {
      tileStep(
        f,
        sums,
        (row) => loadTwice(a, 8 * row),
        (offset) => loadPair(b, offset),
        (x, y, sum) => f.multiplyAdd(x, y, sum),
      );
      f.advance(a, PANEL_BYTES);
      f.advance(b, PANEL_BYTES);
    });
    const scales = f.let('v128', twice(scale));
    for (const rowSums of sums) {
      for (const [half, sum] of rowSums.entries()) {
        f.storePair(c, f.multiplyAdd(scales, sum, loadPair(c, 16 * half)), 16 * half);
      }
      f.advance(c, stride);
    }
  },
);

type Tiling = Record<'task' | 'scratch' | 'c' | 'stride' | 'rows' | 'columns' | 'across' | 'reach', Int>;

/**
 * Lets `addTile` add to each tile of four rows and `width` columns in the task's part of c, and gives that part.
 * Tiles that start beyond column `row + reach` are skipped, and those that cross the edge go through the scratch.
 */
export function eachTile(f: Body, x: Tiling, width: number, addTile: (i: Code, j: Code, c: Int, stride: Int) => void) {
  const down = share(f, op('i32.div_u', x.task, x.across), PRODUCT_TILE.rows, x.rows);
  const along = share(f, op('i32.rem_u', x.task, x.across), PRODUCT_TILE.columns, x.columns);
  const tile = (i: Code, j: Code) => {
    const target = f.let('i32', at(at(x.c, j), i, x.stride));
    const rows = f.let('i32', least(minus(x.rows, i), PANEL));
    const columns = f.let('i32', least(minus(x.columns, j), width));
    const ragged = () => {
      f.for(0, PANEL * width, 2, (entry) => f.storePair(at(x.scratch, entry), ZERO_PAIR));
      addTile(i, j, x.scratch, 8 * width);
      f.for(0, rows, 1, (r) =>
        invoke(f, axpy, scalar(1), at(x.scratch, r, 8 * width), at(target, r, x.stride), columns),
      );
    };
    f.when(equal(plus(rows, columns), PANEL + width), () => addTile(i, j, target, x.stride), ragged);
  };
  f.for(along.first, along.end, width, (j) =>
    f.for(down.first, down.end, PANEL, (i) => f.when(less(j, plus(i, x.reach, 1)), () => tile(i, j))),
  );
  return { down, along };
}

/** c += scale · a · bᵀ on packed panels. */
const multiplyPacked = parallel(
  'multiplyPacked',
  { ...ints('a', 'b', 'steps', 'c', 'stride', 'rows', 'columns', 'across', 'reach'), scale: 'f64' },
  (f, x) => {
    const panelOf = (panels: Code, row: Code) => at(panels, times(row, x.steps));
    const zerosOf = (row: Code) => plus(x.scratch, TILE_BYTES, op('i32.rem_u', row, PRODUCT_TILE.rows));
    const { first, end } = share(f, op('i32.div_u', x.task, x.across), PRODUCT_TILE.rows, x.rows);
    f.for(first, end, PANEL, (i) =>
      f.do('i32.store', zerosOf(i), leadingZeros(f, f.let('i32', panelOf(x.a, i)), x.steps, PANEL_BYTES)),
    );
    eachTile(f, x, PANEL, (i, j, c, stride) => {
      const zeros = f.let('i32', op('i32.load', zerosOf(i)));
      const [a, b] = [panelOf(x.a, i), panelOf(x.b, j)].map((panel) => at(panel, zeros, PANEL_BYTES));
      f.when(less(zeros, x.steps), () => invoke(f, multiplyPanels, a, b, minus(x.steps, zeros), c, stride, x.scale));
    });
  },
);

export const PRODUCT_ROUTINES = [pack, multiplyPanels, multiplyPacked];
