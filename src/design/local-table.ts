import { type Dataset, inMemory, type RowBlock, type Rows } from '../data/dataset.ts';
import { packColumns, Spool } from '../data/spool.ts';
import type { Column, TableSource } from '../data/table.ts';
import { isTableSource, type TableInput, toSource } from '../data/table-input.ts';
import { badData } from '../data/wording.ts';
import type { Job } from '../engine/job.ts';
import { zeros } from '../support/matrix.ts';
import { writeHeldOutEffects } from './effects.ts';
import { encodeFeatures, encodeTargets } from './encode-cells.ts';
import { type Field, type Layout, RecordReader, type Records } from './records.ts';
import { outputCount } from './rules.ts';
import { addCells, emptyTally, type Tally } from './tally.ts';
import { type Recipe, type Survey, TrainingTable } from './training-table.ts';

const MEMORY_BUDGET = 128 * 2 ** 20;
const EXTRAS = ['weights', 'offset', 'groups'] as const;

/** A table that this process reads. Its cells are kept as numbers, with text as codes, and encoded from there. */
export class LocalTable extends TrainingTable {
  private readonly source: TableSource;
  private readonly held: boolean;
  private readonly budget: number;
  private readonly spool: Spool;
  private layout: Layout = { features: [], targets: [] };
  private extras: (typeof EXTRAS)[number][] = [];
  /** For each feature and then each target, what makes a column of its stored numbers. */
  private readers: ((values: Float64Array) => Column)[] = [];
  private count = 0;

  /** `budget` is the most bytes of a source's rows to hold in memory. */
  constructor(input: TableInput, budget = MEMORY_BUDGET) {
    super();
    this.source = toSource(input);
    this.budget = budget;
    this.held = !isTableSource(input);
    this.spool = new Spool(this.held ? Infinity : budget, () => this.source.scratch?.());
  }

  columns(): Promise<readonly string[]> {
    return this.source.columns();
  }

  async survey(layout: Layout, job: Job): Promise<Survey> {
    this.layout = layout;
    this.extras = EXTRAS.filter((role) => layout[role] || (role === 'offset' && layout.exposure));
    const survey = emptySurvey(layout);
    for await (const block of packColumns(this.scan(survey, job), this.width)) {
      await this.spool.append(block);
      await job.pause();
    }
    this.count = survey.rows;
    this.readers = [...survey.features, ...survey.targets].map(columnReader);
    return { ...survey, notes: [...(this.source.notes ?? [])] };
  }

  stream(recipe: Recipe): Dataset {
    return { count: this.count, run: (pass, args, job) => pass.run(this.blocks(recipe), args, job) };
  }

  async encode(recipe: Recipe, job: Job): Promise<Dataset> {
    const { count } = this;
    const columns = recipe.encoding.columns.length;
    const outputs = outputCount(recipe.encoding);
    // A table that the caller holds in memory is not streamed unless its categories make it far larger.
    const allowed = Math.max(this.budget, this.held ? 2 * this.spool.bytes : 0);
    if (count * (columns + outputs + this.extras.length) * 8 > allowed) return this.stream(recipe);

    const rows: Rows = { x: zeros(count, columns), y: zeros(count, outputs) };
    for (const role of this.extras) rows[role] = new Float64Array(count);
    for await (const block of this.blocks(recipe)) {
      rows.x.data.set(block.x.data, block.start * columns);
      rows.y.data.set(block.y.data, block.start * outputs);
      for (const role of this.extras) rows[role]?.set(block[role] ?? [], block.start);
      await job.pause();
    }
    await this.close();
    return inMemory(rows);
  }

  /** The training rows. `first` is the index of the first in the whole dataset. */
  async *blocks(recipe: Recipe, first = 0): AsyncIterable<RowBlock> {
    const { spool, width } = this;
    let start = first;
    for await (const packed of spool.complete
      ? spool.blocks()
      : packColumns(this.scan(emptySurvey(this.layout)), width)) {
      const records = this.unpack(packed, recipe);
      const { weights, offset, groups } = records;
      const x = encodeFeatures(recipe.encoding, records);
      writeHeldOutEffects(recipe, records, start, x);
      yield { x, y: encodeTargets(recipe.encoding, records), weights, offset, groups, start };
      start += records.rows;
    }
    if (start - first !== this.count) {
      throw badData(`The source gave ${this.count} rows, and then ${start - first}. It must not change during a fit.`);
    }
  }

  close(): Promise<void> {
    return this.spool.close();
  }

  private get width(): number {
    return this.layout.features.length + this.layout.targets.length + this.extras.length;
  }

  /** Parses the source, adds each block to the survey, and gives its columns as numbers. */
  private async *scan(survey: Survey, job?: Job): AsyncIterable<Float64Array[]> {
    const reader = new RecordReader(this.layout, await this.source.columns());
    for await (const block of this.source.blocks(reader.request)) {
      const records = reader.read(block);
      const untargeted = records.selection?.untargeted ?? 0;
      job?.advance(block.fraction ?? 0);
      survey.rows += records.rows;
      survey.untargeted += untargeted;
      survey.weightless += block.rows - records.rows - untargeted;
      yield [
        ...survey.features.map((tally, j) => addCells(tally, records.features[j], records.weights)),
        ...survey.targets.map((tally, k) => addCells(tally, records.targets[k], records.weights)),
        ...this.extras.map((role) => records[role] as Float64Array),
      ];
    }
    reader.checkLengths();
  }

  private unpack(packed: Float64Array, recipe: Recipe): Records {
    const rows = packed.length / this.width;
    const values = (j: number) => packed.subarray(j * rows, (j + 1) * rows);
    const column = (j: number) => this.readers[j](values(j));
    const records: Records = {
      rows,
      features: recipe.features.map(({ source }) => column(source)),
      targets: this.layout.targets.map((_, k) => column(this.layout.features.length + k)),
      locate: () => 'a row that changed during the fit',
    };
    for (const [k, role] of this.extras.entries()) records[role] = values(this.readers.length + k);
    return records;
  }
}

function emptySurvey({ features, targets }: Layout): Survey {
  const tally = ({ name, listsNumbers = false }: Field) => emptyTally(name, listsNumbers);
  return {
    rows: 0,
    untargeted: 0,
    weightless: 0,
    features: features.map(tally),
    targets: targets.map(tally),
    notes: [],
  };
}

function columnReader({ type = 'number', distinct }: Tally): (values: Float64Array) => Column {
  if (type !== 'text') return (values) => ({ type, values });
  const levels = Array.from(distinct?.codes.keys() ?? [], String);
  return (values) => {
    const codes = new Int32Array(values.length);
    for (let i = 0; i < values.length; i++) codes[i] = Number.isNaN(values[i]) ? -1 : values[i];
    return { type, codes, levels };
  };
}
