import { type Block, diagonal, download, type Engine, part, upload } from '../engine/engine.ts';
import { type Job, scoped } from '../engine/job.ts';
import { cholesky } from '../linalg/cholesky.ts';
import { addToDiagonal } from '../linalg/product.ts';
import { inverseDiagonal, inverseRoot, solveFactored, solveRows, substitute } from '../linalg/triangular.ts';
import { type Matrix, transpose } from '../support/matrix.ts';
import { scramble } from '../support/random.ts';
import { dot, sum } from '../support/vector.ts';

/** The inverse of one system's A = ΦᵀWΦ + λS, where S is the identity but for the free terms. */
export interface Factor {
  rank: number;
  /** L, with LLᵀ = A, where the factor is that. */
  lower?: Block;
  /** The coefficients that solve the system, one row a residual. */
  solution: Float64Array;
  /** Replaces each row by its product with A⁻¹. */
  solve(rows: Block): void;
  /** φᵀA⁻¹φ for each row φ. The rows are spoiled. */
  variances(rows: Block): Promise<Float64Array>;
  /** B, with BᵀB = A⁻¹. */
  root(): Promise<Matrix>;
  effectiveDof(): Promise<number>;
}

export interface Ridge {
  lambda: number;
  free: number;
}

/** A factor from the lower triangle L with LLᵀ = A. */
export function triangularFactor(job: Job, lower: Block, { lambda, free }: Ridge, solution: Float64Array): Factor {
  const { engine } = job;
  return {
    rank: lower.rows,
    lower,
    solution,
    solve: (rows) => solveFactored(engine, lower, rows),
    async variances(rows) {
      await solveRows(job, lower, rows);
      return engine.rowSquares(rows);
    },
    root: () => scoped(job, async () => transpose(download(engine, await inverseRoot(job, lower)))),
    async effectiveDof() {
      return lower.rows - (lambda && lambda * sum((await inverseDiagonal(job, lower)).subarray(free)));
    },
  };
}

/** Estimates ‖D A⁻¹ D‖ by inverse iteration, where D has `scales` on its diagonal. */
export function inverseNorm(engine: Engine, lower: Block, scales: Float64Array): number {
  const mark = engine.mark();
  const block = engine.allocate(1, lower.rows);
  let vector = scales.map((_, j) => scramble(j + 1) / 2 ** 31);
  let norm = Math.sqrt(dot(vector, vector));
  for (let round = 0; round < 2; round++) {
    for (let j = 0; j < vector.length; j++) vector[j] *= scales[j] / norm;
    engine.write(block, vector);
    solveFactored(engine, lower, block);
    vector = engine.read(block).map((value, j) => value * scales[j]);
    norm = Math.sqrt(dot(vector, vector));
  }
  engine.release(mark);
  return norm;
}

export interface GramFactor extends Factor {
  /** An estimate of ‖A⁻¹‖ once A is scaled to a unit diagonal. */
  inverseNorm: number;
  /** An estimate of the solution's relative error. */
  error: number;
  /** The weighted sum of squared residuals before the step, and after it. */
  before: number;
  after: number;
  /** A bound on the condition number of √W Φ, at some cost. */
  condition(): number;
}

/**
 * Factors a system that was linearized about the coefficients `about`, into `lower`, which may be the Gram matrix's
 * own corner. `shift` is the share by which the diagonal is raised. Gives nothing if rounding has made A indefinite.
 */
export async function factorGram(
  job: Job,
  gram: Block,
  lower: Block,
  ridge: Ridge,
  about: Float64Array,
  shift = 0,
): Promise<GramFactor | undefined> {
  const { engine } = job;
  const { lambda, free } = ridge;
  const count = lower.rows;
  const sides = part(gram, count, gram.rows - count, 0, count);
  const squares = engine.read(diagonal(gram));
  if (lower.address !== gram.address) engine.copy(part(gram, 0, count, 0, count), lower);
  const added = squares.subarray(0, count).map((square, j) => (j < free ? 0 : lambda) + shift * (square || 1));
  addToDiagonal(engine, lower, added);
  if (!(await cholesky(job, lower))) return undefined;

  const penalized = (at: number) => at % count >= free;
  const descent = engine.read(sides).map((slope, at) => slope - (penalized(at) ? lambda * about[at] : 0));
  const mark = engine.mark();
  const block = upload(engine, { data: descent, rows: sides.rows, columns: count });
  substitute(engine, lower, block);
  const gain = sum(engine.rowSquares(block));
  substitute(engine, lower, block, true);
  const solution = engine.read(block).map((step, at) => about[at] + step);
  engine.release(mark);

  const before = sum(squares.subarray(count));
  const penaltyRise = solution.reduce((rise, value, at) => rise + (penalized(at) ? value ** 2 - about[at] ** 2 : 0), 0);
  const scales = added.map((extra, j) => Math.sqrt(squares[j] + extra));
  const norm = inverseNorm(engine, lower, scales);
  return {
    ...triangularFactor(job, lower, ridge, solution),
    inverseNorm: norm,
    error: Number.EPSILON * Math.sqrt(count) * norm,
    before,
    after: before - gain - lambda * penaltyRise,
    condition: () => Math.sqrt(dot(scales, scales) * inverseNorm(engine, lower, new Float64Array(count).fill(1))),
  };
}
