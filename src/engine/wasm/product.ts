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
import { addScaled } from './vector.ts';

export const PANEL_BYTES = PANEL * 8;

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
const multiplyPanels = routine(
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

/** c += scale · a · bᵀ on packed panels. Tiles that start beyond column `row + reach` are skipped. */
const multiplyPacked = parallel(
  'multiplyPacked',
  { ...ints('a', 'b', 'steps', 'c', 'stride', 'rows', 'columns', 'across', 'reach'), scale: 'f64' },
  (f, x) => {
    const down = share(f, op('i32.div_u', x.task, x.across), PRODUCT_TILE.rows, x.rows);
    const along = share(f, op('i32.rem_u', x.task, x.across), PRODUCT_TILE.columns, x.columns);
    const tile = (i: Code, j: Code) => {
      const panels = [at(x.a, times(i, x.steps)), at(x.b, times(j, x.steps)), x.steps];
      const target = f.let('i32', at(at(x.c, j), i, x.stride));
      const [rows, columns] = [minus(x.rows, i), minus(x.columns, j)].map((rest) => f.let('i32', least(rest, PANEL)));
      const ragged = () => {
        for (const pair of range((PANEL * PANEL) / 2)) f.storePair(x.scratch, ZERO_PAIR, 16 * pair);
        invoke(f, multiplyPanels, ...panels, x.scratch, PANEL_BYTES, scalar(1));
        f.for(0, rows, 1, (r) =>
          f.for(0, columns, 1, (k) =>
            addScaled(f, at(at(target, k), r, x.stride), x.scale, load(at(at(x.scratch, k), r, PANEL_BYTES))),
          ),
        );
      };
      const whole = () => invoke(f, multiplyPanels, ...panels, target, x.stride, x.scale);
      f.when(equal(plus(rows, columns), 2 * PANEL), whole, ragged);
    };
    f.for(along.first, along.end, PANEL, (j) =>
      f.for(down.first, down.end, PANEL, (i) => f.when(less(j, plus(i, x.reach, 1)), () => tile(i, j))),
    );
  },
);

export const PRODUCT_ROUTINES = [pack, multiplyPanels, multiplyPacked];
