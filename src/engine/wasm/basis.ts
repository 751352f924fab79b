import { type Formula, KERNEL_NAMES, KERNELS, type Kernel, slopeOf } from '../../formulas/kernels.ts';
import { BASIS_ROWS, FORMULA_VARIANTS, type FormulaVariant, PANEL } from '../layout.ts';
import {
  at,
  type Body,
  type Code,
  call,
  type Int,
  ints,
  invoke,
  type Lanes,
  lane,
  least,
  less,
  load,
  loadPair,
  minus,
  op,
  parallel,
  plus,
  type Routine,
  range,
  roundedDown,
  routine,
  scalar,
  share,
  shuffle,
  times,
  twice,
} from './code.ts';
import { pairArithmetic } from './elementary.ts';
import { PANEL_BYTES, tileStep, tileSums } from './product.ts';
import { singleArithmetic } from './single.ts';
import { addScaled, dot, eachEntry } from './vector.ts';

/** The centers handled at once: four rows of their z² stay in the first-level cache. */
const CHUNK = 256;
const CHUNK_BYTES = CHUNK * 8;

/** How points, centers and z² are held. */
interface Precision {
  lanes: Lanes;
  bytes: number;
}
const DOUBLE: Precision = { lanes: 'f64x2', bytes: 8 };
const SINGLE: Precision = { lanes: 'f32x4', bytes: 4 };

/**
 * z² from `rows` points to `count` centers, each panel of which ends with its 1 / width². Differences are taken
 * directly: the dot-product form would lose half the digits near a center.
 */
const distances = ({ lanes, bytes }: Precision, manhattan: boolean, rows: number) =>
  routine(`distances${bytes}x${+manhattan}x${rows}`, ints('points', 'stride', 'panels', 'count', 'out'), (f, a) => {
    const product = (left: Code, right: Code) => op(`${lanes}.mul`, left, right);
    const fold = (point: Code, center: Code, sum: Code) => {
      const gap = f.let('v128', op(`${lanes}.sub`, point, center));
      return manhattan ? op(`${lanes}.add`, sum, op(`${lanes}.abs`, gap)) : f.multiplyAdd(gap, gap, sum, lanes);
    };
    const points = range(rows).map((row) => f.let('i32', at(a.points, row, a.stride)));
    f.for(0, a.count, PANEL_BYTES / bytes, () => {
      const sums = tileSums(f, rows);
      const panel = (offset: number) => loadPair(a.panels, offset);
      f.for(0, a.stride, bytes, (byte) => {
        tileStep(f, sums, (row) => op(`v128.load${8 * bytes}_splat`, plus(points[row], byte)), panel, fold);
        f.advance(a.panels, PANEL_BYTES);
      });
      for (const half of range(2)) {
        const factor = f.let('v128', panel(16 * half));
        for (const [row, { [half]: sum }] of sums.entries()) {
          f.storePair(a.out, product(manhattan ? product(sum, sum) : sum, factor), row * CHUNK_BYTES + 16 * half);
        }
      }
      f.advance(a.panels, PANEL_BYTES);
      f.advance(a.out, PANEL_BYTES);
    });
  });
const distancesIn = (precision: Precision) =>
  [false, true].map((manhattan) => [1, 4].map((rows) => distances(precision, manhattan, rows)));
const DISTANCES = { f64x2: distancesIn(DOUBLE), f32x4: distancesIn(SINGLE) };

const MAP = { ...ints('squares', 'out', 'count'), alphaSquare: 'f64' } as const;

const map = (name: string, formula: Formula, zeroAtCenter: boolean) =>
  routine(name, MAP, (f, a) => {
    const alphaSquare = f.let('v128', twice(a.alphaSquare));
    eachEntry(f, a.count, ({ read, write }) => {
      const square = f.let('v128', read(a.squares));
      const value = formula(pairArithmetic(f), square, alphaSquare);
      write(a.out, zeroAtCenter ? op('v128.and', value, op('f64x2.ne', square, f.constant(0))) : value);
    });
  });

/** Takes float32 and gives float64, in whole fours. */
const mapSingles = (name: string, formula: Formula) =>
  routine(name, MAP, (f, a) => {
    const alphaSquare = f.let('v128', op('f32x4.splat', op('f32.demote_f64', a.alphaSquare)));
    f.for(0, times(a.count, 4), 16, (byte) => {
      const value = formula(singleArithmetic(f), f.let('v128', loadPair(plus(a.squares, byte))), alphaSquare);
      const out = f.let('i32', at(a.out, byte, 2));
      for (const [half, pair] of [value, shuffle([1, 1], 8, value, value)].entries()) {
        f.storePair(out, op('f64x2.promote_low_f32x4', pair), 16 * half);
      }
    });
  });

const VARIANTS: Record<FormulaVariant, (name: string, kernel: Kernel) => Routine> = {
  value: (name, { value }) => map(name, value, false),
  slope: (name, kernel) => map(name, slopeOf(kernel), true),
  single: (name, { value }) => mapSingles(name, value),
};

/** The function table. */
export const FORMULAS = KERNEL_NAMES.flatMap((name) =>
  FORMULA_VARIANTS.map((variant) => VARIANTS[variant](`${name}.${variant}`, KERNELS[name])),
);
export const FORMULA_TYPE = `(type $formula (func (param ${Object.values(MAP).join(' ')})))`;

const BASIS = {
  ...ints('points', 'rows', 'stride', 'panels', 'centers', 'manhattan', 'formula'),
  alphaSquare: 'f64',
  ...ints('given', 'givenStride', 'axes'),
} as const;
type BasisArguments = Record<keyof typeof BASIS | 'task' | 'scratch', Code>;

/** Makes the points from `first` up to `end` out of the given ones. Each axis is a coordinate, a shift and a factor. */
function scalePoints(f: Body, a: BasisArguments, first: Code, end: Code, bytes: number): void {
  const axis = f.let('i32', a.axes);
  f.for(0, a.stride, bytes, (byte) => {
    const source = f.let('i32', at(a.given, op('i32.trunc_sat_f64_s', load(axis))));
    const [shift, factor] = [8, 16].map((offset) => f.let('f64', load(axis, offset)));
    f.for(first, end, 1, (i) => {
      const value = op('f64.mul', op('f64.sub', load(at(source, i, a.givenStride)), shift), factor);
      const target = at(plus(a.points, byte), i, a.stride);
      if (bytes === 8) f.store(target, value);
      else f.do('f32.store', target, op('f32.demote_f64', value));
    });
    f.advance(axis, 24);
  });
}

/** Hands `visit` one point's z² to the `count` centers from `start` on, for each point of the task. */
function eachChunk(
  f: Body,
  a: BasisArguments,
  visit: (row: Code, squares: Code, start: Code, count: Code) => void,
  { lanes, bytes } = DOUBLE,
) {
  const { first, end } = share(f, a.task, BASIS_ROWS, a.rows);
  f.when(a.axes, () => scalePoints(f, a, first, end, bytes));
  f.for(0, a.centers, CHUNK, (start) => {
    const count = f.let('i32', least(minus(a.centers, start), CHUNK));
    const row = f.let('i32', first);
    f.while(less(row, end), () => {
      const rows = f.let('i32', op('select', 1, 4, less(end, plus(row, 4))));
      const operands = [
        at(a.points, row, a.stride),
        a.stride,
        at(a.panels, start, plus(a.stride, bytes)),
        count,
        a.scratch,
      ];
      const [euclidean, manhattan] = DISTANCES[lanes].map((variants) => () => {
        const [single, tile] = variants.map((variant) => () => invoke(f, variant, ...operands));
        f.when(less(rows, 4), single, tile);
      });
      f.when(a.manhattan, manhattan, euclidean);
      f.for(0, rows, 1, (i) => {
        visit(row, f.let('i32', at(a.scratch, i, CHUNK_BYTES)), start, count);
        f.advance(row, 1);
      });
    });
  });
}

const apply = (f: Body, a: BasisArguments, squares: Int, out: Int, count: Int) =>
  f.do('call_indirect (type $formula)', squares, out, count, a.alphaSquare, a.formula);

const EVALUATION = { ...BASIS, ...ints('out', 'outStride', 'reach') };

/** Leaves out the centers that lie more than `reach` beyond the task's last row. */
const withinReach = <Arguments extends BasisArguments & { reach: Code }>(f: Body, a: Arguments): Arguments => ({
  ...a,
  centers: f.let('i32', least(a.centers, at(a.reach, plus(a.task, 1), BASIS_ROWS))),
});

const evaluate = parallel('evaluate', EVALUATION, (f, a) =>
  eachChunk(f, withinReach(f, a), (row, squares, start, count) =>
    apply(f, a, squares, at(at(a.out, start), row, a.outStride), count),
  ),
);

const evaluateSingles = parallel('evaluateSingles', EVALUATION, (f, a) => {
  const visit = (row: Code, squares: Code, start: Code, count: Code) => {
    const out = f.let('i32', at(at(a.out, start), row, a.outStride));
    const whole = f.let('i32', roundedDown(count, 4));
    apply(f, a, squares, out, whole);
    f.when(less(whole, count), () => {
      const spare = plus(a.scratch, 4 * CHUNK_BYTES);
      apply(f, a, at(squares, whole, 4), spare, 4);
      f.for(whole, count, 1, (j) => f.store(at(out, j), load(at(spare, minus(j, whole)))));
    });
  };
  eachChunk(f, withinReach(f, a), visit, SINGLE);
});

const combine = parallel('combine', { ...BASIS, ...ints('out', 'outputs', 'weights', 'weightStride') }, (f, a) =>
  eachChunk(f, a, (row, squares, start, count) => {
    apply(f, a, squares, squares, count);
    f.for(0, a.outputs, 1, (k) => {
      const out = f.let('i32', at(a.out, plus(times(row, a.outputs), k)));
      f.when(op('i32.eqz', start), () => f.store(out, scalar(0)));
      addScaled(f, out, scalar(1), call(dot, squares, at(at(a.weights, start), k, a.weightStride), count));
    });
  }),
);

/** Writes two numbers a point: the least z², and the index of the first center that has it. */
const nearest = parallel('nearest', { ...BASIS, ...ints('out') }, (f, a) =>
  eachChunk(f, a, (row, squares, start, count) => {
    const minima = range(2).map((half) => f.let('v128', loadPair(squares, 16 * half)));
    f.for(PANEL, count, PANEL, (j) => {
      for (const [half, minimum] of minima.entries()) {
        f.set(minimum, op('f64x2.pmin', minimum, loadPair(at(squares, j), 16 * half)));
      }
    });
    const pair = f.let('v128', op('f64x2.pmin', ...minima));
    const best = f.let('f64', op('f64.min', lane(pair, 0), lane(pair, 1)));
    const out = f.let('i32', at(a.out, row, 16));
    f.when(op('i32.or', op('i32.eqz', start), op('f64.lt', best, load(out))), () => {
      const j = f.let('i32', 0);
      f.while(op('f64.gt', load(at(squares, j)), best), () => f.advance(j, 1));
      f.store(out, best);
      f.store(out, op('f64.convert_i32_s', plus(start, j)), 8);
    });
  }),
);

export const BASIS_ROUTINES = [
  ...Object.values(DISTANCES).flat(2),
  ...FORMULAS,
  evaluate,
  evaluateSingles,
  combine,
  nearest,
];
