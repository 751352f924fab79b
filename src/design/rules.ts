import * as z from 'zod/mini';
import { fold } from '../data/names.ts';
import type { InputColumn, Label } from './inputs.ts';

const label = z.union([z.string(), z.number(), z.boolean()]);

const valueRule = z.object({
  type: z.enum(['number', 'date']),
  /** Stands in for an empty cell. */
  fill: z.number(),
  /** Empty cells are refused unless training had some. Where it had many, a second column marks them. */
  empty: z.enum(['refused', 'filled', 'marked']),
});

const categoryRule = z.object({
  type: z.enum(['text', 'boolean']),
  /** Where training had many empty cells, they are the level ''. */
  levels: z.array(z.string()),
  /** The level that stands in for an empty cell. Absent when training had none. */
  fill: z.optional(z.int()),
  /** The levels that have a 0/1 column. An unseen level gets the share of the training rows that each had. */
  indicators: z.array(z.object({ level: z.int(), share: z.number() })),
  /** For a category too large for indicators alone: by output, each level's mean target less the overall mean. */
  effects: z.array(z.array(z.number())),
});

export type ValueRule = z.infer<typeof valueRule>;
export type CategoryRule = z.infer<typeof categoryRule>;
/** How one of the caller's columns becomes numbers. */
export type Rule = ValueRule | CategoryRule;

/** How the caller's input becomes numbers. Plain JSON, saved in the model. */
export interface Encoding {
  columns: InputColumn[];
  /** The caller's columns that are used, in order. Those of a matrix are x1, x2 and so on. */
  features: string[];
  /** One for each feature. Absent when the model was fitted on a matrix. */
  rules?: Rule[];
  targets: string[];
  /** Sorted. With `positive` there is one output, and otherwise one for each label. */
  labels?: Label[];
  positive?: Label;
  needsOffset: boolean;
  needsExposure: boolean;
  offsetColumn?: string;
  exposureColumn?: string;
  weightsColumn?: string;
}

export function isCategory(rule: Rule): rule is CategoryRule {
  return rule.type === 'text' || rule.type === 'boolean';
}

/** The same for all spellings of one level. Programs write a whole number as 3 or as 3.0. */
export function levelKey(level: Label): string {
  return fold(String(level)).replace(/^(-?\d+)\.0+$/, '$1');
}

/** The number of columns in an encoded target. */
export function outputCount({ labels, positive, targets }: Encoding): number {
  return labels && positive === undefined ? labels.length : targets.length;
}

export function ruleWidth(rule: Rule): number {
  if (isCategory(rule)) return rule.indicators.length + rule.effects.length;
  return rule.empty === 'marked' ? 2 : 1;
}

export function inputColumns(features: readonly string[], rules?: readonly Rule[]): InputColumn[] {
  if (!rules) return features.map((name, feature) => ({ name, feature, kind: 'value' }));
  return rules.flatMap((rule, feature): InputColumn[] => {
    const name = features[feature];
    const indicator = (level: string): InputColumn => ({
      name: `${name}=${level || '(empty)'}`,
      feature,
      kind: 'indicator',
    });
    if (!isCategory(rule))
      return [{ name, feature, kind: 'value' }, ...(rule.empty === 'marked' ? [indicator('')] : [])];

    const columns = rule.indicators.map(({ level }) => indicator(rule.levels[level]));
    if (columns.length > 1 && columns.length === rule.levels.length) columns[0].reference = true;
    for (let k = 0; k < rule.effects.length; k++) {
      columns.push({ name: `${name} (effect${rule.effects.length > 1 ? ` ${k + 1}` : ''})`, feature, kind: 'derived' });
    }
    return columns;
  });
}

function isSound(rule: Rule): boolean {
  if (!isCategory(rule)) return true;
  const { levels, fill = 0, indicators, effects } = rule;
  return (
    [fill, ...indicators.map(({ level }) => level)].every((level) => levels[level] !== undefined) &&
    effects.every((effect) => effect.length === levels.length)
  );
}

function columnsAgree({ columns, features, rules }: Encoding): boolean {
  if (rules && rules.length !== features.length) return false;
  const expected = inputColumns(features, rules);
  return (
    columns.length === expected.length &&
    expected.every(({ feature, kind }, j) => columns[j].feature === feature && columns[j].kind === kind)
  );
}

function labelsAgree({ labels, positive, targets }: Encoding): boolean {
  if (!labels) return positive === undefined;
  if (targets.length !== 1 || labels.length < 2 || new Set(labels).size !== labels.length) return false;
  return positive === undefined || (labels.length === 2 && labels.includes(positive));
}

const names = z.array(z.string()).check(z.minLength(1));

export const encodingSchema: z.ZodMiniType<Encoding> = z
  .object({
    columns: z.array(
      z.object({
        name: z.string(),
        feature: z.int(),
        kind: z.enum(['value', 'indicator', 'derived']),
        reference: z.optional(z.boolean()),
      }),
    ),
    features: names,
    rules: z.optional(z.array(z.discriminatedUnion('type', [valueRule, categoryRule]))),
    targets: names,
    labels: z.optional(z.array(label)),
    positive: z.optional(label),
    needsOffset: z.boolean(),
    needsExposure: z.boolean(),
    offsetColumn: z.optional(z.string()),
    exposureColumn: z.optional(z.string()),
    weightsColumn: z.optional(z.string()),
  })
  .check(
    z.refine(({ rules = [] }) => rules.every(isSound), 'a category refers to a level that it does not have'),
    z.refine(columnsAgree, 'the columns do not match the features'),
    z.refine(labelsAgree, 'the labels do not match the target'),
  );
