import { asText } from '../data/columns.ts';
import type { Pass } from '../data/dataset.ts';
import type { Job } from '../engine/job.ts';
import type { Matrix } from '../support/matrix.ts';
import { levelsOfRows } from './encode-cells.ts';
import { MAX_INDICATORS } from './features.ts';
import { scramble } from './hash.ts';
import type { Roles } from './inputs.ts';
import type { Records } from './records.ts';
import { type CategoryRule, isCategory, outputCount, ruleWidth } from './rules.ts';
import { meanOf } from './tally.ts';
import { type Feature, type Recipe, recipeFor, type Survey, type TrainingTable } from './training-table.ts';

// A large category is described by each level's effect: its mean target, shrunk towards the overall mean.
// A training row gets the effect found without its own fold. Otherwise the column would hold the row's own target,
// and the search would trust it far more than new rows bear out.

const FOLDS = 5;
const MAX_EFFECTS = 8;
/** The bounds, in rows, on the weight of the overall mean in each level's. */
const PRIOR_ROWS = { least: 0.01, most: 100 };

type CategoryFeature = Feature & { rule: CategoryRule };

interface SumsRequest {
  /** For each column of x, which holds a level's index, the number of levels. */
  levels: number[];
  /** Taken from each output first, so that sums of squares keep their digits. */
  centers: number[];
  /** What the offset does to the target. */
  offset: 'multiplies' | 'adds' | 'ignored';
}

interface LevelSums {
  /** For each category, by level and then fold: the weight, and then each output's weighted sum. */
  sums: Float64Array[];
  squares: Float64Array;
}

function foldOf(groups: Float64Array | undefined, start: number, row: number): number {
  return scramble(groups ? groups[row] : start + row) % FOLDS;
}

export const levelSums: Pass<SumsRequest, LevelSums> = {
  name: 'level-sums',
  async run(blocks, { levels, centers, offset: effect }, job) {
    const stride = centers.length + 1;
    const sums = levels.map((count) => new Float64Array(count * FOLDS * stride));
    const squares = new Float64Array(centers.length);
    const terms = new Float64Array(stride);
    for await (const { x, y, weights, offset, groups, start } of blocks) {
      for (let i = 0; i < x.rows; i++) {
        const exposure = offset && effect === 'multiplies' ? Math.exp(offset[i]) : 1;
        const shift = offset && effect === 'adds' ? offset[i] : 0;
        terms[0] = (weights?.[i] ?? 1) * exposure;
        for (let k = 0; k < centers.length; k++) {
          const value = y.data[i * y.columns + k] / exposure - shift - centers[k];
          terms[k + 1] = terms[0] * value;
          squares[k] += terms[0] * value * value;
        }
        const fold = foldOf(groups, start, i);
        for (let j = 0; j < sums.length; j++) {
          const at = (x.data[i * x.columns + j] * FOLDS + fold) * stride;
          for (let k = 0; k < stride; k++) sums[j][at + k] += terms[k];
        }
      }
      await job.pause();
    }
    return { sums, squares };
  },
  merge(first, second) {
    const add = (a: Float64Array, b: Float64Array) => a.map((value, i) => value + b[i]);
    return {
      sums: first.sums.map((sums, j) => add(sums, second.sums[j])),
      squares: add(first.squares, second.squares),
    };
  },
};

/** Adds effects to the categories that have too many levels for indicators. That takes one pass, if there are any. */
export async function withEffects(
  recipe: Recipe,
  table: TrainingTable,
  survey: Survey,
  roles: Roles,
  job: Job,
): Promise<Recipe> {
  const { encoding, features } = recipe;
  const large = features.filter(
    (feature): feature is CategoryFeature => isCategory(feature.rule) && feature.rule.levels.length > MAX_INDICATORS,
  );
  if (large.length === 0) return recipe;

  const { family = encoding.labels ? 'binomial' : encoding.needsExposure ? 'poisson' : 'gaussian' } = roles;
  const additive = family === 'gaussian' && !encoding.needsExposure;
  const request: SumsRequest = {
    levels: large.map(({ rule }) => rule.levels.length),
    centers: Array.from({ length: Math.min(MAX_EFFECTS, outputCount(encoding)) }, (_, k) =>
      additive ? meanOf(survey.targets[k]) : 0,
    ),
    offset: additive ? 'adds' : family === 'binomial' || family === 'multinomial' ? 'ignored' : 'multiplies',
  };
  // With its own index as each level's effect, the encoded rows say which level they have.
  const indexed = large.map(({ rule, ...rest }) => ({
    ...rest,
    rule: { ...rule, indicators: [], effects: [[...rule.levels.keys()]] },
  }));
  const { sums, squares } = await table.stream(recipeFor(indexed, encoding)).run(levelSums, request, job);

  for (const [j, feature] of large.entries()) {
    const outputs = Array.from(squares, (total, k) =>
      shrunkEffects(sums[j], squares.length + 1, k, total, survey.rows),
    );
    feature.rule.effects = outputs.map(({ effects }) => effects);
    feature.heldOut = outputs.map(({ heldOut }) => heldOut);
  }
  return recipeFor(features, encoding);
}

function shrunkEffects(sums: Float64Array, stride: number, output: number, squares: number, rows: number) {
  const levels = sums.length / stride / FOLDS;
  const weights = new Float64Array(levels);
  const totals = new Float64Array(levels);
  for (let cell = 0; cell < levels * FOLDS; cell++) {
    weights[Math.floor(cell / FOLDS)] += sums[cell * stride];
    totals[Math.floor(cell / FOLDS)] += sums[cell * stride + 1 + output];
  }
  const { mean, prior } = priorOfLevels(weights, totals, squares, rows);
  const effect = (weight: number, total: number) => (total - weight * mean) / (weight + prior);
  const heldOut = new Float64Array(levels * FOLDS).map((_, cell) => {
    const level = Math.floor(cell / FOLDS);
    return effect(weights[level] - sums[cell * stride], totals[level] - sums[cell * stride + 1 + output]);
  });
  return { effects: Array.from(weights, (weight, level) => effect(weight, totals[level])), heldOut };
}

/** The overall mean, and its weight: the variance within levels over that between them, by analysis of variance. */
function priorOfLevels(weights: Float64Array, totals: Float64Array, squares: number, rows: number) {
  const sum = (term: (level: number) => number) => weights.reduce((total, _, level) => total + term(level), 0);
  const weight = sum((level) => weights[level]);
  const mean = sum((level) => totals[level]) / weight;
  const explained = sum((level) => totals[level] ** 2 / weights[level]);
  const within = (squares - explained) / (rows - weights.length);
  const excess = explained - weight * mean ** 2 - (weights.length - 1) * within;
  const between = excess / (weight - sum((level) => weights[level] ** 2) / weight);
  const rowWeight = weight / rows;
  const ratio = between > 0 && rows > weights.length ? within / between / rowWeight : Infinity;
  return { mean, prior: rowWeight * Math.min(PRIOR_ROWS.most, Math.max(PRIOR_ROWS.least, ratio)) };
}

/** Replaces the effects in encoded training rows, the first of which is `start`, by those that did not see them. */
export function writeHeldOutEffects({ features }: Recipe, records: Records, start: number, x: Matrix): void {
  let end = 0;
  for (const [j, { rule, heldOut }] of features.entries()) {
    end += ruleWidth(rule);
    if (!heldOut || !isCategory(rule)) continue;
    const levels = levelsOfRows(rule, asText(records.features[j]));
    for (let i = 0, at = end - heldOut.length; i < levels.length; i++, at += x.columns) {
      const cell = levels[i] * FOLDS + foldOf(records.groups, start, i);
      for (let k = 0; k < heldOut.length; k++) x.data[at + k] = heldOut[k][cell];
    }
  }
}
