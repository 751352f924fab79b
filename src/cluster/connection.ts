import { once } from 'node:events';
import type { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { badOption } from '../data/wording.ts';
import { RbfitError } from '../support/errors.ts';
import { ownQueue, QUEUE_PREFIX, SILENCE_MILLISECONDS, WORKERS_KEY } from './protocol.ts';

const CONNECT_MILLISECONDS = 5000;
const RETRY_MILLISECONDS = 500;
/** A fit gives up on a lost or frozen server, while a worker waits for it to come back. */
const PATIENCE = {
  fit: { retries: 20, commandTimeout: 60_000 },
  worker: { retries: Infinity, commandTimeout: undefined },
};

type BullMq = typeof import('bullmq');

/** A connection to Redis, and the queues on it. */
export class Connection {
  readonly bullmq: BullMq;
  readonly redis: Redis;
  /** The server's host and port. Messages show this and never the URL, which may hold a password. */
  readonly address: string;
  private readonly queues = new Map<string, Queue>();
  private retries: number;

  private constructor(bullmq: BullMq, Client: typeof Redis, url: string, role: keyof typeof PATIENCE) {
    const { retries, commandTimeout } = PATIENCE[role];
    this.bullmq = bullmq;
    this.address = addressOf(url);
    this.retries = retries;
    this.redis = new Client(url, {
      password: process.env.RBFIT_REDIS_PASSWORD,
      commandTimeout,
      maxRetriesPerRequest: null,
      retryStrategy: (attempt) => (attempt > this.retries ? null : RETRY_MILLISECONDS),
    });
    // After the first connection, failures reach the caller through the commands that they affect.
    this.redis.on('error', () => {});
  }

  static async open(url: string, role: keyof typeof PATIENCE): Promise<Connection> {
    const [bullmq, { Redis }] = await Promise.all([import('bullmq'), import('ioredis')]).catch((cause) => {
      throw new RbfitError('unavailable', 'A cluster needs two more packages. Run: npm install bullmq ioredis', {
        cause,
      });
    });
    const connection = new Connection(bullmq, Redis, url, role);
    const { redis } = connection;
    try {
      await once(redis, 'ready', { signal: AbortSignal.timeout(CONNECT_MILLISECONDS) });
    } catch (error) {
      redis.disconnect();
      throw connection.failure(error);
    }
    return connection;
  }

  /** The cause is left off, because the client attaches the command that failed, password and all. */
  failure(error: unknown): RbfitError {
    const { name, message, code } = error as NodeJS.ErrnoException;
    const cause = name === 'AbortError' ? 'no answer' : (message || code)?.replace(/\.$/, '');
    return new RbfitError(
      'unavailable',
      `Cannot use Redis at ${this.address} (${cause}). ` +
        'Check that redis-server is running, and that the URL and password are right.',
    );
  }

  queue(name: string): Queue {
    const known = this.queues.get(name);
    if (known) return known;
    const queue = new this.bullmq.Queue(name, {
      connection: this.redis,
      prefix: QUEUE_PREFIX,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    });
    this.queues.set(
      name,
      queue.on('error', () => {}),
    );
    return queue;
  }

  async announce(worker: string): Promise<void> {
    await this.redis.zadd(WORKERS_KEY, await this.now(), worker);
  }

  async forget(worker: string): Promise<void> {
    await this.redis.zrem(WORKERS_KEY, worker);
    await this.queue(ownQueue(worker)).obliterate({ force: true });
  }

  /** The workers that are alive. What the others left in Redis is removed. */
  async liveWorkers(): Promise<string[]> {
    const oldest = (await this.now()) - SILENCE_MILLISECONDS;
    for (const worker of await this.redis.zrangebyscore(WORKERS_KEY, '-inf', `(${oldest}`)) await this.forget(worker);
    return this.redis.zrangebyscore(WORKERS_KEY, oldest, '+inf');
  }

  /** BullMQ's copies of the connection share the retry rule, and cannot be closed while they wait for a lost server. */
  stopRetrying(): void {
    this.retries = 0;
  }

  /** Runs `tidy` if the server is there to take it. Keys that it would have removed expire or are swept later. */
  async close(tidy: () => Promise<unknown>): Promise<void> {
    if (this.redis.status === 'ready') await tidy().catch(() => {});
    this.redis.disconnect();
  }

  /** The machines' clocks may differ, so the server's is used. */
  private async now(): Promise<number> {
    const [seconds, microseconds] = await this.redis.time();
    return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
  }
}

function addressOf(url: unknown): string {
  const parsed = URL.parse(String(url));
  // A password with a bare / or # spills into the other parts, so none of a malformed URL is shown.
  if (
    parsed &&
    /^rediss?:$/.test(parsed.protocol) &&
    parsed.hostname &&
    /^\/?\d*$/.test(parsed.pathname + parsed.hash)
  ) {
    return `${parsed.hostname}:${parsed.port || 6379}`;
  }
  throw badOption(
    'redis must be a URL such as redis://:password@host:6379, with any symbols in the password percent-encoded.',
  );
}
