/** Byte addresses and sizes that the Wasm code and its caller agree on. */

/** 32-bit words through which the threads share work. The busy ones lie on cache lines of their own. */
export const CONTROL = {
  unfinished: 64,
  sleepers: 128,
  wakeUps: 132,
  sharers: 136,
  pages: 140,
  failed: 144,
  operation: 192,
};
/** The operation's arguments, as float64. */
export const ARGUMENTS = 200;
/** A failed worker's message, as UTF-16. */
export const FAILURE_TEXT = 512;
export const FAILURE_LENGTH = 256;
export const EXP_TABLE = 1024;
export const LOG_TABLE = 3072;
/** Each thread's queue, on a cache line of its own: the count of its unclaimed tasks, then the index at which they end. */
export const QUEUES = 8192;
export const QUEUE_BYTES = 64;
export const MOST_THREADS = 128;
export const HEAP_START = QUEUES + MOST_THREADS * QUEUE_BYTES;

/** Each thread's private bytes. */
export const SCRATCH_BYTES = 32768;
export const PAGE_BYTES = 65536;
export const MOST_PAGES = 65536;

/** The side of the register tile, and the rows in one packed panel. */
export const PANEL = 4;
/** The rows and columns of the output that one task of a matrix product covers. */
export const PRODUCT_TILE = { rows: 32, columns: 64 };
export const PACK_ROWS = 32;
/** A coarse product rounds runs of this many rows together, in panels of this many columns. */
export const COARSE = { depth: 256, panel: 8, bytes: 8 * (16 + 2 * 256) };
/** The right-hand sides that one task of a triangular solve carries in registers. */
export const SOLVE_ROWS = 16;
export const LARGEST_TRIANGLE = 128;
export const BASIS_ROWS = 16;
export const VECTOR_ROWS = 32;
export const VECTOR_COLUMNS = 128;
/** The columns that one task of a batch of rotations carries in registers. */
export const ROTATE_COLUMNS = 16;

/** Each kernel's entries in the function table: its value, its slope, and its value in float32. */
export const FORMULA_VARIANTS = ['value', 'slope', 'single'] as const;
export type FormulaVariant = (typeof FORMULA_VARIANTS)[number];

/** The tasks into which a batch of small splines is split. Each has matrices of its own. */
export const SPLINE_TASKS = 16;

/** The rows of a covariance matrix that one task of a batch covers. */
export const COVARIANCE_ROWS = 16;

/** Moving one number takes as long as about this many floating-point operations. */
export const MOVE_COST = 8;
