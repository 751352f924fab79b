import { realpath, stat } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import type { Pass } from '../data/dataset.ts';
import { listPartitions, type Partition } from '../data/files/formats.ts';
import { readTable } from '../data/files/source.ts';
import { badData, show } from '../data/wording.ts';
import { levelSums } from '../design/effects.ts';
import { LocalTable } from '../design/local-table.ts';
import type { Recipe, Survey } from '../design/training-table.ts';
import type { Job } from '../engine/job.ts';
import { PASSES } from '../solve/passes.ts';
import { RbfitError } from '../support/errors.ts';
import type { Description, Plan, Request, Shard } from './protocol.ts';

/** A worker holds several shards of a fit, so each gets a part of the usual memory. */
const SHARD_BUDGET = 32 * 2 ** 20;

/** A task picks one of these by name. No code ever comes from Redis. */
const KNOWN_PASSES: readonly Pass<unknown, unknown>[] = [levelSums, ...PASSES];

/** What a worker does and holds for one fit. */
export class WorkerFit {
  private readonly root: string;
  private readonly fetch: (field: string) => Promise<unknown>;
  private readonly stopper = new AbortController();
  private readonly shards = new Map<number, Promise<{ table: LocalTable; survey: Survey }>>();
  private readonly recipes = new Map<string, Recipe>();
  readonly signal = this.stopper.signal;

  /** `root` is a real path. `fetch` gives a value that the fit has shared. */
  constructor(root: string, fetch: (field: string) => Promise<unknown>) {
    this.root = root;
    this.fetch = fetch;
  }

  async answer(request: Request, job: Job): Promise<unknown> {
    if (request.kind === 'describe') {
      const files = await Promise.all(request.paths.map((path) => this.locate(path)));
      const partitions: Partition[] = [];
      for (const [i, file] of files.entries()) {
        // Other workers may have their root elsewhere, so a partition keeps the path that the fit gave.
        for (const partition of await listPartitions(file)) partitions.push({ ...partition, path: request.paths[i] });
      }
      return { columns: await readTable(files, request.read).columns(), partitions } satisfies Description;
    }
    const { table, survey } = await this.hold(request.shard, request.plan, job);
    if (request.kind === 'survey') return survey;

    if (survey.rows !== request.rows) {
      const problem = `The part from ${show(request.shard.partitions[0].path)} had ${request.rows} rows, and now has ${survey.rows}.`;
      throw badData(`${problem} Give every worker the same files, and leave them unchanged during a fit.`);
    }
    const pass = KNOWN_PASSES.find(({ name }) => name === request.pass);
    if (!pass) throw new RbfitError('unavailable', `A worker has no pass ${show(request.pass)}. Update rbfit on it.`);
    const recipe = this.recipes.get(request.recipe) ?? ((await this.fetch(request.recipe)) as Recipe);
    this.recipes.set(request.recipe, recipe);
    return pass.run(table.blocks(recipe, request.start), await this.fetch(request.args), job);
  }

  async close(): Promise<void> {
    this.stopper.abort();
    await Promise.allSettled([...this.shards.values()].map(async (shard) => (await shard).table.close()));
  }

  /** Parses a shard the first time that it is needed here: in the survey, or after its last holder died. */
  private hold(shard: Shard, planField: string, job: Job) {
    const read = async () => {
      const plan = (await this.fetch(planField)) as Plan;
      const located = shard.partitions.map(async (partition) => ({
        ...partition,
        path: await this.locate(partition.path),
      }));
      const table = new LocalTable(readTable(await Promise.all(located), plan.read), SHARD_BUDGET);
      try {
        return { table, survey: await table.survey(plan.layout, job) };
      } catch (error) {
        await table.close();
        throw error;
      }
    };
    const held = this.shards.get(shard.index) ?? read();
    this.shards.set(shard.index, held);
    return held;
  }

  /** Links are followed before the check. One message serves every refusal, so it tells nothing of what lies outside. */
  private async locate(path: string): Promise<string> {
    const real = await realpath(resolve(this.root, path)).catch(() => '');
    if (real.startsWith(join(this.root, sep)) && (await stat(real)).isFile()) return real;
    throw badData(
      `A worker has no file ${JSON.stringify(path)} below its root, ${this.root}. ` +
        'Give paths relative to that folder, or start the workers with another --root.',
    );
  }
}
