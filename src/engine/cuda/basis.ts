import { type Matrix, rowRange } from '../../support/matrix.ts';
import { type Block, type LoadedBasis, part, type RadialBasis, type Scaling, upload } from '../engine.ts';
import { basisPrograms, CENTER_PANEL, PACK, POINT_PANEL } from './basis-source.ts';
import type { CudaEngine } from './engine.ts';
import { WARP } from './source.ts';
import { STAGE_ENTRIES } from './staging.ts';

export class CudaBasis implements LoadedBasis {
  readonly #engine: CudaEngine;
  readonly #programs: ReturnType<typeof basisPrograms>;
  readonly #count: number;
  readonly #centers: Block;
  readonly #scales: Block;
  readonly #axes: Block;

  constructor(
    engine: CudaEngine,
    { kernel, alpha, manhattan, centers, widths }: RadialBasis,
    axes?: readonly Scaling[],
  ) {
    const load = (scalings: readonly Scaling[]) => {
      const data = Float64Array.from(scalings.flatMap(({ coordinate, shift, factor }) => [coordinate, shift, factor]));
      return upload(engine, { data, rows: scalings.length, columns: 3 });
    };
    const unchanged = load(
      Array.from({ length: centers.columns }, (_, coordinate) => ({ coordinate, shift: 0, factor: 1 })),
    );
    const scales = new Float64Array(1 + centers.rows);
    scales[0] = alpha * alpha;
    for (let j = 0; j < centers.rows; j++) scales[1 + j] = 1 / widths[j] ** 2;
    this.#engine = engine;
    this.#programs = basisPrograms(kernel, manhattan);
    this.#count = centers.rows;
    this.#axes = axes ? load(axes) : unchanged;
    this.#centers = this.#pack(centers, unchanged, CENTER_PANEL);
    this.#scales = upload(engine, { data: scales, rows: 1, columns: scales.length });
  }

  values(points: Matrix, out: Block): void {
    this.#run(this.#programs.values, this.#centers.rows, points, out);
  }

  slopes(points: Matrix, out: Block): void {
    this.#run(this.#programs.slopes, this.#centers.rows, points, out);
  }

  combine(points: Matrix, weights: Block, out: Float64Array): void {
    const engine = this.#engine;
    engine.briefly(() => {
      const sums = engine.reserve(points.rows, weights.rows);
      if (weights.rows === 1) this.#run(this.#programs.combine, 1, points, sums, weights);
      else this.#combineSeveral(points, weights, sums);
      engine.read(sums, out);
    });
  }

  nearest(points: Matrix): { index: Int32Array; squared: Float64Array } {
    const engine = this.#engine;
    return engine.briefly(() => {
      const found = engine.reserve(points.rows, 2);
      this.#run(this.#programs.nearest, 1, points, found);
      const [squared, index] = [0, 1].map((column) => engine.read(part(found, 0, found.rows, column, 1)));
      return { index: new Int32Array(index), squared };
    });
  }

  /** With several outputs, storing the values costs less than computing them for each. */
  #combineSeveral(points: Matrix, weights: Block, sums: Block): void {
    const engine = this.#engine;
    const size = Math.min(points.rows, Math.ceil(engine.granularity.blockEntries / this.#count));
    const buffer = engine.reserve(size, this.#count);
    for (let row = 0; row < points.rows; row += size) {
      const values = part(buffer, 0, Math.min(size, points.rows - row));
      this.values(rowRange(points, row, row + values.rows), values);
      engine.multiply(values, weights, part(sums, row, values.rows), { transposeB: true });
    }
  }

  /** Runs a program on one stage of points after another, so that the next is copied while the GPU has the last. */
  #run(program: string, warpsAGroup: number, points: Matrix, out: Block, ...rest: Block[]): void {
    const engine = this.#engine;
    const size = Math.ceil(STAGE_ENTRIES / (points.columns + 1));
    for (let row = 0; row < points.rows; row += size) {
      engine.briefly(() => {
        const slab = rowRange(points, row, Math.min(row + size, points.rows));
        const groups = this.#pack(slab, this.#axes, POINT_PANEL);
        const operands = [groups, this.#centers, this.#scales, part(out, row, slab.rows), ...rest];
        engine.device.launch(program, WARP * groups.rows * warpsAGroup, operands);
      });
    }
  }

  #pack(points: Matrix, axes: Block, size: number): Block {
    const engine = this.#engine;
    const panels = engine.reserve(Math.ceil(points.rows / size), size * axes.rows);
    engine.briefly(() => {
      const source = engine.reserve(points.rows, points.columns);
      engine.write(source, points.data);
      engine.device.launch(PACK, panels.rows * panels.columns, [source, axes, panels, size]);
    });
    return panels;
  }
}
