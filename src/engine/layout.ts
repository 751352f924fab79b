/** Byte addresses and sizes that the Wasm code and its caller agree on. */

/** 32-bit words through which the threads share work. The busy ones lie on cache lines of their own. */
export const CONTROL = {
  unclaimed: 0,
  unfinished: 64,
  sleepers: 128,
  wakeUps: 132,
  helpersAllowed: 136,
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
export const HEAP_START = 8192;

/** Each thread's private bytes. */
export const SCRATCH_BYTES = 32768;
export const PAGE_BYTES = 65536;
export const MOST_PAGES = 65536;

/** The side of the register tile, and the rows in one packed panel. */
export const PANEL = 4;
/** The rows and columns of the output that one task of a matrix product covers. */
export const PRODUCT_TILE = { rows: 32, columns: 64 };
export const PACK_ROWS = 32;
/** The right-hand sides that one task of a triangular solve carries in registers. */
export const SOLVE_ROWS = 16;
export const LARGEST_TRIANGLE = 128;
export const BASIS_ROWS = 16;
export const VECTOR_ROWS = 32;
export const VECTOR_COLUMNS = 128;
/** The columns that one task of a batch of rotations carries in registers. */
export const ROTATE_COLUMNS = 16;

/** The tasks into which a batch of small splines is split. Each has matrices of its own. */
export const SPLINE_TASKS = 16;

/** Moving one number takes as long as about this many floating-point operations. */
export const MOVE_COST = 8;
