import type { Arithmetic } from '../../formulas/arithmetic.ts';
import { type Formula, KERNELS, type KernelName, slopeOf } from '../../formulas/kernels.ts';
import { program, WARP } from './source.ts';

/** A warp takes a panel of this many points against a panel of centers, and keeps all their distances in registers. */
export const POINT_PANEL = 8;
const CENTERS_A_LANE = 4;
export const CENTER_PANEL = WARP * CENTERS_A_LANE;

/** Prints a formula as the body of a C function of `square` and `alphaSquare`. */
function print(formula: Formula): string {
  const lines: string[] = [];
  const named = (expression: string) => {
    const name = `t${lines.length}`;
    lines.push(`double ${name} = ${expression};`);
    return name;
  };
  const constant = (value: number) => value.toExponential();
  const ops: Arithmetic<string> = {
    constant,
    add: (a, b) => named(`${a} + ${b}`),
    subtract: (a, b) => named(`${a} - ${b}`),
    multiply: (a, b) => named(`${a} * ${b}`),
    divide: (a, b) => named(`${a} / ${b}`),
    sqrt: (a) => named(`sqrt(${a})`),
    decay: (a) => named(`exp(-(${a}))`),
    log: (a) => named(`log(${a})`),
    atLeast: (a, floor) => named(`fmax(${a}, ${constant(floor)})`),
  };
  const result = formula(ops, 'square', 'alphaSquare');
  return `${lines.join(' ')} return ${result};`;
}

/**
 * Each row of `panels` holds `size` points, one axis after another. The last point fills out the last panel.
 * Each row of `axes` is a coordinate, its shift and its factor.
 */
export const PACK = program(
  'Block points, Block axes, Block panels, Index size',
  `
  Index i = THREAD / axes.rows, a = THREAD % axes.rows;
  if (i >= panels.rows * size) return;
  double value = points(min(i, points.rows - 1), (Index)axes(a, 0));
  panels(i / size, a * size + i % size) = (value - axes(a, 1)) * axes(a, 2);`,
);

/** `scales` is one row: α², then each center's 1 / width². */
const BASIS = 'Block points, Block centers, Block scales';

/** Differences are taken directly: the dot-product form would lose half the digits near a center. */
const tile = (manhattan: boolean) => `
#define EACH_POINT _Pragma("unroll") for (int p = 0; p < ${POINT_PANEL}; p++)
#define EACH_CENTER _Pragma("unroll") for (int c = 0; c < ${CENTERS_A_LANE}; c++)
#define POINT (group * ${POINT_PANEL} + p)
#define CENTER (panel * ${CENTER_PANEL} + c * ${WARP} + LANE)
#define CENTER_COUNT (scales.columns - 1)

// z² from each point of a group to this lane's centers in a panel.
struct Tile {
  double squares[${POINT_PANEL}][${CENTERS_A_LANE}] = {};
  __device__ __forceinline__ Tile(${BASIS}, Index group, Index panel) {
    const double2 *pairs = (const double2 *)&points(group, 0);
    const double *lanes = &centers(panel, LANE);
    #pragma unroll 2
    for (int axes = points.columns / ${POINT_PANEL}; axes > 0; axes--) {
      EACH_POINT EACH_CENTER {
        double2 pair = __ldg(pairs + p / 2);
        double gap = (p % 2 ? pair.y : pair.x) - __ldg(lanes + c * ${WARP});
        squares[p][c] += ${manhattan ? 'fabs(gap)' : 'gap * gap'};
      }
      pairs += ${POINT_PANEL / 2};
      lanes += ${CENTER_PANEL};
    }
    EACH_CENTER {
      double scale = scales(0, 1 + min(CENTER, CENTER_COUNT - 1));
      EACH_POINT squares[p][c] = ${manhattan ? 'squares[p][c] * ' : ''}squares[p][c] * scale;
    }
  }
};`;

const phi = (body: string) => `
__device__ __forceinline__ double phi(double square, double alphaSquare) { ${body} }`;

/** A warp for each pair of panels. */
const EVALUATE = `
  Index group = THREAD / ${WARP} / centers.rows, panel = THREAD / ${WARP} % centers.rows;
  if (group >= points.rows) return;
  double alphaSquare = scales(0, 0);
  Tile tile(points, centers, scales, group, panel);
  EACH_POINT EACH_CENTER {
    double value = phi(tile.squares[p][c], alphaSquare);
    if (POINT < out.rows && CENTER < CENTER_COUNT) out(POINT, CENTER) = value;
  }`;

/** A warp for each group of points. */
const COMBINE = `
  Index group = THREAD / ${WARP};
  if (group >= points.rows) return;
  double alphaSquare = scales(0, 0), sums[${POINT_PANEL}] = {};
  for (Index panel = 0; panel < centers.rows; panel++) {
    Tile tile(points, centers, scales, group, panel);
    EACH_CENTER {
      double weight = CENTER < CENTER_COUNT ? weights(0, CENTER) : 0;
      EACH_POINT sums[p] += weight * phi(tile.squares[p][c], alphaSquare);
    }
  }
  EACH_POINT {
    double sum = warpSum(sums[p]);
    if (POINT < out.rows) out(POINT, 0) = sum;
  }`;

/** A warp for each group of points. A row of `out` is the least z² and the first center that has it. */
const NEAREST = `
  Index group = THREAD / ${WARP};
  if (group >= points.rows) return;
  double least[${POINT_PANEL}];
  int index[${POINT_PANEL}] = {};
  EACH_POINT least[p] = __longlong_as_double(0x7ffLL << 52);
  auto consider = [&](int p, double square, int center) {
    if (square < least[p] || (square == least[p] && center < index[p])) least[p] = square, index[p] = center;
  };
  for (Index panel = 0; panel < centers.rows; panel++) {
    Tile tile(points, centers, scales, group, panel);
    EACH_POINT EACH_CENTER consider(p, tile.squares[p][c], CENTER);
  }
  EACH_POINT {
    for (int gap = ${WARP / 2}; gap > 0; gap /= 2) consider(p, ACROSS(least[p], gap), ACROSS(index[p], gap));
    if (POINT < out.rows) out(POINT, 0) = least[p], out(POINT, 1) = index[p];
  }`;

export function basisPrograms(kernel: KernelName, manhattan: boolean) {
  const distances = tile(manhattan);
  const value = distances + phi(print(KERNELS[kernel].value));
  const slope = distances + phi(`if (square == 0) return 0; ${print(slopeOf(KERNELS[kernel]))}`);
  return {
    values: program(`${BASIS}, Block out`, EVALUATE, value),
    slopes: program(`${BASIS}, Block out`, EVALUATE, slope),
    combine: program(`${BASIS}, Block out, Block weights`, COMBINE, value),
    nearest: program(`${BASIS}, Block out`, NEAREST, distances),
  };
}
