import type { MatrixInput } from '../data/matrix-input.ts';
import { isTableSource, type TableInput } from '../data/table-input.ts';
import {
  type EncodedInput,
  type EncodeOptions,
  type Encoding,
  encodeInput,
  encodePoints,
  encodeSource,
} from '../design/encoding.ts';
import type { Label } from '../design/inputs.ts';
import { toRawCoefficients } from '../design/polynomial.ts';
import { type JobOptions, withEngine, withJob } from '../engine/start.ts';
import type { ResponseSpec } from '../formulas/families.ts';
import { createResponse, type Response } from '../formulas/response.ts';
import { RbfitError } from '../support/errors.ts';
import { type Matrix, rowRange, zeros } from '../support/matrix.ts';
import { checkOptions } from './check-options.ts';
import { describe } from './describe.ts';
import { type SavedModel, save } from './format.ts';
import { type Interval, type IntervalOptions, intervalAround } from './interval.ts';
import { ASYNC_RULES, INTERVAL_RULES, PREDICT_RULES, SAVE_RULES } from './options.ts';
import type { Summary } from './summary.ts';
import type { Surface } from './surface.ts';
import { basisValues, coefficientNames } from './terms.ts';
import { predictorVariances, type Uncertainty } from './uncertainty.ts';

export type Input = MatrixInput | TableInput;
export type PredictOptions = EncodeOptions;

/** All that a model is. */
export interface ModelParts {
  encoding: Encoding;
  response: ResponseSpec;
  surface: Surface;
  summary: Summary;
  uncertainty?: Uncertainty;
}

/** Rows are taken this many basis values at a time, so that scratch memory does not grow with them. */
const SLAB_BLOCKS = 64;
const MOST_SLAB_ROWS = 8192;
const INTERVAL_SLAB_ROWS = 256;
const MOST_ASYNC_ROWS = 2 ** 18;

/** A fitted model. Results are row-major, and nothing that it returns shares memory with it. */
export class Model {
  readonly summary: Summary;
  readonly #parts: ModelParts;
  readonly #response: Response;

  /** @internal For the other parts of this package. */
  static partsOf(model: Model): ModelParts {
    return model.#parts;
  }

  /** @internal */
  constructor(parts: ModelParts) {
    this.summary = parts.summary;
    this.#parts = parts;
    this.#response = createResponse(parts.response);
  }

  /** The caller's columns that the model reads, in the order of `gradient`. */
  get features(): string[] {
    return [...this.#parts.encoding.features];
  }

  get targets(): string[] {
    return [...this.#parts.encoding.targets];
  }

  /** All labels, sorted. A multinomial model has one output for each. */
  get labels(): Label[] | undefined {
    return this.#parts.encoding.labels?.slice();
  }

  /** The label whose probability a binomial model predicts. */
  get positive(): Label | undefined {
    return this.#parts.encoding.positive;
  }

  get outputs(): number {
    return this.#parts.surface.outputs;
  }

  /** In the units of x. */
  get centers(): Matrix {
    const { global, local } = this.#parts.surface;
    const centers = local?.sites ?? global?.structure.radial?.centers;
    return centers ? { ...centers, data: centers.data.slice() } : zeros(0, this.#parts.encoding.columns.length);
  }

  get widths(): Float64Array {
    const { global, local } = this.#parts.surface;
    if (local) return new Float64Array(local.sites.rows).fill(local.spline.width);
    return global?.structure.radial?.widths.slice() ?? new Float64Array();
  }

  /** The polynomial part, then one for each center; output by output. */
  get coefficients(): Float64Array {
    const { structure, coefficients } = this.#global('coefficients');
    return toRawCoefficients(structure.polynomial, coefficients).data;
  }

  get coefficientNames(): string[] {
    return coefficientNames(this.#global('coefficientNames').structure, this.#parts.encoding, this.outputs);
  }

  /** The mean, rows × outputs, computed on the calling thread. */
  predict(x: Input, options?: PredictOptions): Float64Array {
    const input = this.#encode(x, options);
    const eta = this.#predictors(input);
    if (!this.#response.linear) this.#response.means(eta, eta.data);
    return eta.data;
  }

  /** The same on all cores or a GPU. It also takes a table source. */
  async predictAsync(x: Input, options?: PredictOptions & JobOptions): Promise<Float64Array> {
    const { encoding, surface } = this.#parts;
    const checked = checkOptions(options, ASYNC_RULES);
    return withJob(checked, async (job) => {
      const predict = surface.predictor(job.engine);
      const entries = SLAB_BLOCKS * job.engine.granularity.blockEntries;
      const size = Math.min(Math.ceil(entries / Math.max(surface.size, 256)), MOST_ASYNC_ROWS);
      const pieces: Float64Array[] = [];
      job.stage('predicting', 1);
      const inputs = isTableSource(x) ? encodeSource(encoding, x, checked) : [encodeInput(encoding, x, checked)];
      for await (const input of inputs) {
        const means = new Float64Array(input.x.rows * this.outputs);
        for (const [row, slab] of slabsOf(input, surface.batchRows ?? size)) {
          const eta = (await surface.predictBatch?.(job, slab.x, slab.offset)) ?? predict(slab.x, slab.offset);
          this.#response.means(eta, means.subarray(row * this.outputs));
          if (!isTableSource(x)) job.advance(row / input.x.rows);
          await job.pause();
        }
        pieces.push(means);
      }
      return concatenate(pieces);
    });
  }

  /** The likeliest label of each row. */
  classify(x: Input, options?: PredictOptions): Label[] {
    const { labels, positive } = this.#parts.encoding;
    if (!labels) throw new RbfitError('unavailable', 'This model predicts numbers, not labels. Use predict.');
    const shares = this.predict(x, options);
    if (positive !== undefined) {
      const negative = labels.find((label) => label !== positive) as Label;
      return Array.from(shares, (share) => (share > 0.5 ? positive : negative));
    }
    return Array.from({ length: shares.length / labels.length }, (_, i) => {
      const row = shares.subarray(i * labels.length, (i + 1) * labels.length);
      return labels[row.indexOf(Math.max(...row))];
    });
  }

  /** ∂ŷ/∂x in the units of x, rows × outputs × features. It is 0 for a category. */
  gradient(x: Input, options?: PredictOptions): Float64Array {
    const { encoding, surface } = this.#parts;
    const { linear } = this.#response;
    const { allowUnseen } = checkOptions(options, PREDICT_RULES);
    const input = linear ? { x: encodePoints(encoding, x, allowUnseen) } : this.#encode(x, options);
    const width = encoding.features.length;
    const gradient = new Float64Array(input.x.rows * this.outputs * width);
    for (const [row, slab] of slabsOf(input, this.#slabRows)) {
      const slopes = withEngine((engine) => surface.slopes(engine, slab.x));
      const out = gradient.subarray(row * this.outputs * width);
      for (const [j, { feature, kind }] of encoding.columns.entries()) {
        for (let i = 0; kind === 'value' && i < slopes.rows; i++)
          out[i * width + feature] = slopes.data[i * slopes.columns + j];
      }
      if (!linear) this.#response.meanGradient(this.#predictors(slab), out, width);
    }
    return gradient;
  }

  /** Where a new observation, or the mean, lies with the chance `level`. */
  interval(x: Input, options?: IntervalOptions): Interval {
    const { level, kind, weights, ...rest } = checkOptions(options, INTERVAL_RULES);
    const { structure } = this.#global('interval');
    const { uncertainty } = this.#parts;
    if (!uncertainty) {
      const cause = 'it was saved without them, or has too few rows to show its error';
      throw new RbfitError('unavailable', `This model has no intervals: ${cause}. Fit it again, or on more rows.`);
    }
    const input = this.#encode(x, rest);
    const eta = this.#predictors(input);
    const variances = zeros(eta.rows, eta.columns);
    withEngine((engine) => {
      const variancesOf = predictorVariances(engine, structure, uncertainty);
      for (const [row, slab] of slabsOf(input, INTERVAL_SLAB_ROWS))
        variances.data.set(variancesOf(slab.x, rowRange(eta, row, row + slab.x.rows)).data, row * eta.columns);
    });
    return intervalAround(eta, variances, this.#response, uncertainty, { level, kind, weights });
  }

  /** The basis values, rows × centers, with no intercept column. */
  transform(x: Input, options?: Pick<PredictOptions, 'allowUnseen'>): Float64Array {
    const { structure } = this.#global('transform');
    const points = encodePoints(this.#parts.encoding, x, checkOptions(options, PREDICT_RULES).allowUnseen);
    return withEngine((engine) => basisValues(engine, structure, points));
  }

  /** `{ intervals: false }` gives a smaller file that only lacks `interval`. `JSON.stringify` passes a key instead. */
  toJSON(options?: { intervals?: boolean } | string): SavedModel {
    const { intervals = true } = checkOptions(typeof options === 'string' ? undefined : options, SAVE_RULES);
    return save(intervals ? this.#parts : { ...this.#parts, uncertainty: undefined });
  }

  /** What was chosen, the error to expect and which columns matter, for people to read. */
  toString(): string {
    return [describe(this.#parts), ...this.summary.warnings.map((warning) => `Warning: ${warning}`)].join('\n\n');
  }

  get #slabRows(): number {
    return this.#parts.surface.batchRows ?? MOST_SLAB_ROWS;
  }

  #encode(x: Input, options: PredictOptions | undefined): EncodedInput {
    const checked = checkOptions(options, PREDICT_RULES);
    if (checked.exposure !== undefined && this.#parts.response.link !== 'log') {
      throw new RbfitError('invalid-option', 'exposure needs a model with the log link. Use offset instead.');
    }
    return encodeInput(this.#parts.encoding, x, checked);
  }

  #predictors(input: EncodedInput): Matrix {
    return withEngine((engine) => {
      const predict = this.#parts.surface.predictor(engine);
      if (input.x.rows <= MOST_SLAB_ROWS) return predict(input.x, input.offset);
      const eta = zeros(input.x.rows, this.outputs);
      for (const [row, { x, offset }] of slabsOf(input, this.#slabRows))
        eta.data.set(predict(x, offset).data, row * eta.columns);
      return eta;
    });
  }

  #global(member: string) {
    const { global } = this.#parts.surface;
    if (global) return global;
    throw new RbfitError('unavailable', `A local interpolant has no ${member}. Use method 'dense' on fewer points.`);
  }
}

function* slabsOf({ x, offset }: EncodedInput, size: number): Iterable<[number, EncodedInput]> {
  for (let row = 0; row < x.rows; row += size) {
    const end = Math.min(row + size, x.rows);
    yield [row, { x: rowRange(x, row, end), offset: offset?.subarray(row, end) }];
  }
}

function concatenate(pieces: Float64Array[]): Float64Array {
  if (pieces.length === 1) return pieces[0];
  const all = new Float64Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    all.set(piece, at);
    at += piece.length;
  }
  return all;
}
