import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RbfitError } from '../../support/errors.ts';
import type { Scratch } from '../table.ts';

const abandoned = new FinalizationRegistry<number>(closeSync);

function inTemporaryFolder<T>(action: () => T): T {
  try {
    return action();
  } catch (cause) {
    const problem = `Cannot write a temporary file in ${tmpdir()} (${(cause as NodeJS.ErrnoException).code}).`;
    throw new RbfitError('unavailable', `${problem} Set TMPDIR to a folder with enough room.`, { cause });
  }
}

/** Its name is removed as soon as it is open, so the system reclaims it however the process ends. */
export class TemporaryFile {
  size = 0;
  private descriptor: number;

  constructor() {
    const path = join(tmpdir(), `rbfit-${randomUUID()}`);
    this.descriptor = inTemporaryFolder(() => openSync(path, 'ax+', 0o600));
    unlinkSync(path);
    abandoned.register(this, this.descriptor, this);
  }

  append(bytes: NodeJS.ArrayBufferView): void {
    inTemporaryFolder(() => writeFileSync(this.descriptor, bytes));
    this.size += bytes.byteLength;
  }

  read<T extends NodeJS.ArrayBufferView>(into: T, position: number): T {
    readSync(this.descriptor, into, 0, into.byteLength, position);
    return into;
  }

  close(): void {
    if (abandoned.unregister(this)) closeSync(this.descriptor);
    this.descriptor = -1;
  }
}

export function createScratch(): Scratch {
  const file = new TemporaryFile();
  const entries: { position: number; length: number }[] = [];
  return {
    async append(values) {
      entries.push({ position: file.size, length: values.length });
      file.append(values);
    },
    read: async (index) => file.read(new Float64Array(entries[index].length), entries[index].position),
    close: async () => file.close(),
  };
}
