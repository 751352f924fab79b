import { type Dataset, inMemory, type Pass } from '../data/dataset.ts';
import { checkReadOptions, type ReadOptions } from '../data/files/options.ts';
import { matchColumn, noSuchColumn } from '../data/names.ts';
import { GATHER, joinRows } from '../data/sample.ts';
import { badOption } from '../data/wording.ts';
import type { Layout } from '../design/records.ts';
import { mergeSurvey, type Recipe, type Survey, TrainingTable } from '../design/training-table.ts';
import type { Job } from '../engine/job.ts';
import { Connection } from './connection.ts';
import { Dispatcher } from './dispatcher.ts';
import type { Description, Plan, Request, Shard } from './protocol.ts';

/** Several, so that faster workers take more and a dead one's share is spread. Each costs a reply in every pass. */
const SHARDS_PER_WORKER = 4;
/** The search has methods that need every row at hand, and uses them up to this size. */
const SMALL = { rows: 200_000, values: 2 ** 23 };

export interface ClusterOptions {
  /** Such as `redis://:password@host:6379`. */
  redis: string;
  /** How to read the files: the options of `readTable`. */
  read?: ReadOptions;
  /** Columns to ignore. */
  exclude?: readonly string[];
}

/** Files that workers read. Only summaries of their rows, and a sample, come here. */
export class RemoteTable extends TrainingTable {
  private readonly url: string;
  private readonly paths: string[];
  private readonly read: ReadOptions;
  private readonly exclude: readonly string[];
  private dispatcher?: Dispatcher;
  private shards: Shard[] = [];
  private plan = '';
  private counts: number[] = [];

  constructor(paths: string | readonly string[], { redis, read = {}, exclude = [] }: ClusterOptions) {
    super();
    this.url = redis;
    this.paths = [paths].flat();
    this.read = read;
    this.exclude = [exclude].flat().map(String);
    if (this.paths.length === 0 || this.paths.some((path) => typeof path !== 'string' || path === '-')) {
      throw badOption('A cluster fits to files that its workers can read. Give their paths.');
    }
    checkReadOptions(read);
  }

  async columns(job: Job): Promise<readonly string[]> {
    const { paths, read } = this;
    const request: Request = { kind: 'describe', paths, read };
    const { columns, partitions } = await this.gather<Description>([request], (first) => first, job);
    const { workers } = await this.connect();
    const count = Math.max(1, Math.min(partitions.length, SHARDS_PER_WORKER * workers.length));
    const edge = (index: number) => Math.floor((index * partitions.length) / count);
    this.shards = Array.from({ length: count }, (_, index) => ({
      index,
      partitions: partitions.slice(edge(index), edge(index + 1)),
    }));
    const excluded = this.exclude.map((name) => {
      const found = matchColumn(name, columns);
      if (found === undefined) throw badOption(`exclude: ${noSuchColumn(name, columns)}`);
      return found;
    });
    return columns.filter((name) => !excluded.includes(name));
  }

  async survey(layout: Layout, job: Job): Promise<Survey> {
    const dispatcher = await this.connect();
    const plan = await dispatcher.share({ layout, read: this.read } satisfies Plan);
    this.plan = plan;
    const requests = this.shards.map((shard): Request => ({ kind: 'survey', shard, plan }));
    const surveyed = (survey: Survey) => job.advance(this.counts.push(survey.rows) / requests.length);
    return this.gather(requests, mergeSurvey, job, surveyed);
  }

  stream(recipe: Recipe): Dataset {
    const { plan, counts } = this;
    let shared: string | undefined;
    const run = async <Args, Result>(pass: Pass<Args, Result>, args: Args, job: Job): Promise<Result> => {
      const dispatcher = await this.connect();
      shared ??= await dispatcher.share(recipe);
      const common = {
        kind: 'pass',
        plan,
        recipe: shared,
        pass: pass.name,
        args: await dispatcher.share(args),
      } as const;
      const requests: Request[] = [];
      let start = 0;
      for (const shard of this.shards) {
        const rows = counts[shard.index];
        if (rows > 0) requests.push({ ...common, shard, start, rows });
        start += rows;
      }
      const result = await this.gather<Result>(requests, (first, second) => pass.merge(first, second, job), job);
      await dispatcher.withdraw(common.args);
      return result;
    };
    return { count: counts.reduce((sum, rows) => sum + rows, 0), run };
  }

  /** A small table is fetched whole, which is quicker than passes over the network and gives the model of one process. */
  async encode(recipe: Recipe, job: Job): Promise<Dataset> {
    const data = this.stream(recipe);
    if (data.count > SMALL.rows || data.count * recipe.encoding.columns.length > SMALL.values) return data;
    const everyRow = Float64Array.from({ length: data.count }, (_, i) => i);
    const rows = joinRows(await data.run(GATHER, everyRow, job));
    await this.close();
    return inMemory(rows);
  }

  async close(): Promise<void> {
    await this.dispatcher?.close();
    this.dispatcher = undefined;
  }

  private async connect(): Promise<Dispatcher> {
    if (this.dispatcher) return this.dispatcher;
    this.dispatcher = new Dispatcher(await Connection.open(this.url, 'fit'));
    await this.dispatcher.open();
    return this.dispatcher;
  }

  private async gather<Result>(
    requests: Request[],
    merge: (first: Result, second: Result) => Result | Promise<Result>,
    job: Job,
    inspect?: (result: Result) => void,
  ): Promise<Result> {
    let merged: { result: Result } | undefined;
    for await (const result of (await this.connect()).results<Result>(requests, job)) {
      inspect?.(result);
      merged = { result: merged ? await merge(merged.result, result) : result };
    }
    return merged?.result as Result;
  }
}
