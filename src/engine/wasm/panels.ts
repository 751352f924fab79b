/**
 * Steps on matrices that are kept in panels, as `pack` leaves them, so that no product has to pack. A tile is four
 * steps of one panel.
 */
import { PANEL } from '../layout.ts';
import {
  at,
  type Body,
  type Code,
  type Int,
  ints,
  invoke,
  load,
  loadPair,
  loadTwice,
  minus,
  multiply,
  op,
  range,
  routine,
  scalar,
  subtract,
  ZERO_PAIR,
} from './code.ts';
import { multiplyPanels, PANEL_BYTES, TILE_BYTES } from './product.ts';

export const stepOf = (panel: Int, step: Int) => at(panel, step, PANEL_BYTES);
/** The offset in a tile of one row's entry at one step. */
export const entryOffset = (row: number, step: number) => step * PANEL_BYTES + 8 * row;

export function clearTile(f: Body, tile: Code): void {
  for (const pair of range(TILE_BYTES / 16)) f.storePair(tile, ZERO_PAIR, 16 * pair);
}

/** The tile has b's rows, and a step for each of a's. */
export const addProduct = (f: Body, a: Int, b: Int, steps: Int, tile: Int, scale: Code) =>
  invoke(f, multiplyPanels, a, b, steps, tile, PANEL_BYTES, scale);

export const setProduct = routine('setProduct', ints('a', 'b', 'steps', 'tile'), (f, { a, b, steps, tile }) => {
  clearTile(f, tile);
  addProduct(f, a, b, steps, tile, scalar(1));
});

/** Factors a tile on the diagonal, and leaves its pivots inverted. One that is not positive gives no finite number. */
export const factorTile = routine('factorTile', ints('tile'), (f, { tile }) => {
  const entries: Code[][] = range(PANEL).map(() => []);
  for (const step of range(PANEL)) {
    for (const row of range(PANEL).slice(step)) {
      const rest = range(step).reduce(
        (total, k) => op('f64.sub', total, op('f64.mul', entries[row][k], entries[step][k])),
        load(tile, entryOffset(row, step)),
      );
      const entry =
        row === step ? op('f64.div', scalar(1), op('f64.sqrt', rest)) : op('f64.mul', rest, entries[step][step]);
      entries[row][step] = f.let('f64', entry);
      f.store(tile, entries[row][step], entryOffset(row, step));
    }
  }
});

/** Takes from a panel's tile at `step` what its steps since `from` explain. `lower` is the factor's panel of that step. */
export const deductKnown = (f: Body, lower: Int, panel: Int, from: Int, step: Int) =>
  addProduct(f, stepOf(lower, from), stepOf(panel, from), minus(step, from), stepOf(panel, step), scalar(-1));

/** One tile of forward substitution on each row of a panel, whose steps before `from` count as zeros. */
export const solveTile = routine('solveTile', ints('lower', 'panel', 'from', 'step'), (f, a) => {
  deductKnown(f, a.lower, a.panel, a.from, a.step);
  const [corner, tile] = [a.lower, a.panel].map((panel) => f.let('i32', stepOf(panel, a.step)));
  const factor = (row: number, step: number) => loadTwice(corner, entryOffset(row, step));
  for (const row of [0, 2]) {
    const solved: Code[] = [];
    for (const step of range(PANEL)) {
      const side = loadPair(tile, entryOffset(row, step));
      const rest = solved.reduce((total, known, k) => subtract(total, multiply(factor(step, k), known)), side);
      solved.push(f.let('v128', multiply(rest, factor(step, step))));
      f.storePair(tile, solved[step], entryOffset(row, step));
    }
  }
});

export const PANEL_ROUTINES = [setProduct, factorTile, solveTile];
