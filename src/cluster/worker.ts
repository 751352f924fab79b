import { randomUUID } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { deserialize, serialize } from 'node:v8';
import * as z from 'zod/mini';
import manifest from '../../package.json' with { type: 'json' };
import { badOption, show } from '../data/wording.ts';
import { withJob } from '../engine/start.ts';
import { checkOptions, type Rules, rule } from '../model/check-options.ts';
import { JOB_RULES } from '../model/options.ts';
import { RbfitError } from '../support/errors.ts';
import { Connection } from './connection.ts';
import {
  bellKey,
  FIT_LEASE_MILLISECONDS,
  fitKey,
  HEARTBEAT_MILLISECONDS,
  ownQueue,
  QUEUE_PREFIX,
  type Reply,
  RUNNING,
  SHARED_QUEUE,
  SILENCE_MILLISECONDS,
  type Task,
} from './protocol.ts';
import { WorkerFit } from './worker-fit.ts';

export interface WorkerOptions {
  /** Such as `redis://:password@host:6379`. */
  redis: string;
  /** Only files below this folder are read, and relative paths start from it. The default is the current folder. */
  root?: string;
  /** The most threads to use. The default is one a core. */
  threads?: number;
  /** Gets a line when the worker is ready, when it starts a task and when something fails. */
  log?: (line: string) => void;
}

export interface RunningWorker {
  /** Stops at once. Other workers take over what it was doing. */
  close(): Promise<void>;
}

const WORKER_RULES: Rules<WorkerOptions> = {
  // The connection checks the URL, so that no message repeats it.
  redis: rule(z.unknown(), 'a URL'),
  root: rule(z.string(), "a folder's path"),
  threads: JOB_RULES.threads,
  log: JOB_RULES.onProgress,
};

/** Serves fits until it is closed. Resolves once it is ready for tasks. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { redis: url, root: folder = '.', threads, log = () => {} } = checkOptions(options, WORKER_RULES);
  const root = await realpath(folder).catch(() => undefined);
  if (!root || !(await stat(root)).isDirectory())
    throw badOption(`root must be a folder, and ${show(folder)} is not one.`);

  const connection = await Connection.open(url, 'worker');
  const worker = new ClusterWorker(connection, { root, threads, log });
  await worker.start().catch(async (error) => {
    await worker.close();
    throw connection.failure(error);
  });
  log(`Serving ${root} through Redis at ${connection.address}.`);
  return worker;
}

type Settings = Pick<WorkerOptions, 'threads'> & Required<Pick<WorkerOptions, 'root' | 'log'>>;

class ClusterWorker implements RunningWorker {
  private readonly name = randomUUID();
  private readonly connection: Connection;
  private readonly settings: Settings;
  private readonly fits = new Map<string, WorkerFit>();
  private readonly consumers: { close(force: boolean): Promise<void> }[] = [];
  private heartbeat?: NodeJS.Timeout;
  private lastFault = '';

  constructor(connection: Connection, settings: Settings) {
    this.connection = connection;
    this.settings = settings;
  }

  async start(): Promise<void> {
    const { bullmq, redis } = this.connection;
    await this.connection.announce(this.name);
    this.heartbeat = setInterval(() => this.beat().catch((error) => this.report(error)), HEARTBEAT_MILLISECONDS);
    for (const queue of [SHARED_QUEUE, ownQueue(this.name)]) {
      const consumer = new bullmq.Worker<Task>(queue, ({ data }) => this.serve(data), {
        connection: redis,
        prefix: QUEUE_PREFIX,
        lockDuration: SILENCE_MILLISECONDS,
        stalledInterval: 2 * HEARTBEAT_MILLISECONDS,
      });
      consumer.on('error', (error) => this.report(error)).on('failed', (_, error) => this.report(error));
      this.consumers.push(consumer);
      await consumer.waitUntilReady();
    }
  }

  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    this.connection.stopRetrying();
    await Promise.all(this.consumers.map((consumer) => consumer.close(true)));
    await Promise.all([...this.fits.values()].map((fit) => fit.close()));
    await this.connection.close(() => this.connection.forget(this.name));
  }

  private async beat(): Promise<void> {
    // While the server is away, commands would only pile up.
    if (this.connection.redis.status !== 'ready') return;
    await this.connection.announce(this.name);
    for (const [id, fit] of this.fits) {
      if (await this.isRunning(id)) continue;
      this.fits.delete(id);
      await fit.close();
    }
  }

  private async serve(task: Task): Promise<void> {
    if (!(await this.isRunning(task.fit))) return;
    const { redis } = this.connection;
    const key = fitKey(task.fit);
    const fetch = async (field: string) => {
      const bytes = await redis.hgetBuffer(key, field);
      if (!bytes) throw new RbfitError('unavailable', 'A task came too late: its fit has moved on.');
      return deserialize(bytes);
    };
    const fit = this.fits.get(task.fit) ?? new WorkerFit(this.settings.root, fetch);
    this.fits.set(task.fit, fit);
    const reply = await this.answer(task, fit);
    if (fit.signal.aborted) return;
    const bell = bellKey(task.fit);
    await redis
      .multi()
      .hsetnx(key, task.reply, serialize(reply))
      .rpush(bell, 1)
      .pexpire(key, FIT_LEASE_MILLISECONDS)
      .pexpire(bell, FIT_LEASE_MILLISECONDS)
      .exec();
  }

  private async answer({ version, request }: Task, fit: WorkerFit): Promise<Reply> {
    const { threads, log } = this.settings;
    try {
      if (version !== manifest.version) {
        const problem = `A worker runs rbfit ${manifest.version}, and the fit runs ${version}.`;
        throw new RbfitError('unavailable', `${problem} Install the same version everywhere.`);
      }
      if ('shard' in request)
        log(`Shard ${request.shard.index + 1}: ${request.kind === 'pass' ? request.pass : 'reading'}`);
      const result = await withJob({ threads, signal: fit.signal }, (job) => fit.answer(request, job));
      return { worker: this.name, result };
    } catch (error) {
      const { code, message } =
        error instanceof RbfitError ? error : new RbfitError('unavailable', `A worker failed: ${error}`);
      if (!fit.signal.aborted) log(message);
      return { worker: this.name, error: { code, message } };
    }
  }

  private async isRunning(fit: string): Promise<boolean> {
    return (await this.connection.redis.hexists(fitKey(fit), RUNNING)) === 1;
  }

  /** A lost server fails every retry in the same way, and once is enough to say so. */
  private report({ message }: Error): void {
    if (message !== this.lastFault) this.settings.log(`Redis at ${this.connection.address}: ${message}`);
    this.lastFault = message;
  }
}
