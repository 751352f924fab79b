import { dot, plusScaled, rescale } from '../support/vector.ts';

/** Limited-memory BFGS: what the recent steps have shown of a function's curvature. */
export class StepHistory {
  readonly #length: number;
  #pairs: { step: Float64Array; change: Float64Array; product: number }[] = [];

  constructor(length: number) {
    this.#length = length;
  }

  get empty(): boolean {
    return this.#pairs.length === 0;
  }

  clear(): void {
    this.#pairs = [];
  }

  /** `change` is how much the gradient rose over `step`. */
  add(step: Float64Array, change: Float64Array): void {
    const product = dot(step, change);
    if (!(product > 0)) return;
    this.#pairs.push({ step, change, product });
    if (this.#pairs.length > this.#length) this.#pairs.shift();
  }

  /**
   * The step to take, given the negative gradient and a first guess at the inverse of the curvature. With `rescaled`,
   * only the shape of that guess counts, and the last step sets its size.
   */
  direction(descent: Float64Array, precondition = (vector: Float64Array) => vector, rescaled = true): Float64Array {
    const rest = descent.slice();
    const shares = this.#pairs.toReversed().map(({ step, change, product }) => {
      const share = dot(step, rest) / product;
      plusScaled(rest, -share, change, rest);
      return share;
    });
    const vector = precondition(rest);
    const last = this.#pairs.at(-1);
    if (rescaled && last) rescale(vector, 0, last.product / dot(last.change, precondition(last.change)), vector);
    for (const { step, change, product } of this.#pairs) {
      plusScaled(vector, (shares.pop() as number) - dot(change, vector) / product, step, vector);
    }
    return vector;
  }
}
