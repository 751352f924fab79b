import { randomUUID } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import manifest from '../../package.json' with { type: 'json' };
import type { Job } from '../engine/job.ts';
import { RbfitError } from '../support/errors.ts';
import type { Connection } from './connection.ts';
import {
  bellKey,
  FIT_LEASE_MILLISECONDS,
  fitKey,
  HEARTBEAT_MILLISECONDS,
  ownQueue,
  type Reply,
  type Request,
  RUNNING,
  SHARED_QUEUE,
  type Task,
} from './protocol.ts';

const WAIT_SECONDS = 0.25;
const NO_WORKER_MILLISECONDS = 5000;
const MAX_ATTEMPTS = 5;

/** A task that has been sent. */
interface Ticket {
  task: Task;
  queue: string;
  id: string;
  attempts: number;
}

/** Sends one fit's requests to the workers, and sends again those that a dead worker took with it. */
export class Dispatcher {
  private readonly connection: Connection;
  private readonly fit = randomUUID();
  private readonly key = fitKey(this.fit);
  /** By shard, the worker that holds its rows. */
  private readonly holders = new Map<number, string>();
  private lease?: NodeJS.Timeout;
  private fields = 0;
  workers: string[] = [];

  constructor(connection: Connection) {
    this.connection = connection;
  }

  async open(): Promise<void> {
    const { redis } = this.connection;
    await this.guard(redis.multi().hset(this.key, RUNNING, 1).pexpire(this.key, FIT_LEASE_MILLISECONDS).exec());
    // A renewal that fails is made up for by the next.
    const renew = () => redis.pexpire(this.key, FIT_LEASE_MILLISECONDS).catch(() => {});
    this.lease = setInterval(renew, FIT_LEASE_MILLISECONDS / 10).unref();
  }

  async close(): Promise<void> {
    clearInterval(this.lease);
    await this.connection.close(() => this.connection.redis.del(this.key, bellKey(this.fit)));
  }

  /** Puts a value where workers can fetch it, and gives its field. */
  async share(value: unknown): Promise<string> {
    const field = this.newField();
    await this.guard(this.connection.redis.hset(this.key, field, serialize(value)));
    return field;
  }

  async withdraw(...fields: string[]): Promise<void> {
    await this.guard(this.connection.redis.hdel(this.key, ...fields));
  }

  /** The results in the order of the requests, whichever finishes first. */
  async *results<Result>(requests: Request[], job: Job): AsyncIterable<Result> {
    const { redis } = this.connection;
    this.workers = await this.guard(this.connection.liveWorkers());
    const tasks = requests.map((request) => ({
      version: manifest.version,
      fit: this.fit,
      reply: this.newField(),
      request,
    }));
    const tickets = await this.guard(Promise.all(tasks.map((task) => this.send(task, this.queueFor(task.request), 1))));
    let checked = performance.now();
    let staffed = checked;

    while (tickets.length > 0) {
      await job.pause();
      const { request, reply: field } = tickets[0].task;
      const bytes = await this.guard(redis.hgetBuffer(this.key, field));
      if (bytes) {
        const reply: Reply = deserialize(bytes);
        if ('error' in reply) throw new RbfitError(reply.error.code, reply.error.message);
        if ('shard' in request) this.holders.set(request.shard.index, reply.worker);
        tickets.shift();
        await this.withdraw(field);
        yield reply.result as Result;
        continue;
      }
      await this.guard(redis.blpop(bellKey(this.fit), WAIT_SECONDS));
      if (performance.now() - checked < HEARTBEAT_MILLISECONDS) continue;
      await this.guard(this.resendLost(tickets));
      checked = performance.now();
      if (this.workers.length > 0) staffed = checked;
      else if (checked - staffed > NO_WORKER_MILLISECONDS) throw this.noWorker();
    }
  }

  private queueFor(request: Request): string {
    const holder = 'shard' in request ? this.holders.get(request.shard.index) : undefined;
    return holder && this.workers.includes(holder) ? ownQueue(holder) : SHARED_QUEUE;
  }

  private async send(task: Task, queue: string, attempts: number): Promise<Ticket> {
    const id = `${this.fit}-${task.reply}-${attempts}`;
    await this.connection.queue(queue).add(task.request.kind, task, { jobId: id });
    return { task, queue, id, attempts };
  }

  /** BullMQ hands on a stalled task in the shared queue. This covers dead workers' own queues, and tasks that failed. */
  private async resendLost(tickets: Ticket[]): Promise<void> {
    const { connection } = this;
    if (!(await connection.redis.hexists(this.key, RUNNING))) {
      throw new RbfitError(
        'unavailable',
        `Redis at ${connection.address} has lost this fit, as after a restart. Run it again.`,
      );
    }
    this.workers = await connection.liveWorkers();
    const staffed = new Set([SHARED_QUEUE, ...this.workers.map(ownQueue)]);
    const check = async ({ task, queue, id, attempts }: Ticket, i: number) => {
      // A worker replies before its task is removed, so the reply must be looked for last.
      if (staffed.has(queue) && (await connection.queue(queue).getJobState(id)) !== 'unknown') return;
      if (await connection.redis.hexists(this.key, task.reply)) return;
      if (attempts === MAX_ATTEMPTS) {
        throw new RbfitError(
          'unavailable',
          `Workers lost one task ${attempts} times. Check their logs, and the memory of Redis.`,
        );
      }
      tickets[i] = await this.send(task, SHARED_QUEUE, attempts + 1);
    };
    await Promise.all(tickets.map(check));
  }

  private noWorker(): RbfitError {
    const problem = `No worker is connected to Redis at ${this.connection.address}.`;
    return new RbfitError('unavailable', `${problem} Run rbfit worker --redis URL on each machine, and fit again.`);
  }

  private newField(): string {
    return String(this.fields++);
  }

  private guard<Result>(command: Promise<Result>): Promise<Result> {
    return command.catch((error) => {
      throw error instanceof RbfitError ? error : this.connection.failure(error);
    });
  }
}
