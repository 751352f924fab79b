import * as z from 'zod/mini';
import { badOption, show } from '../data/wording.ts';
import { didYouMean } from '../support/suggest.ts';

export interface Rule {
  schema: z.ZodMiniType;
  /** What a value must be, in words. */
  expected: string;
  choices?: readonly string[];
}

export type Rules<Options> = Record<keyof Options, Rule>;

export const rule = (schema: z.ZodMiniType, expected: string): Rule => ({ schema, expected });

export const choice = (choices: readonly string[]): Rule => ({
  schema: z.enum(choices),
  expected: `one of ${choices.map((name) => `'${name}'`).join(', ')}`,
  choices,
});

/** Gives the options back if each is known and valid. One that is undefined counts as left out. */
export function checkOptions<Options>(options: unknown, rules: Rules<Options>): Options {
  if (options === undefined) return {} as Options;
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw badOption(`The options must be an object, not ${show(options)}.`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      const known = Object.keys(rules);
      throw badOption(
        `There is no option ${show(name)}.${didYouMean(name, known) || ` The options are ${known.join(', ')}.`}`,
      );
    }
    const { schema, expected, choices } = rules[name as keyof Options];
    if (value === undefined || schema.safeParse(value).success) continue;
    const hint = choices && typeof value === 'string' ? didYouMean(value, choices) : '';
    throw badOption(`${name} must be ${expected}, not ${show(value)}.${hint}`);
  }
  return options as Options;
}
