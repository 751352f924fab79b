import { badData, badOption, counted, show, showList } from '../data/wording.ts';
import { RbfitError } from '../support/errors.ts';
import type { Label, Roles } from './inputs.ts';
import { sortedLevels } from './levels.ts';
import { type Encoding, levelKey } from './rules.ts';
import type { Tally } from './tally.ts';

export const MAX_LABELS = 1000;

/** Whether numbers in the target may be labels. */
export function isClassFamily({ family, positive }: Roles): boolean {
  return family === undefined ? positive !== undefined : family === 'binomial' || family === 'multinomial';
}

/** Decides whether the targets are labels, and if so which. */
export function chooseLabels(
  targets: Tally[],
  roles: Roles,
  warnings: string[],
): Pick<Encoding, 'labels' | 'positive'> {
  const target = targets.find((tally) => holdsLabels(tally, roles, targets.length));
  if (!target) {
    if (roles.positive !== undefined)
      throw badOption('positive names a label, but the target holds numbers. Leave it out.');
    return {};
  }
  const name = `The target ${show(target.name)}`;
  if (targets.length > 1) throw badData(`${name} holds labels, so it must be the only target. Fit one model for each.`);

  const labels = sortedLevels(target, warnings).map((level) => level.label);
  if (!target.distinct || labels.length > MAX_LABELS) {
    throw new RbfitError(
      'too-large',
      `${name} has over ${MAX_LABELS} labels. Merge the rare ones, or fit it as numbers.`,
    );
  }
  if (labels.length === 1) {
    throw badData(
      `${name} has only one class, ${show(labels[0])}. Add rows of another class: a fit needs at least two.`,
    );
  }
  if (roles.family === 'multinomial' || (labels.length > 2 && !isClassFamily(roles))) {
    if (roles.positive !== undefined) throw badOption('positive is for the binomial family. Leave it out.');
    return { labels };
  }
  if (labels.length > 2) {
    throw badData(
      `${name} has ${counted(labels.length, 'distinct value')} (${showList(labels)}), but binomial takes two labels ` +
        "or proportions from 0 to 1. For more labels, use family 'multinomial'.",
    );
  }
  return { labels, positive: roles.positive === undefined ? labels[1] : findLabel(roles.positive, labels) };
}

function holdsLabels(target: Tally, roles: Roles, targetCount: number): boolean {
  const { family } = roles;
  if (target.type === 'text') {
    if (family === undefined || isClassFamily(roles)) return true;
    const [example] = target.distinct?.codes.keys() ?? ['text'];
    throw badData(
      `The target ${show(target.name)} holds labels such as ${show(example)}, but ${family} needs numbers.`,
    );
  }
  if (family === 'multinomial') return true;
  if (targetCount > 1) return false;
  if (target.type === 'boolean') return family === undefined || family === 'binomial';
  if (!isClassFamily(roles)) return false;
  const zeroOrOne = target.distinct && [...target.distinct.codes.keys()].every((value) => value === 0 || value === 1);
  return zeroOrOne || target.min < 0 || target.max > 1;
}

function findLabel(positive: Label, labels: Label[]): Label {
  const found = labels.find((label) => levelKey(label) === levelKey(positive));
  if (found === undefined) throw badOption(`positive is ${show(positive)}, but the labels are ${showList(labels)}.`);
  return found;
}
