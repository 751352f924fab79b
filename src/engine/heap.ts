import { RbfitError } from '../support/errors.ts';
import { HEAP_START, MOST_PAGES, PAGE_BYTES } from './layout.ts';

const ALIGNMENT = 64;
const FIRST_PAGES = 32;

/** The Wasm memory and who holds which part of it. A view stays valid for what it covered, even after growth. */
export class Heap {
  readonly memory = new WebAssembly.Memory({ initial: FIRST_PAGES, maximum: MOST_PAGES, shared: true });
  numbers = new Float64Array(this.memory.buffer);
  singles = new Float32Array(this.memory.buffer);
  pages = FIRST_PAGES;
  /** The taken byte ranges, in rising order. */
  readonly #taken: { start: number; end: number }[] = [];

  /** The byte address of the first gap that is large enough. */
  take(bytes: number): number {
    const size = Math.max(1, Math.ceil(bytes / ALIGNMENT)) * ALIGNMENT;
    let start = HEAP_START;
    let index = 0;
    while (index < this.#taken.length && this.#taken[index].start - start < size) start = this.#taken[index++].end;
    // Vector code may read a little past the end of a block.
    this.#cover(start + size + ALIGNMENT);
    this.#taken.splice(index, 0, { start, end: start + size });
    return start;
  }

  free(address: number): void {
    const index = this.#taken.findLastIndex(({ start }) => start === address);
    this.#taken.splice(index, 1);
  }

  #cover(end: number): void {
    const needed = Math.ceil(end / PAGE_BYTES);
    if (needed <= this.pages) return;
    // Each growth is slow, and untouched pages cost nothing, so grow generously.
    const pages = Math.max(needed, Math.min(2 * this.pages, MOST_PAGES));
    try {
      this.memory.grow(pages - this.pages);
    } catch (cause) {
      const message = `This needs ${(end / 2 ** 30).toFixed(1)} GB of working memory, which is more than there is (4 GB at most). Use fewer centers.`;
      throw new RbfitError('too-large', message, { cause });
    }
    this.pages = pages;
    this.numbers = new Float64Array(this.memory.buffer);
    this.singles = new Float32Array(this.memory.buffer);
  }
}
