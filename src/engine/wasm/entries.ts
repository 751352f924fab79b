import { VECTOR_ROWS } from '../layout.ts';
import {
  at,
  type Body,
  type Code,
  ints,
  load,
  loadTwice,
  multiply,
  parallel,
  routine,
  share,
  ZERO_PAIR,
} from './code.ts';
import { exp, log } from './elementary.ts';
import { eachEntry } from './vector.ts';

const BLOCKS = ints('target', 'targetStride', 'rows', 'columns', 'source', 'sourceStride');

/** Replaces each entry of the target by a function of the target's and the source's rows. */
function entrywise(name: string, value: (read: (row: Code) => Code, target: Code, source: Code) => Code) {
  return parallel(name, BLOCKS, (f, a) => {
    const { first, end } = share(f, a.task, VECTOR_ROWS, a.rows);
    f.for(first, end, 1, (i) => {
      const target = f.let('i32', at(a.target, i, a.targetStride));
      const source = f.let('i32', at(a.source, i, a.sourceStride));
      eachEntry(f, a.columns, ({ read, write }) => write(target, value(read, target, source)));
    });
  });
}

const copyTransposed = parallel('copyTransposed', BLOCKS, (f, a) => {
  const { first, end } = share(f, a.task, VECTOR_ROWS, a.rows);
  f.for(0, a.columns, 1, (j) =>
    f.for(first, end, 1, (i) =>
      f.store(at(at(a.target, j), i, a.targetStride), load(at(at(a.source, i), j, a.sourceStride))),
    ),
  );
});

const inPlace = (name: string, value: (f: Body, x: Code) => Code) =>
  routine(name, ints('values', 'count'), (f, { values, count }) =>
    eachEntry(f, count, ({ read, write }) => write(values, value(f, f.let('v128', read(values))))),
  );

export const ENTRY_ROUTINES = [
  entrywise('clear', () => ZERO_PAIR),
  entrywise('copy', (read, _, source) => read(source)),
  entrywise('multiplyEntries', (read, target, source) => multiply(read(target), read(source))),
  entrywise('scaleRows', (read, target, source) => multiply(read(target), loadTwice(source))),
  copyTransposed,
  inPlace('exp', exp),
  inPlace('log', log),
];
