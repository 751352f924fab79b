import { SPLINE_TASKS } from '../layout.ts';
import {
  at,
  type Body,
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
  roundedDown,
  routine,
  scalar,
  subtract,
  times,
  twice,
  ZERO_PAIR,
} from './code.ts';
import { addScaled, axpy, dot } from './vector.ts';

/** target = source − Σ factors[k] · rows[k], over the columns `from` up to `end` and as many as 8 more. */
const deductRows = routine(
  'deductRows',
  ints('target', 'source', 'rows', 'stride', 'factors', 'count', 'from', 'end'),
  (f, a) => {
    const sweep = (width: number) => {
      const sums = range(width / 2).map(() => f.let('v128', ZERO_PAIR));
      const row = f.let('i32', at(a.rows, a.from));
      f.for(a.factors, at(a.factors, a.count), 8, (address) => {
        const factor = f.let('v128', loadTwice(address));
        for (const [i, sum] of sums.entries()) f.set(sum, f.multiplyAdd(factor, loadPair(row, 16 * i), sum));
        f.advance(row, a.stride);
      });
      for (const [i, sum] of sums.entries()) {
        f.storePair(at(a.target, a.from), subtract(loadPair(at(a.source, a.from), 16 * i), sum), 16 * i);
      }
      f.advance(a.from, width);
    };
    f.while(less(plus(a.from, 8), a.end), () => sweep(16));
    f.when(less(a.from, a.end), () => sweep(8));
  },
);

const SHAPE = {
  ...ints('stride', 'dimensions', 'terms', 'outputs', 'formula'),
  ...({ alphaSquare: 'f64', inverseSquareWidth: 'f64', sign: 'f64' } as const),
};

/** The addresses of one spline's rows, as `SplineBatch` lays them out, and of its task's two matrices. */
type Spline = Record<
  | keyof typeof SHAPE
  | 'count'
  | 'points'
  | 'cardinals'
  | 'nuggets'
  | 'values'
  | 'weights'
  | 'kernel'
  | 'reduced'
  | 'factors'
  | 'inverses',
  Code
>;

const entry = ({ stride }: Spline, matrix: Int, row: Int, column: Int = 0) => at(at(matrix, row, stride), column);

/** The upper triangle of the kernel plus the nuggets, with the values as further columns. */
function fillKernel(f: Body, s: Spline): void {
  const factor = f.let('v128', twice(s.inverseSquareWidth));
  f.for(0, s.count, 1, (i) => {
    const row = f.let('i32', entry(s, s.kernel, i));
    f.for(i, s.count, 4, (j) => {
      const squares = range(2).map(() => f.let('v128', ZERO_PAIR));
      f.for(s.points, s.cardinals, s.stride, (axis) => {
        const own = f.let('v128', loadTwice(at(axis, i)));
        for (const [half, square] of squares.entries()) {
          const gap = f.let('v128', subtract(own, loadPair(at(axis, j), 16 * half)));
          f.set(square, f.multiplyAdd(gap, gap, square));
        }
      });
      for (const [half, square] of squares.entries()) f.storePair(at(row, j), multiply(square, factor), 16 * half);
    });
    f.do('call_indirect (type $formula)', at(row, i), at(row, i), minus(s.count, i), s.alphaSquare, s.formula);
    addScaled(f, at(row, i), s.sign, load(at(s.nuggets, i)));
    f.for(0, s.outputs, 1, (k) => f.store(at(row, plus(s.count, k)), load(entry(s, s.values, k, i))));
  });
}

/**
 * Gaussian elimination on the weights that meet the side condition. With the cardinal functions l and
 * v = K[anchors] − ½ K[anchors, anchors] l, their matrix is K − lᵀv − vᵀl. So l and v lead the rows that are deducted.
 */
function eliminate(f: Body, s: Spline, definite: Code): void {
  const end = f.let('i32', plus(s.count, s.outputs));
  const deduct = (target: Int, source: Int, count: Int, from: Int) =>
    invoke(f, deductRows, entry(s, s.reduced, target), source, s.reduced, s.stride, s.factors, count, from, end);
  f.for(0, s.terms, 1, (t) => deduct(t, entry(s, s.cardinals, t), 0, 0));
  f.for(0, s.terms, 1, (t) => {
    f.for(0, s.terms, 1, (u) => {
      const among = load(entry(s, s.kernel, least(t, u), minus(plus(t, u), least(t, u))));
      f.store(at(s.factors, u), op('f64.mul', among, scalar(0.5)));
    });
    deduct(plus(s.terms, t), entry(s, s.kernel, t), s.terms, s.terms);
  });
  f.for(s.terms, s.count, 1, (i) => {
    f.for(0, s.terms, 1, (t) => {
      f.store(at(s.factors, t), load(entry(s, s.reduced, plus(s.terms, t), i)));
      f.store(at(s.factors, plus(s.terms, t)), load(entry(s, s.reduced, t, i)));
    });
    const above = f.let('i32', entry(s, s.reduced, times(s.terms, 2), i));
    const factors = f.let('i32', at(s.factors, s.terms));
    f.for(times(s.terms, 8), times(i, 8), 8, (byte) => {
      f.store(plus(factors, byte), op('f64.mul', load(above), load(plus(s.inverses, byte))));
      f.advance(above, s.stride);
    });
    deduct(plus(s.terms, i), entry(s, s.kernel, i), plus(s.terms, i), roundedDown(i, 2));
    f.store(at(s.inverses, i), op('f64.div', scalar(1), load(above)));
    f.set(definite, op('i32.and', definite, op('f64.gt', op('f64.mul', load(above), s.sign), scalar(0))));
  });
}

/** Finds each output's weights, and takes their product with the kernel off its values. */
function substitute(f: Body, s: Spline): void {
  const dotFrom = (row: Int, other: Int, from: Int) => call(dot, at(row, from), at(other, from), minus(s.count, from));
  f.for(0, s.outputs, 1, (k) => {
    const [weights, values] = [s.weights, s.values].map((matrix) => f.let('i32', entry(s, matrix, k)));
    f.for(0, minus(s.count, s.terms), 1, (step) => {
      const i = f.let('i32', minus(s.count, plus(step, 1)));
      const row = f.let('i32', entry(s, s.reduced, plus(s.terms, i)));
      const rest = op('f64.sub', load(at(row, plus(s.count, k))), dotFrom(row, weights, plus(i, 1)));
      f.store(at(weights, i), op('f64.mul', rest, load(at(s.inverses, i))));
    });
    f.for(0, s.terms, 1, (t) =>
      f.store(at(weights, t), op('f64.neg', dotFrom(entry(s, s.cardinals, t), weights, s.terms))),
    );
    f.for(0, s.count, 1, (i) => {
      const [row, next] = [entry(s, s.kernel, i), plus(i, 1)].map((value) => f.let('i32', value));
      addScaled(f, at(values, i), scalar(-1), dotFrom(row, weights, i));
      invoke(f, axpy, op('f64.neg', load(at(weights, i))), at(row, next), at(values, next), minus(s.count, next));
    });
  });
}

/** Solves many small splines whole, each on one thread. The count of one that is not definite becomes 0. */
const solveSplines = parallel(
  'solveSplines',
  { ...SHAPE, ...ints('counts', 'splines', 'records', 'recordBytes', 'work', 'matrixBytes') },
  (f, a) =>
    f.for(a.task, a.splines, SPLINE_TASKS, (index) => {
      const address = (base: Int, rows: Int, stride: Int = a.stride) => f.let('i32', at(base, rows, stride));
      const points = address(a.records, index, a.recordBytes);
      const cardinals = address(points, a.dimensions);
      const nuggets = address(cardinals, a.terms);
      const values = address(nuggets, 1);
      const kernel = address(a.work, times(a.task, 2), a.matrixBytes);
      const spline: Spline = {
        ...{ ...a, points, cardinals, nuggets, values, kernel },
        count: f.let('i32', op('i32.trunc_sat_f64_s', load(at(a.counts, index)))),
        weights: address(values, a.outputs),
        reduced: address(kernel, 1, a.matrixBytes),
        inverses: a.scratch,
        factors: address(a.scratch, 1),
      };
      const definite = f.let('i32', 1);
      f.when(spline.count, () => {
        fillKernel(f, spline);
        eliminate(f, spline, definite);
        f.when(
          definite,
          () => substitute(f, spline),
          () => f.store(at(a.counts, index), scalar(0)),
        );
      });
    }),
);

export const SPLINE_ROUTINES = [deductRows, solveSplines];
