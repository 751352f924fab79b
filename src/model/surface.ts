import { Features, featureCount, type Structure } from '../design/basis.ts';
import { predictorSlopes } from '../design/slopes.ts';
import type { Engine } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import type { Patchwork } from '../solve/patchwork.ts';
import type { Matrix } from '../support/matrix.ts';

/** The fitted function, from encoded rows to linear predictors. */
export interface Surface {
  readonly outputs: number;
  /** Roughly the basis functions that one row touches. */
  readonly size: number;
  /** Present when the surface is one sum over one basis. */
  readonly global?: { structure: Structure; coefficients: Matrix };
  /** Present when it is a blend of many small ones. */
  readonly local?: Patchwork;
  /** The rows to take at once, if more than usual pay. */
  readonly batchRows?: number;
  /** The function holds engine memory until the caller releases it. */
  predictor(engine: Engine): (x: Matrix, offset?: Float64Array) => Matrix;
  /** The predictors of as many as `batchRows` rows, with pauses. */
  predictBatch?(job: Job, x: Matrix, offset?: Float64Array): Promise<Matrix>;
  /** ∂η/∂x, with one row for each row and output. */
  slopes(engine: Engine, x: Matrix): Matrix;
}

export function globalSurface(structure: Structure, coefficients: Matrix): Surface {
  return {
    outputs: coefficients.rows,
    size: featureCount(structure),
    global: { structure, coefficients },
    predictor: (engine) => new Features(engine, structure).predictor(coefficients),
    slopes: (engine, x) => predictorSlopes(engine, structure, coefficients, x),
  };
}
