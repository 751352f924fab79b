import { type Rows, selectRows, sliceRows } from '../data/dataset.ts';
import { type TableInput, toSource } from '../data/table-input.ts';
import { badData, show } from '../data/wording.ts';
import { type EncodeOptions, encodeSource } from '../design/encoding.ts';
import { type JobOptions, withJob } from '../engine/start.ts';
import { xLogX } from '../formulas/families.ts';
import { createResponse, type Response } from '../formulas/response.ts';
import { totalDeviance } from '../solve/sweep.ts';
import type { Matrix } from '../support/matrix.ts';
import { checkOptions } from './check-options.ts';
import { Model } from './model.ts';
import { ASYNC_RULES } from './options.ts';

/** How well a model predicts a table. The means are weighted where the table has the model's column of weights. */
export interface Evaluation {
  rows: number;
  /** Rows that have no target or a weight of 0, and do not count. */
  leftOut: number;
  meanDeviance: number;
  /** For numbers. Several targets are pooled, and `r2` is their average; it is absent where a target is constant. */
  rmse?: number;
  mae?: number;
  r2?: number;
  /** For labels and proportions. */
  logLoss?: number;
  accuracy?: number;
}

const SLAB_ROWS = 8192;

/** Reads the table once, a block at a time. */
export async function evaluate(
  model: Model,
  table: TableInput,
  options?: EncodeOptions & JobOptions,
): Promise<Evaluation> {
  const { encoding, response, surface } = Model.partsOf(model);
  const checked = checkOptions(options, ASYNC_RULES);
  const scores = new Scores(createResponse(response), surface.outputs, encoding.targets);
  let seen = 0;
  await withJob(checked, async (job) => {
    const predict = surface.predictor(job.engine);
    for await (const block of encodeSource(encoding, toSource(table), { ...checked, targets: true })) {
      const rows = scorable(block as Rows);
      seen += block.x.rows;
      for (let start = 0; start < rows.x.rows; start += SLAB_ROWS) {
        const slab = sliceRows(rows, start, Math.min(start + SLAB_ROWS, rows.x.rows));
        scores.add(predict(slab.x, slab.offset), slab);
        await job.pause();
      }
    }
  });
  if (scores.rows === 0) throw badData(`No row has a value of ${show(encoding.targets[0])} to compare with.`);
  return { rows: scores.rows, leftOut: seen - scores.rows, ...scores.metrics() };
}

function scorable(rows: Rows): Rows {
  const { y, weights } = rows;
  const kept: number[] = [];
  for (let i = 0; i < y.rows; i++) {
    let usable = weights?.[i] !== 0;
    for (let k = 0; k < y.columns; k++) usable &&= !Number.isNaN(y.data[i * y.columns + k]);
    if (usable) kept.push(i);
  }
  return kept.length === y.rows ? rows : selectRows(rows, kept);
}

/** Running weighted sums. */
class Scores {
  rows = 0;
  private readonly response: Response;
  private readonly targets: readonly string[];
  private readonly labelled: boolean;
  /** By output: the target's mean and squared deviations so far, and the squared errors. */
  private readonly outputs: { mean: number; spread: number; squares: number }[];
  private weight = 0;
  private deviance = 0;
  private absolute = 0;
  private entropy = 0;
  private correct = 0;

  constructor(response: Response, outputs: number, targets: readonly string[]) {
    this.response = response;
    this.targets = targets;
    this.labelled = response.spec.family === 'binomial' || response.coupled;
    this.outputs = Array.from({ length: outputs }, () => ({ mean: 0, spread: 0, squares: 0 }));
  }

  add(eta: Matrix, rows: Rows): void {
    const { y, weights } = rows;
    for (const [i, value] of y.data.entries()) {
      const reason = this.response.rejects(value);
      if (reason) throw badData(`The target ${show(this.targets[i % y.columns])} has ${value}, but ${reason}.`);
    }
    this.deviance += totalDeviance(this.response, eta, rows);
    this.rows += y.rows;
    const means = new Float64Array(y.data.length);
    this.response.means(eta, means);
    for (let i = 0; i < y.rows; i++) {
      const weight = weights?.[i] ?? 1;
      this.weight += weight;
      if (this.labelled) this.addShares(y.data, means, i * y.columns, weight);
      else this.addNumbers(y.data, means, i * y.columns, weight);
    }
  }

  metrics(): Omit<Evaluation, 'rows' | 'leftOut'> {
    const { outputs, weight } = this;
    const meanDeviance = this.deviance / weight;
    const cases = weight * (this.response.coupled ? 1 : outputs.length);
    if (this.labelled) {
      return { meanDeviance, logLoss: (this.deviance / 2 + this.entropy) / cases, accuracy: this.correct / cases };
    }
    const total = (term: (output: (typeof outputs)[number]) => number) => outputs.reduce((sum, o) => sum + term(o), 0);
    const r2 = 1 - total(({ squares, spread }) => squares / spread) / outputs.length;
    const rmse = Math.sqrt(total(({ squares }) => squares) / cases);
    return { meanDeviance, rmse, mae: this.absolute / cases, ...(Number.isFinite(r2) && { r2 }) };
  }

  private addNumbers(y: Float64Array, means: Float64Array, first: number, weight: number): void {
    for (let k = 0; k < this.outputs.length; k++) {
      const output = this.outputs[k];
      const error = y[first + k] - means[first + k];
      const deviation = y[first + k] - output.mean;
      output.mean += deviation * (weight / this.weight);
      output.spread += weight * deviation * (y[first + k] - output.mean);
      output.squares += weight * error * error;
      this.absolute += weight * Math.abs(error);
    }
  }

  /** A proportion counts as that share of right answers. Its own entropy is what deviance leaves out of log loss. */
  private addShares(y: Float64Array, means: Float64Array, first: number, weight: number): void {
    const end = first + this.outputs.length;
    if (this.response.coupled) {
      const shares = means.subarray(first, end);
      this.correct += weight * y[first + shares.indexOf(Math.max(...shares))];
      return;
    }
    for (let i = first; i < end; i++) {
      this.correct += weight * (means[i] > 0.5 ? y[i] : 1 - y[i]);
      this.entropy -= weight * (xLogX(y[i]) + xLogX(1 - y[i]));
    }
  }
}
