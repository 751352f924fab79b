import type { Command } from 'commander';
import type { WorkerOptions } from '../../cluster/worker.ts';
import { examples, number } from '../flags.ts';
import { tell } from '../output.ts';

export function addWorker(program: Command): void {
  program
    .command('worker')
    .summary('work for fits that run on many machines')
    .description('Read files and compute for `rbfit fit --redis`, until stopped.')
    .requiredOption('--redis <url>', 'the Redis server; RBFIT_REDIS_PASSWORD may hold its password')
    .option('--root <folder>', 'read only below this folder (default: the current one)')
    .option('--threads <count>', 'cores to use (default: all)', number)
    .option('-q, --quiet', 'log nothing')
    .addHelpText(
      'after',
      examples(
        'rbfit worker --redis redis://queue:6379 --root /data',
        'rbfit fit part-*.parquet --target price --redis redis://queue:6379 -o model.json',
      ),
    )
    .action(run);
}

async function run({ quiet, ...options }: WorkerOptions & { quiet?: boolean }): Promise<void> {
  const { startWorker } = await import('../../cluster/worker.ts');
  const worker = await startWorker({ ...options, log: quiet ? undefined : tell });
  // Signing off lets fits move their work at once. A second signal ends the process without waiting.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => worker.close());
}
