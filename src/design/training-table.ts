import type { Dataset } from '../data/dataset.ts';
import type { Job } from '../engine/job.ts';
import type { Layout } from './records.ts';
import type { RowCounts } from './roles.ts';
import { type Encoding, inputColumns, type Rule } from './rules.ts';
import { mergeTally, type Tally } from './tally.ts';

/** What one reading of a table, or of a partition of it, found. */
export interface Survey extends RowCounts {
  features: Tally[];
  targets: Tally[];
  notes: string[];
}

/** Adds the survey of the next partition to `survey`. */
export function mergeSurvey(survey: Survey, next: Survey): Survey {
  survey.rows += next.rows;
  survey.untargeted += next.untargeted;
  survey.weightless += next.weightless;
  survey.notes.push(...next.notes);
  for (const role of ['features', 'targets'] as const) {
    for (const [j, tally] of survey[role].entries()) mergeTally(tally, next[role][j]);
  }
  return survey;
}

export interface Feature {
  name: string;
  /** Its index in the layout. */
  source: number;
  rule: Rule;
  /** For training rows, in place of the rule's effects: by output, each level's effect with each fold left out. */
  heldOut?: Float64Array[];
}

/** How the surveyed cells become training rows. */
export interface Recipe {
  encoding: Encoding;
  features: Feature[];
}

export function recipeFor(features: Feature[], rest: Omit<Encoding, 'columns' | 'features' | 'rules'>): Recipe {
  const names = features.map((feature) => feature.name);
  const rules = features.map((feature) => feature.rule);
  return { features, encoding: { ...rest, columns: inputColumns(names, rules), features: names, rules } };
}

/** A table as a fit uses it, whether it lies here or on other machines. It is parsed once, by `survey`. */
export abstract class TrainingTable {
  abstract columns(job: Job): Promise<readonly string[]>;
  abstract survey(layout: Layout, job: Job): Promise<Survey>;
  /** The surveyed rows, encoded anew on each pass. */
  abstract stream(recipe: Recipe): Dataset;
  /** The rows for the fit itself, in memory if they are few. Only `close` is called afterwards. */
  abstract encode(recipe: Recipe, job: Job): Promise<Dataset>;
  abstract close(): Promise<void>;
}
