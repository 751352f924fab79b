import { Features, type Structure } from '../design/basis.ts';
import { type Engine, part, rowBuffer, upload } from '../engine/engine.ts';
import { logitVariances } from '../formulas/softmax.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { type Kriging, krigingVariances } from './uncertainty-kriging.ts';
import { type Reach, remoteness } from './uncertainty-reach.ts';

/** One output's linear predictor has the variance floor + scale · shape + signal · remoteness. */
export interface OutputSpread {
  floor: number;
  scale: number;
  signal: number;
  /** That of a new observation of weight 1. */
  dispersion: number;
}

/** What a model knows of its own error. The shape comes from `roots` or from `kriging`, and with neither it is 0. */
export interface Uncertainty {
  /**
   * Lower triangles B, with BᵀB in proportion to the coefficients' covariance: one for each output, one that all
   * share, or one that spans the coefficients of every label.
   */
  roots?: Matrix[];
  kriging?: Kriging;
  reach?: Reach;
  outputs: OutputSpread[];
  /** The degrees of freedom behind the dispersions. */
  freedom: number;
  /** The training rows' mean weight, which a new row is taken to have. */
  weight: number;
}

/** Gives a value for each row and output. It holds engine memory until the caller releases it. */
type Variances = (x: Matrix, eta: Matrix) => Matrix;

/** The variances of the linear predictors, or of the logits of a multinomial's probabilities. */
export function predictorVariances(engine: Engine, structure: Structure, uncertainty: Uncertainty): Variances {
  const { roots, kriging, reach, outputs } = uncertainty;
  const shapeOf: Variances = roots
    ? rootVariances(engine, structure, roots)
    : kriging
      ? krigingVariances(engine, structure, kriging)
      : (x) => zeros(x.rows, 1);
  return (x, eta) => {
    const shapes = shapeOf(x, eta);
    const where = reach && remoteness(engine, structure, reach, x);
    const variances = zeros(x.rows, outputs.length);
    for (const [k, { floor, scale, signal }] of outputs.entries()) {
      for (let i = 0; i < x.rows; i++) {
        const inside = floor + scale * shapes.data[i * shapes.columns + (k % shapes.columns)];
        variances.data[i * outputs.length + k] = where ? where.slack[i] * inside + where.remote[i] * signal : inside;
      }
    }
    return variances;
  };
}

function rootVariances(engine: Engine, structure: Structure, roots: Matrix[]): Variances {
  const features = new Features(engine, structure);
  const { count } = features;
  const order = roots[0].rows;
  const blocks = roots.map((root) => upload(engine, root));
  const [designs, images] = [count, (order * order) / count].map((columns) => rowBuffer(engine, columns));
  return (x, eta) => {
    const [design, image] = [designs(x.rows), images(x.rows)];
    features.fill(x, design);
    if (order > count) {
      for (let k = 0; k < eta.columns; k++) {
        const root = part(blocks[0], 0, order, k * count, count);
        engine.multiply(design, root, part(image, 0, x.rows, k * order, order), { transposeB: true });
      }
      return logitVariances(eta, engine.read(image));
    }
    const variances = zeros(x.rows, roots.length);
    for (const [k, root] of blocks.entries()) {
      engine.multiply(design, root, image, { transposeB: true });
      const squares = engine.rowSquares(image);
      for (let i = 0; i < x.rows; i++) variances.data[i * roots.length + k] = squares[i];
    }
    return variances;
  };
}
