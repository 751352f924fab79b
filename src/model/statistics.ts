import type { Rows } from '../data/dataset.ts';
import { toRawCoefficients } from '../design/polynomial.ts';
import { twoSidedP } from '../formulas/distributions.ts';
import { FAMILIES } from '../formulas/families.ts';
import { EXACT_ROWS, type LeftOut, type Problem, type Solution } from '../solve/problem.ts';
import { ASSESS, totalDeviance } from '../solve/sweep.ts';
import type { Matrix } from '../support/matrix.ts';
import { clamp, range, sum } from '../support/vector.ts';
import { weightOf } from '../tune/judge.ts';
import { constantModel, type Study } from '../tune/study.ts';

export interface Statistics {
  effectiveDof: number;
  /** For each output, or one for all where they are coupled. NaN if no degree of freedom is left to estimate it. */
  dispersions: number[];
  residualDof: number;
  aic: number;
  /** The rows that were left out in turn, their linear predictors then, and the mean deviance of those. */
  leftOut: { rows: Rows; eta: LeftOut; error: number };
}

/** Call it while the solution is the solver's latest. */
export async function statisticsOf(study: Study, problem: Problem, solution: Solution): Promise<Statistics> {
  const { job, data, survey } = study;
  const { structure, response } = problem;
  const { coefficients, deviance } = solution;
  const outputs = coefficients.rows;
  const { estimatesDispersion } = FAMILIES[response.spec.family];
  const effectiveDof = await solution.effectiveDof();
  const parameters = response.linear ? effectiveDof * outputs : effectiveDof;
  const residualDof = data.count - parameters / outputs;

  const assess = (dispersions: number[]) =>
    data.run(ASSESS, { structure, response: response.spec, coefficients, dispersions }, job);
  let dispersions = range(response.coupled ? 1 : outputs).map(() => 1);
  let logLikelihood: number;
  if (estimatesDispersion) {
    const pearson = response.linear && outputs === 1 ? [deviance] : Array.from((await assess([])).pearson);
    dispersions = pearson.map((total) => (residualDof > 1e-6 ? total / residualDof : Number.NaN));
    logLikelihood = response.linear
      ? sum(
          pearson.map((total) => survey.logWeights - data.count * (1 + Math.log((2 * Math.PI * total) / data.count))),
        ) / 2
      : (await assess(dispersions)).logLikelihood;
  } else {
    // Log-likelihoods differ by half the deviances, and the constant model's needs no basis values.
    const constant = await data.run(ASSESS, { ...constantModel(study), dispersions }, job);
    logLikelihood = constant.logLikelihood + (study.nullDeviance - deviance) / 2;
  }

  // A sampled row costs as much as one of the fit's own, so a fit with many centers takes fewer.
  const sampled = clamp(data.count / 25, 2000, 4 * Math.max(coefficients.columns, 2000));
  const rows = await (data.count <= EXACT_ROWS ? study.sample.atMost(EXACT_ROWS) : study.sample.take(sampled));
  const eta = await solution.leftOut(rows);
  const error = totalDeviance(response, eta, rows) / weightOf(rows);
  return {
    effectiveDof,
    dispersions,
    residualDof,
    aic: 2 * (parameters - logLikelihood),
    leftOut: { rows, eta, error },
  };
}

/** Wald standard errors and two-sided p-values, from the roots of the coefficients' covariance. */
export function significance(
  { structure, response }: Problem,
  coefficients: Matrix,
  roots: Matrix[],
  statistics: Statistics,
) {
  const { dispersions, residualDof } = statistics;
  const values = toRawCoefficients(structure.polynomial, coefficients).data;
  const count = coefficients.columns;
  const variances = roots.flatMap((root) => {
    const pieces = { data: root.data, rows: root.data.length / count, columns: count };
    const { data } = toRawCoefficients(structure.polynomial, pieces);
    const totals = new Float64Array(root.columns);
    for (let at = 0; at < data.length; at++) totals[at % root.columns] += data[at] ** 2;
    return Array.from(totals);
  });
  const standardErrors = range(values.length).map((at) =>
    Math.sqrt(variances[at % variances.length] * dispersions[Math.floor(at / count) % dispersions.length]),
  );
  const freedom = FAMILIES[response.spec.family].estimatesDispersion ? residualDof : Infinity;
  if (!standardErrors.every(Number.isFinite)) return {};
  const pValues = standardErrors.map((error, at) => (values[at] === 0 ? 1 : twoSidedP(values[at] / error, freedom)));
  return { standardErrors, pValues };
}
