/** The threads in one CUDA block. */
export const THREADS = 128;
export const WARP = 32;

/** A whole program, whose one kernel is named `run`. */
export const program = (parameters: string, body: string, definitions = '') => `
typedef long long Index;
struct Block {
  double *data;
  Index rows, columns, stride;
  __device__ double &operator()(Index i, Index j) const { return data[i * stride + j]; }
  __device__ double &operator[](Index at) const { return (*this)(at / columns, at % columns); }
};
#define THREAD ((Index)blockIdx.x * ${THREADS} + threadIdx.x)
#define LANE (threadIdx.x % ${WARP})
#define ACROSS(value, gap) __shfl_xor_sync(~0u, value, gap)

// The order of the additions is fixed, so every run gives the same bits.
__device__ double warpSum(double value) {
  for (int gap = ${WARP / 2}; gap > 0; gap /= 2) value += ACROSS(value, gap);
  return value;
}
${definitions}
extern "C" __global__ void __launch_bounds__(${THREADS}, 4) run(${parameters}) {${body}
}`;

const entrywise = (statement: string) =>
  program(
    'Block target, Block source',
    `
  Index i = THREAD / target.columns, j = THREAD % target.columns;
  if (i < target.rows) ${statement};`,
  );

/** Moves the entries from `first` on between a block and one row of staging memory. */
const staged = (statement: string) =>
  program('Block block, Index first, Block stage', `if (THREAD < stage.columns) ${statement};`);

export const BLOCK_PROGRAMS = {
  clear: entrywise('target(i, j) = 0'),
  copy: entrywise('target(i, j) = source(i, j)'),
  copyTransposed: entrywise('target(i, j) = source(j, i)'),
  multiplyEntries: entrywise('target(i, j) *= source(i, j)'),
  scaleRows: entrywise('target(i, j) *= source(0, i)'),
  write: staged('block[first + THREAD] = stage(0, THREAD)'),
  read: staged('stage(0, THREAD) = block[first + THREAD]'),
  rowSquares: program(
    'Block block, Block sums',
    `
  Index i = THREAD / ${WARP};
  if (i >= block.rows) return;
  double sum = 0;
  for (Index j = LANE; j < block.columns; j += ${WARP}) sum += block(i, j) * block(i, j);
  sums(0, i) = warpSum(sum);`,
  ),
};
