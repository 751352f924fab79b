import { type Block, type Engine, part, type RadialBasis, upload } from '../engine/engine.ts';
import type { KernelName } from '../formulas/kernels.ts';
import { RbfitError } from '../support/errors.ts';
import { type Matrix, toArrays, zeros } from '../support/matrix.ts';
import { type Chart, embed } from './chart.ts';
import { type Polynomial, termValues } from './polynomial.ts';
import { placeIn, type Space } from './space.ts';

/** One of the caller's own basis functions, of one row. */
export type BasisFunction = (row: number[]) => number;

export interface Radial {
  space: Space;
  kernel: KernelName;
  alpha: number;
  manhattan: boolean;
  /** In the units of x. */
  centers: Matrix;
  widths: Float64Array;
}

/** A model's basis: polynomial terms first, then radial functions or the caller's own. */
export interface Structure {
  chart: Chart;
  polynomial: Polynomial;
  /** How many of the leading terms carry no penalty. */
  free: number;
  radial?: Radial;
  functions?: readonly BasisFunction[];
}

export function featureCount({ polynomial, radial, functions }: Structure): number {
  return polynomial.terms.length + (radial?.centers.rows ?? functions?.length ?? 0);
}

const placed = new WeakMap<Radial, RadialBasis>();

/** The radial functions with their centers placed in the space. */
export function placedBasis(chart: Chart, radial: Radial): RadialBasis {
  let basis = placed.get(radial);
  if (!basis) {
    const { space, kernel, alpha, manhattan, centers, widths } = radial;
    basis = { kernel, alpha, manhattan, widths, centers: placeIn(space, embed(chart, centers)) };
    placed.set(radial, basis);
  }
  return basis;
}

export function functionValues(functions: readonly BasisFunction[], x: Matrix): Matrix {
  const values = zeros(x.rows, functions.length);
  for (const [i, row] of toArrays(x).entries()) {
    for (const [k, basisFunction] of functions.entries()) {
      const value = basisFunction(row);
      if (!Number.isFinite(value)) {
        throw new RbfitError(
          'invalid-data',
          `basis[${k}] gave ${value} for [${row.join(', ')}]. It must give a finite number.`,
        );
      }
      values.data[i * functions.length + k] = value;
    }
  }
  return values;
}

/** A basis, and what its points need first. Where the space only shifts and scales them, the engine does that. */
function load(engine: Engine, chart: Chart, radial: Radial, coarse: boolean) {
  const { space } = radial;
  const plain = !space.mixing && space.axes.every(({ warp }) => !warp);
  return {
    basis: engine.loadBasis(placedBasis(chart, radial), plain ? space.axes : undefined, coarse),
    prepare: (points: Matrix) => (plain ? points : placeIn(space, points)),
  };
}

/** However few the features, the host's own work on a slab must stay in its cache. */
const MOST_SLAB_ROWS = 2 ** 16;

/** Evaluates a structure on an engine. It holds engine memory until the caller releases it. */
export class Features {
  readonly count: number;
  readonly #engine: Engine;
  readonly #structure: Structure;
  readonly #radial?: ReturnType<typeof load>;

  /** With `coarse`, `fill` may compute in float32. */
  constructor(engine: Engine, structure: Structure, coarse = false) {
    const { chart, radial } = structure;
    this.count = featureCount(structure);
    this.#engine = engine;
    this.#structure = structure;
    this.#radial = radial && load(engine, chart, radial, coarse);
  }

  /** The rows whose values make a block of the size that the engine likes. */
  get slabRows(): number {
    const rows = 32 * Math.ceil(this.#engine.granularity.blockEntries / Math.max(this.count, 32) / 32);
    return Math.min(rows, MOST_SLAB_ROWS);
  }

  /** Writes each row's values to the first `count` columns of `out`. */
  fill(x: Matrix, out: Block): void {
    const { chart, polynomial, functions } = this.#structure;
    const points = embed(chart, x);
    const terms = polynomial.terms.length;
    const rest = part(out, 0, x.rows, terms, this.count - terms);
    if (terms > 0) this.#engine.write(part(out, 0, x.rows, 0, terms), termValues(polynomial, points).data);
    if (functions) this.#engine.write(rest, functionValues(functions, x).data);
    this.#radial?.basis.values(this.#radial.prepare(points), rest);
  }

  /** A function that gives the linear predictors of rows, from one row of coefficients for each output. */
  predictor(coefficients: Matrix): (x: Matrix, offset?: Float64Array) => Matrix {
    const { chart, polynomial, functions } = this.#structure;
    const outputs = coefficients.rows;
    const terms = polynomial.terms.length;
    const weights = this.#radial && part(upload(this.#engine, coefficients), 0, outputs, terms);
    const add = (eta: Matrix, { data, rows, columns }: Matrix, first: number) => {
      for (let k = 0; k < outputs; k++) {
        for (let t = 0; t < columns; t++) {
          const coefficient = coefficients.data[k * this.count + first + t];
          for (let i = 0; i < rows; i++) eta.data[i * outputs + k] += coefficient * data[i * columns + t];
        }
      }
    };
    return (x, offset) => {
      const points = embed(chart, x);
      const eta = zeros(x.rows, outputs);
      if (weights) this.#radial?.basis.combine(this.#radial.prepare(points), weights, eta.data);
      if (functions) add(eta, functionValues(functions, x), terms);
      add(eta, termValues(polynomial, points), 0);
      return addOffset(eta, offset);
    };
  }
}

/** Adds each row's offset to all of its outputs, in place. */
export function addOffset(eta: Matrix, offset: Float64Array | undefined): Matrix {
  const { data, rows, columns } = eta;
  for (let i = 0; offset && i < rows; i++) {
    for (let k = 0; k < columns; k++) data[i * columns + k] += offset[i];
  }
  return eta;
}
