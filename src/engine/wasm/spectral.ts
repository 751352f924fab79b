/** The inner loops of the eigenvalue and singular value decompositions. */
import { ROTATE_COLUMNS } from '../layout.ts';
import {
  add,
  at,
  type Code,
  type Int,
  ints,
  lane,
  load,
  loadPair,
  loadTwice,
  multiply,
  op,
  parallel,
  plus,
  range,
  roundedDown,
  routine,
  subtract,
  times,
  twice,
  ZERO_PAIR,
} from './code.ts';

const total = (pair: Code) => op('f64.add', lane(pair, 0), lane(pair, 1));

/** A sweep's next rotation starts from the row that this one ends on, so that row stays in registers. */
const rotate = parallel('rotate', ints('matrix', 'stride', 'rotations', 'count'), (f, a) => {
  const strip = f.let('i32', at(a.matrix, a.task, 8 * ROTATE_COLUMNS));
  const heldRow = f.let('i32', strip);
  const held = range(ROTATE_COLUMNS / 2).map((k) => f.let('v128', loadPair(heldRow, 16 * k)));
  const putBack = () => {
    for (const [k, pair] of held.entries()) f.storePair(heldRow, pair, 16 * k);
  };
  f.for(0, a.count, 1, () => {
    const [top, bottom] = [0, 8].map((offset) =>
      f.let('i32', at(strip, op('i32.trunc_f64_s', load(a.rotations, offset)), a.stride)),
    );
    f.when(op('i32.ne', top, heldRow), () => {
      putBack();
      for (const [k, pair] of held.entries()) f.set(pair, loadPair(top, 16 * k));
    });
    const [cosine, sine] = [16, 24].map((offset) => f.let('v128', loadTwice(a.rotations, offset)));
    for (const [k, upper] of held.entries()) {
      const lower = f.let('v128', loadPair(bottom, 16 * k));
      const rotated = f.let('v128', f.multiplyAdd(cosine, upper, multiply(sine, lower)));
      f.set(upper, subtract(multiply(cosine, lower), multiply(sine, upper)));
      f.storePair(top, rotated, 16 * k);
    }
    f.set(heldRow, bottom);
    f.advance(a.rotations, 32);
  });
  putBack();
});

/** Takes two rows at a time: each entry is loaded once, updated, and used for both of its places in the product. */
const updateAndMultiply = routine('updateAndMultiply', ints('matrix', 'stride', 'order', 'v', 'w', 'u', 'p'), (f, a) =>
  f.for(0, a.order, 2, (i) => {
    const diagonalByte = f.let('i32', times(i, 8));
    const rows = range(2).map((k) => {
      const own = (vector: Code) => loadTwice(plus(vector, diagonalByte), 8 * k);
      return {
        address: f.let('i32', at(a.matrix, plus(i, k), a.stride)),
        minusV: f.let('v128', op('f64x2.neg', own(a.v))),
        minusW: f.let('v128', op('f64x2.neg', own(a.w))),
        u: f.let('v128', own(a.u)),
        sum: f.let('v128', ZERO_PAIR),
      };
    });
    const update = (byte: Int) => {
      const [v, w] = [a.v, a.w].map((vector) => f.let('v128', loadPair(plus(vector, byte))));
      const entries = rows.map(({ address, minusV, minusW }) => {
        const entry = f.let('v128', f.multiplyAdd(minusV, w, f.multiplyAdd(minusW, v, loadPair(plus(address, byte)))));
        f.storePair(plus(address, byte), entry);
        return entry;
      });
      const u = f.let('v128', loadPair(plus(a.u, byte)));
      for (const [k, { sum }] of rows.entries()) f.set(sum, f.multiplyAdd(entries[k], u, sum));
      return entries;
    };
    f.for(0, diagonalByte, 16, (byte) => {
      const target = plus(a.p, byte);
      f.storePair(
        target,
        update(byte).reduce((sum, entry, k) => f.multiplyAdd(entry, rows[k].u, sum), loadPair(target)),
      );
    });
    update(diagonalByte);
    for (const [k, { sum }] of rows.entries()) f.store(plus(a.p, diagonalByte), total(sum), 8 * k);
  }),
);

const poleSums = routine(
  'poleSums',
  { ...ints('poles', 'weights', 'count'), origin: 'f64', offset: 'f64', out: 'i32' },
  (f, a) => {
    const [origin, offset] = [a.origin, a.offset].map((value) => f.let('v128', twice(value)));
    const [sum, slope] = range(2).map(() => f.let('v128', ZERO_PAIR));
    const addTerms = (poles: Code, weights: Code) => {
      const inverse = f.let('v128', op('f64x2.div', f.constant(1), subtract(subtract(poles, origin), offset)));
      const terms = f.let('v128', multiply(weights, inverse));
      f.set(sum, add(sum, terms));
      f.set(slope, f.multiplyAdd(terms, inverse, slope));
    };
    const even = f.let('i32', times(roundedDown(a.count, 2), 8));
    f.for(0, even, 16, (byte) => addTerms(loadPair(plus(a.poles, byte)), loadPair(plus(a.weights, byte))));
    f.when(op('i32.and', a.count, 1), () =>
      addTerms(loadTwice(plus(a.poles, even)), op('v128.load64_zero', plus(a.weights, even))),
    );
    f.store(a.out, total(sum));
    f.store(a.out, total(slope), 8);
  },
);

export const SPECTRAL_ROUTINES = [rotate, updateAndMultiply, poleSums];
