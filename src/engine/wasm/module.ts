import { ARGUMENTS, CONTROL, EXP_TABLE, LOG_TABLE, MOST_PAGES, QUEUE_BYTES, QUEUES } from '../layout.ts';
import { BASIS_ROUTINES, FORMULA_TYPE, FORMULAS } from './basis.ts';
import { COARSE_ROUTINES } from './coarse.ts';
import { at, equal, type Int, ints, invoke, less, load, minus, op, plus, type Routine, routine } from './code.ts';
import { COVARIANCE_ROUTINES } from './covariances.ts';
import { expTable, logTable } from './elementary.ts';
import { ENTRY_ROUTINES } from './entries.ts';
import { PANEL_ROUTINES } from './panels.ts';
import { PRODUCT_ROUTINES } from './product.ts';
import { SPECTRAL_ROUTINES } from './spectral.ts';
import { SPLINE_ROUTINES } from './splines.ts';
import { TRIANGLE_ROUTINES } from './triangle.ts';
import { VECTOR_ROUTINES } from './vector.ts';

const ROUTINES: Routine[] = [
  ...VECTOR_ROUTINES,
  ...ENTRY_ROUTINES,
  ...PRODUCT_ROUTINES,
  ...COARSE_ROUTINES,
  ...TRIANGLE_ROUTINES,
  ...SPECTRAL_ROUTINES,
  ...BASIS_ROUTINES,
  ...SPLINE_ROUTINES,
  ...PANEL_ROUTINES,
  ...COVARIANCE_ROUTINES,
];
export const OPERATIONS = ROUTINES.filter(({ parallel }) => parallel);

/** About half a millisecond of polling, which spans the gaps between the operations of a pass. */
const POLLS_BEFORE_SLEEP = 1 << 20;

const word = (address: Int) => op('i32.atomic.load', address);
const queueOf = (thread: Int) => at(QUEUES, thread, QUEUE_BYTES);

/** Runs one task of the posted operation. */
const execute = routine('execute', ints('task', 'scratch'), (f, { task, scratch }) => {
  const posted = f.let('i32', op('i32.load', CONTROL.operation));
  for (const [code, operation] of OPERATIONS.entries()) {
    const operands = Object.values(operation.parameters)
      .slice(2)
      .map((type, index) => {
        const value = load(ARGUMENTS, 8 * index);
        return type === 'f64' ? value : op('i32.wrap_i64', op('i64.trunc_sat_f64_s', value));
      });
    f.when(equal(posted, code), () => invoke(f, operation, task, scratch, ...operands));
  }
});

const runAlone = routine('runAlone', ints('tasks', 'scratch'), (f, { tasks, scratch }) =>
  f.for(0, tasks, 1, (task) => invoke(f, execute, task, scratch)),
);

/**
 * Claims the thread's own tasks, then what is left of the others'. So from one operation to the next, a thread mostly
 * meets the rows that are in its cache. The arguments cannot change while a claimed task is unfinished.
 */
const drain = routine('drain', ints('thread', 'scratch'), (f, { thread, scratch }) => {
  const sharers = f.let('i32', word(CONTROL.sharers));
  f.for(0, sharers, 1, (turn) => {
    const queue = f.let('i32', queueOf(op('i32.rem_u', plus(thread, turn), sharers)));
    f.while(less(0, word(queue)), () => {
      const ticket = f.let('i32', op('i32.atomic.rmw.sub', queue, 1));
      f.when(less(0, ticket), () => {
        // A thread learns late that another has grown the memory, unless it asks.
        f.when(less('(memory.size)', word(CONTROL.pages)), () => f.do('drop', op('memory.grow', 0)));
        invoke(f, execute, minus(word(plus(queue, 4)), ticket), scratch);
        f.do('drop', op('i32.atomic.rmw.sub', CONTROL.unfinished, 1));
      });
    });
  });
});

/** A worker's turn: helps while there is work, then sleeps until it is woken. */
const serve = routine('serve', ints('thread', 'scratch'), (f, { thread, scratch }) => {
  const wanted = less(0, word(queueOf(thread)));
  f.for(0, POLLS_BEFORE_SLEEP, 1, (polls) =>
    f.when(wanted, () => {
      invoke(f, drain, thread, scratch);
      f.set(polls, 0);
    }),
  );
  const seen = f.let('i32', word(CONTROL.wakeUps));
  f.do('i32.atomic.store', CONTROL.sleepers, 1);
  f.when(op('i32.eqz', wanted), () =>
    f.do('drop', op('memory.atomic.wait32', CONTROL.wakeUps, seen, '(i64.const -1)')),
  );
});

/** The whole module as text, with or without fused multiply-add. */
export function printModule(fused: boolean): string {
  const table = (address: number, { buffer }: BigUint64Array) => {
    const bytes = [...new Uint8Array(buffer)].map((byte) => `\\${byte.toString(16).padStart(2, '0')}`);
    return `(data (i32.const ${address}) "${bytes.join('')}")`;
  };
  return `(module
    ${FORMULA_TYPE}
    (import "engine" "memory" (memory 1 ${MOST_PAGES} shared))
    (table ${FORMULAS.length} funcref)
    (elem (i32.const 0) ${FORMULAS.map(({ name }) => `$${name}`).join(' ')})
    ${table(EXP_TABLE, expTable())}
    ${table(LOG_TABLE, logTable())}
    ${[...ROUTINES, execute, runAlone, drain, serve].map((each) => each.print(fused)).join('\n')})`;
}
