import * as z from 'zod/mini';
import { featureCount, type Structure } from '../design/basis.ts';
import { coordinateCount } from '../design/chart.ts';
import { encodingSchema, outputCount } from '../design/encoding.ts';
import { FAMILIES } from '../formulas/families.ts';
import { RbfitError } from '../support/errors.ts';
import { fromArrays, toArrays } from '../support/matrix.ts';
import { sum } from '../support/vector.ts';
import { badModel, insist, insistOnChart, insistOnSpace, MOST_CHARACTERS, modelTooLarge } from './damage.ts';
import { localSchema, restoreLocal, saveLocal } from './local-format.ts';
import type { ModelParts } from './model.ts';
import { chart, familyName, index, kernelName, linkName, numbers, positive, power, space } from './schemas.ts';
import type { Summary } from './summary.ts';
import { summarySchema } from './summary-format.ts';
import { globalSurface, type Surface } from './surface.ts';
import type { Uncertainty } from './uncertainty.ts';
import { restoreUncertainty, saveUncertainty, uncertaintySchema } from './uncertainty-format.ts';

export const FORMAT_VERSION = 1;
/** The longest that a number and its comma can be in JSON. */
const NUMBER_CHARACTERS = 25;

const globalSchema = z.object({
  kind: z.literal('global'),
  chart,
  polynomial: z.object({
    shift: numbers,
    factor: numbers,
    terms: z.array(z.array(index)),
    scales: z.optional(numbers),
  }),
  free: index,
  radial: z.optional(
    z.object({
      space,
      kernel: kernelName,
      alpha: positive,
      manhattan: z.boolean(),
      centers: z.array(numbers),
      widths: numbers,
    }),
  ),
  coefficients: z.array(numbers),
});

const modelSchema = z.object({
  format: z.literal('rbfit'),
  version: z.literal(FORMAT_VERSION),
  encoding: encodingSchema,
  response: z.object({ family: familyName, link: linkName, power: z.optional(power), theta: z.optional(positive) }),
  surface: z.discriminatedUnion('kind', [globalSchema, localSchema]),
  summary: summarySchema,
  uncertainty: z.optional(uncertaintySchema),
});

/** A model as plain JSON. */
export interface SavedModel {
  format: 'rbfit';
  version: number;
  [part: string]: unknown;
}

/** Options that hold a value for each training row. They are the caller's data, which a model file must not carry. */
const PER_ROW_OPTIONS = ['weights', 'offset', 'exposure', 'groups'];

function checkSavedSize({ global }: Surface, uncertainty: Uncertainty | undefined): void {
  const matrices = [global?.coefficients, global?.structure.radial?.centers, ...(uncertainty?.roots ?? [])];
  if (sum(matrices.map((matrix) => matrix?.data.length ?? 0)) <= MOST_CHARACTERS / NUMBER_CHARACTERS) return;
  throw modelTooLarge('Fit it with fewer centers, or fewer targets at a time.');
}

export function save({ encoding, response, surface, summary, uncertainty }: ModelParts): SavedModel {
  const options = Object.entries(summary.options).filter(
    ([name, value]) => !PER_ROW_OPTIONS.includes(name) || typeof value === 'string',
  );
  checkSavedSize(surface, uncertainty);
  const saved = surface.local ? saveLocal(surface.local) : saveSurface(surface);
  const rest = structuredClone({ encoding, response, summary: { ...summary, options: Object.fromEntries(options) } });
  return {
    format: 'rbfit',
    version: FORMAT_VERSION,
    ...rest,
    surface: saved,
    ...(uncertainty && { uncertainty: saveUncertainty(uncertainty) }),
  };
}

function saveSurface({ global }: Surface): z.infer<typeof globalSchema> {
  const { structure, coefficients } = global as NonNullable<Surface['global']>;
  const { chart, polynomial, free, radial, functions } = structure;
  if (functions) {
    throw new RbfitError(
      'unavailable',
      "A model with the caller's own basis functions cannot be saved. Keep its coefficients instead.",
    );
  }
  return {
    kind: 'global',
    ...structuredClone({ chart, polynomial, free }),
    radial: radial && {
      ...radial,
      space: structuredClone(radial.space),
      centers: toArrays(radial.centers),
      widths: Array.from(radial.widths),
    },
    coefficients: toArrays(coefficients),
  };
}

/** Whether every product of two or more coordinates comes with the terms that divide it, as expanding it needs. */
function isClosed(terms: number[][]): boolean {
  const known = new Set(terms.map((term) => term.join()));
  return terms.every(
    (term) => term.length < 2 || term.every((j, at) => j === term[at - 1] || known.has(term.toSpliced(at, 1).join())),
  );
}

function restoreSurface(saved: z.infer<typeof globalSchema>, columns: number, outputs: number): Surface {
  const { chart, polynomial, free, radial, coefficients } = saved;
  const { shift, factor, terms, scales } = polynomial;
  const coordinates = coordinateCount(chart);
  insistOnChart(chart, columns);
  const known = Math.min(coordinates, shift.length, factor.length);
  const complete = free <= terms.length && (scales ?? terms).length === terms.length;
  insist(complete && terms.every((term) => term.every((j) => j < known)), 'surface.polynomial has the wrong shape');
  insist(isClosed(terms), 'surface.polynomial lacks a term of lower degree');
  if (radial) {
    const { centers, widths } = radial;
    insist(
      centers.length > 0 && centers.every((row) => row.length === columns),
      'surface.radial.centers has the wrong shape',
    );
    insist(
      widths.length === centers.length && widths.every((width) => width > 0),
      'surface.radial.widths does not match the centers',
    );
    insistOnSpace(radial.space, chart);
  }
  const structure: Structure = structuredClone({ chart, polynomial, free });
  structure.radial = radial && {
    ...radial,
    space: structuredClone(radial.space),
    centers: fromArrays(radial.centers),
    widths: Float64Array.from(radial.widths),
  };
  const count = featureCount(structure);
  const sized = coefficients.length === outputs && coefficients.every((row) => row.length === count);
  insist(sized, `surface.coefficients is not ${outputs} × ${count}`);
  return globalSurface(structure, fromArrays(coefficients, count));
}

export function restore(json: unknown): ModelParts {
  const { format, version } = (json ?? {}) as Partial<SavedModel>;
  if (format !== 'rbfit') throw badModel("it lacks format: 'rbfit'");
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    throw badModel(`it has format version ${version}, and this release reads up to ${FORMAT_VERSION}. Upgrade rbfit`);
  }
  const { data, error } = modelSchema.safeParse(json);
  if (!data) throw badModel(`${error.issues[0].path.join('.')} is missing or wrong, so it has been edited or damaged`);
  const { encoding, response, summary, uncertainty } = data;
  insist(FAMILIES[response.family].links.includes(response.link), 'response.link does not suit the family');
  const softmax = encoding.labels !== undefined && encoding.positive === undefined;
  insist(softmax === FAMILIES[response.family].coupled, 'encoding.labels does not suit the family');
  const shape = [encoding.columns.length, outputCount(encoding)] as const;
  const surface =
    data.surface.kind === 'local' ? restoreLocal(data.surface, ...shape) : restoreSurface(data.surface, ...shape);
  const structure = surface.global?.structure;
  return {
    encoding,
    response,
    surface,
    uncertainty: uncertainty && structure && restoreUncertainty(uncertainty, structure, surface.outputs),
    summary: structuredClone(summary) as unknown as Summary,
  };
}
