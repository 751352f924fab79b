import { type Block, download, type Engine, part, upload } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { multiplyTriangles, solveRows, substitute } from '../linalg/triangular.ts';
import type { Matrix } from '../support/matrix.ts';
import { inverseNorm } from './factor.ts';
import { factorKernelMatrix, type RadialStructure, sideCondition } from './kernel-matrix.ts';

/** A whitening as plain data, to send with a pass. */
export interface PackedWhitening {
  span: Matrix;
  root: Matrix;
}

/**
 * The change of coefficients w = Π L⁻ᵀ u under which the kernel penalty, with its side condition, is the ridge penalty.
 * Applying it to the features before their products are summed keeps HᵀH far better conditioned.
 * It acts on the last columns of a block: those of the centers.
 */
export class Whitening {
  /** The share of a row of whitened features that is rounding noise. */
  readonly noise: number;
  readonly #engine: Engine;
  readonly #span: Block;
  readonly #root: Block;

  static async of(job: Job, structure: RadialStructure): Promise<Whitening> {
    const { span } = await sideCondition(job, structure);
    const root = job.engine.allocate(span.columns, span.columns);
    // Below this the matrix is rounding noise, which whitening would blow up.
    const { typical, jitter } = await factorKernelMatrix(job, structure, span, root, 0, 16 * Number.EPSILON);
    const amplification = inverseNorm(job.engine, root, new Float64Array(root.rows).fill(1));
    const noise = jitter * Math.sqrt(amplification / typical / root.rows);
    return new Whitening(job.engine, upload(job.engine, span), root, noise);
  }

  static unpack(engine: Engine, { span, root }: PackedWhitening): Whitening {
    return new Whitening(engine, upload(engine, span), upload(engine, root));
  }

  private constructor(engine: Engine, span: Block, root: Block, noise = 0) {
    this.noise = noise;
    this.#engine = engine;
    this.#span = span;
    this.#root = root;
  }

  /** The directions that the side condition removes. */
  get constraints(): number {
    return this.#span.rows;
  }

  pack(): PackedWhitening {
    return { span: download(this.#engine, this.#span), root: download(this.#engine, this.#root) };
  }

  /** Whitens rows of features or of gradients, in place. */
  async whiten(job: Job, rows: Block): Promise<void> {
    const radial = this.#radialPart(rows);
    this.#project(radial);
    await solveRows(job, this.#root, radial);
  }

  /**
   * A function that whitens rows and then applies `lower`⁻¹ to them, in one solve instead of two. It holds a block of
   * the size of `lower`.
   */
  async followedBy(job: Job, lower: Block): Promise<(rows: Block) => Promise<void>> {
    const both = this.#engine.allocate(lower.rows, lower.rows);
    const count = this.#root.rows;
    const terms = lower.rows - count;
    this.#engine.copy(part(lower, 0, terms), part(both, 0, terms));
    await multiplyTriangles(job, this.#root, part(lower, terms, count), part(both, terms, count));
    return (rows) => {
      this.#project(this.#radialPart(rows));
      return solveRows(job, both, rows);
    };
  }

  /** The model's own coefficients for each row of whitened ones. */
  restored(whitened: Matrix): Matrix {
    const engine = this.#engine;
    const mark = engine.mark();
    const rows = upload(engine, whitened);
    const radial = this.#radialPart(rows);
    substitute(engine, this.#root, radial, true);
    this.#project(radial);
    const coefficients = download(engine, rows);
    engine.release(mark);
    return coefficients;
  }

  #radialPart(rows: Block): Block {
    return part(rows, 0, rows.rows, rows.columns - this.#root.rows);
  }

  #project(rows: Block): void {
    if (this.constraints === 0) return;
    const engine = this.#engine;
    const mark = engine.mark();
    const along = engine.allocate(rows.rows, this.constraints);
    engine.multiply(rows, this.#span, along, { transposeB: true });
    engine.multiply(along, this.#span, rows, { scale: -1, accumulate: true });
    engine.release(mark);
  }
}
