import type { Rows } from '../data/dataset.ts';
import type { Polynomial } from '../design/polynomial.ts';
import type { CpuEngine } from '../engine/cpu.ts';
import { SplineBatch, type SplineRecord, suitsBatch } from '../engine/cpu-splines.ts';
import type { Block } from '../engine/engine.ts';
import { KERNELS } from '../formulas/kernels.ts';
import { type Matrix, zeros } from '../support/matrix.ts';
import { range } from '../support/vector.ts';
import type { Spline } from './spline.ts';

/** Points that tell a term from the earlier ones less well than this need the solver that can drop it. */
const WEAK_TERM = 1e-6;

export interface PatchProblem {
  /** Rows of the pool. Solving reorders them. */
  members: Int32Array;
  /** Its shift is also the origin for distances. */
  polynomial: Polynomial;
}

export interface PatchSolution {
  coefficients: Matrix;
  residuals: Matrix;
}

/**
 * Solves many small definite Euclidean interpolants at once, about ten times as fast as the general solver would.
 * One that is large, degenerate or spoiled by rounding gets no solution here.
 */
export function solveQuickly(
  engine: CpuEngine,
  spline: Spline,
  pool: Rows,
  problems: PatchProblem[],
): (PatchSolution | undefined)[] {
  const { terms, factor } = problems[0].polynomial;
  const live = [...terms.keys()].filter((t) => terms[t].every((axis) => factor[axis] > 0));
  const shape = { ...spline, dimensions: pool.x.columns, terms: live.length, outputs: pool.y.columns };
  const counts = problems.map(({ members }) => (suitsBatch(shape, members.length) ? members.length : 0));
  if (!counts.some(Boolean)) return [];
  const mark = engine.mark();
  const batch = new SplineBatch(engine, shape, counts);
  const recipes = problems.map((problem, index) => {
    const recipe = counts[index]
      ? fillRecord(engine.heap, batch.record(index), problem, pool, live, spline.smoothing)
      : undefined;
    if (!recipe) batch.skip(index);
    return recipe;
  });
  batch.solve();
  const sign = KERNELS[spline.kernel].sign ?? 1;
  const solutions = recipes.map((recipe, index) =>
    recipe && batch.isSolved(index)
      ? readRecord(engine.heap, batch.record(index), problems[index], recipe, live, sign)
      : undefined,
  );
  engine.release(mark);
  return solutions;
}

/** Gives each cardinal function's coefficients of the live terms, or nothing if there are no such functions. */
function fillRecord(
  heap: Float64Array,
  record: SplineRecord,
  problem: PatchProblem,
  pool: Rows,
  live: number[],
  smoothing: number,
): number[][] | undefined {
  const { members, polynomial } = problem;
  const { points, cardinals, nuggets, values } = record;
  const count = members.length;
  gather(heap, points, pool.x, members, polynomial.shift);
  for (const [t, term] of live.entries()) {
    const row = cardinals.address + t * cardinals.stride;
    heap.fill(1, row, row + count);
    for (const axis of polynomial.terms[term]) {
      const [from, factor] = [points.address + axis * points.stride, polynomial.factor[axis]];
      for (let i = 0; i < count; i++) heap[row + i] *= heap[from + i] * factor;
    }
  }
  const recipe = toCardinals(heap, record, members);
  gather(heap, values, pool.y, members);
  for (let i = 0; smoothing > 0 && i < count; i++)
    heap[nuggets.address + i] = smoothing / (pool.weights?.[members[i]] ?? 1);
  return recipe;
}

function gather(heap: Float64Array, to: Block, { data, columns }: Matrix, members: Int32Array, shift?: number[]): void {
  for (let j = 0; j < columns; j++) {
    const [row, origin] = [to.address + j * to.stride, shift ? shift[j] : 0];
    for (let i = 0; i < members.length; i++) heap[row + i] = data[members[i] * columns + j] - origin;
  }
}

/** Gauss–Jordan elimination on the terms' values, which moves the points that it pivots on to the front. */
function toCardinals(
  heap: Float64Array,
  { points, cardinals }: SplineRecord,
  members: Int32Array,
): number[][] | undefined {
  const { address, rows: terms, stride } = cardinals;
  const count = members.length;
  const recipe = range(terms).map((t) => range(terms).map((u) => Number(t === u)));
  for (let t = 0; t < terms; t++) {
    const row = address + t * stride;
    let anchor = t;
    for (let i = t + 1; i < count; i++) if (Math.abs(heap[row + i]) > Math.abs(heap[row + anchor])) anchor = i;
    const pivot = heap[row + anchor];
    if (Math.abs(pivot) < WEAK_TERM) return undefined;
    swap(members, t, anchor);
    for (let at = points.address; at < address + terms * stride; at += stride) swap(heap, at + t, at + anchor);
    for (let i = t; i < count; i++) heap[row + i] /= pivot;
    for (let v = 0; v < terms; v++) recipe[t][v] /= pivot;
    for (let u = 0; u < terms; u++) {
      if (u === t) continue;
      const other = address + u * stride;
      const share = heap[other + t];
      for (let i = t; i < count; i++) heap[other + i] -= share * heap[row + i];
      for (let v = 0; v < terms; v++) recipe[u][v] -= share * recipe[t][v];
    }
  }
  return recipe;
}

function swap(values: Float64Array | Int32Array, a: number, b: number): void {
  const kept = values[a];
  values[a] = values[b];
  values[b] = kept;
}

/** What the kernel leaves unexplained at the anchors is the polynomial's to explain. */
function readRecord(
  heap: Float64Array,
  record: SplineRecord,
  { members, polynomial }: PatchProblem,
  recipe: number[][],
  live: number[],
  sign: number,
): PatchSolution {
  const { cardinals, nuggets, values, weights } = record;
  const { rows: outputs, stride } = values;
  const [count, terms] = [members.length, polynomial.terms.length];
  const coefficients = zeros(outputs, terms + count);
  const residuals = zeros(count, outputs);
  for (let k = 0; k < outputs; k++) {
    const [unexplained, first] = [values.address + k * stride, k * coefficients.columns];
    for (let i = 0; i < count; i++) {
      const weight = heap[weights.address + k * stride + i];
      let residual = heap[unexplained + i] + sign * heap[nuggets.address + i] * weight;
      for (let t = 0; t < live.length; t++)
        residual -= heap[unexplained + t] * heap[cardinals.address + t * stride + i];
      coefficients.data[first + terms + i] = weight;
      residuals.data[i * outputs + k] = residual;
    }
    for (const [t, shares] of recipe.entries()) {
      for (const [u, share] of shares.entries()) coefficients.data[first + live[u]] += share * heap[unexplained + t];
    }
  }
  return { coefficients, residuals };
}
