import type * as Plot from '@observablehq/plot';
import { levelKey } from '../design/rules.ts';
import { RbfitError } from '../support/errors.ts';
import { columnOf } from '../support/matrix.ts';
import { extentOf, range } from '../support/vector.ts';
import type { Evidence } from './evidence.ts';
import { numberAxis, timeAxis } from './markup.ts';
import type { Cell, Table } from './sample.ts';

const MOST_LEVELS = 12;

/** A column of numbers or times. */
export interface Amount {
  name: string;
  /** In the order of the sample, and then sorted. Empty cells hold what the model fills in. */
  values: Float64Array;
  sorted: Float64Array;
  centers: Float64Array;
  scale: Plot.ScaleOptions;
}

export interface Category {
  name: string;
  /** The commonest in the sample, commonest first. */
  levels: string[];
  /** How many more the model knows. */
  others: number;
}

export interface Band {
  lower: Float64Array[];
  upper: Float64Array[];
}

export const quantile = (sorted: Float64Array, share: number) => sorted[Math.round(share * (sorted.length - 1))];

export const evenSteps = (low: number, high: number, count: number) =>
  range(count).map((i) => low + (i / (count - 1)) * (high - low));

/** Holds the rows and the centers, with a margin so that none lies on a chart's edge. */
export function paddedRange({ values, centers }: Amount): [number, number] {
  const [low, high] = extentOf(values, centers);
  const margin = 0.02 * (high - low) || 1;
  return [low - margin, high + margin];
}

/** Asks a model about rows that are typical in all but one or two columns. Answers have one array for each output. */
export class Probe {
  readonly features: (Amount | Category)[];
  readonly #evidence: Evidence;

  constructor(evidence: Evidence) {
    this.#evidence = evidence;
    const { centers } = evidence.model;
    const { features, rules, columns } = evidence.encoding;
    this.features = features.map((name, feature) => {
      const rule = rules?.[feature];
      if (rule && 'levels' in rule) return categoryOf(name, rule.levels, evidence.cells(name));
      const column = columns.findIndex((each) => each.feature === feature);
      const values = columnOf(evidence.rows.x, column);
      const scale = (rule?.type === 'date' ? timeAxis : numberAxis)(name);
      return { name, values, sorted: values.toSorted(), centers: columnOf(centers, column), scale };
    });
  }

  /** The columns, if there are only one or two and they can be laid along axes. */
  get axes(): Amount[] {
    const amounts = this.features.filter((feature) => 'values' in feature);
    return amounts.length === this.features.length && amounts.length <= 2 ? amounts : [];
  }

  predict(varied: Table): Float64Array[] {
    return this.#byOutput(this.#evidence.model.predict(this.#rows(varied), this.#neutral));
  }

  /** The 95% band, if the model has intervals of that kind. */
  band(varied: Table, kind: 'mean' | 'prediction'): Band | undefined {
    try {
      const { lower, upper } = this.#evidence.model.interval(this.#rows(varied), { ...this.#neutral, kind });
      return { lower: this.#byOutput(lower), upper: this.#byOutput(upper) };
    } catch (error) {
      if (error instanceof RbfitError && error.code === 'unavailable') return undefined;
      throw error;
    }
  }

  /** An offset of 0 is an exposure of 1. */
  get #neutral() {
    const { needsOffset, needsExposure } = this.#evidence.encoding;
    return { offset: needsOffset ? 0 : undefined, exposure: needsExposure ? 1 : undefined };
  }

  #rows(varied: Table): Table {
    const [{ length }] = Object.values(varied);
    const typical = (feature: Amount | Category) =>
      'levels' in feature ? feature.levels[0] : quantile(feature.sorted, 0.5);
    const held = this.features.map((feature) => [feature.name, new Array<Cell>(length).fill(typical(feature))]);
    return { ...Object.fromEntries(held), ...varied };
  }

  #byOutput(data: Float64Array): Float64Array[] {
    const { outputs } = this.#evidence.model;
    return range(outputs).map((k) => columnOf({ data, rows: data.length / outputs, columns: outputs }, k));
  }
}

function categoryOf(name: string, known: readonly string[], cells: Cell[]): Category {
  const spellings = new Map<Cell, number>();
  for (const cell of cells) spellings.set(cell, (spellings.get(cell) ?? 0) + 1);
  const counts = new Map<string, number>();
  for (const [cell, count] of spellings) {
    const key = levelKey(String(cell ?? ''));
    counts.set(key, (counts.get(key) ?? 0) + count);
  }
  const ranked = known
    .map((level) => ({ level, count: counts.get(levelKey(level)) ?? 0 }))
    .sort((a, b) => b.count - a.count);
  const levels = ranked.slice(0, MOST_LEVELS).map(({ level }) => level);
  return { name, levels, others: known.length - levels.length };
}
