import { type Rows, selectRows, sliceRows } from '../data/dataset.ts';
import { findSites, mergeSites, type Sites } from '../data/repeats.ts';
import { momentsOf } from '../design/moments.ts';
import { RbfitError } from '../support/errors.ts';
import { columnOf, pickRows, zeros } from '../support/matrix.ts';
import { range, sum } from '../support/vector.ts';

/** Rows to fit on and rows to judge by. With `leaveOneOut`, the second are some of the first. */
export interface Fold {
  train: Rows;
  test: Rows;
  leaveOneOut: boolean;
}

const MOST_JUDGED_ROWS = 6000;
const GROUP_FOLDS = 5;
/** With this many held-out rows, further folds add little. */
const ENOUGH_HELD_OUT = 1500;

const contextOf = ({ offset, groups }: Rows) => [offset, groups].filter((values) => values !== undefined);

/** Whether new rows will mostly lie at new points. Otherwise a row is best predicted by its repeats, and rightly. */
function spreadOut({ x }: Rows, { firsts }: Sites, least: number): boolean {
  const points = pickRows(x, firsts.slice(0, 2000));
  return firsts.length >= least && range(x.columns).some((j) => new Set(columnOf(points, j)).size >= 10);
}

/**
 * Merges rows that are copies of each other, so that none can vouch for itself. Equal rows also arise honestly, where
 * both the points and the targets take few values; those are new evidence, and stay apart.
 */
export function mergeCopies(rows: Rows): Rows {
  const { x, y } = rows;
  const copies = findSites(x, [...contextOf(rows), ...range(y.columns).map((k) => columnOf(y, k))]);
  const distinct = copies.firsts.length;
  if (distinct === x.rows || !spreadOut(rows, copies, 30)) return rows;
  const targetsVary = findSites(y).firsts.length > 0.3 * distinct;
  return targetsVary || repeatsAgree(rows) ? mergeSites(rows, copies) : rows;
}

/**
 * Merges the rows at each point, whatever their targets, if the points were repeated by design. Points that recur by
 * chance do so unevenly, and will recur in new data too.
 */
export function mergeRepeats(rows: Rows): Rows {
  const sites = findSites(rows.x, contextOf(rows));
  const counts = zeros(sites.firsts.length, 1);
  for (const site of sites.siteOf) counts.data[site]++;
  const even = momentsOf(counts).squares[0] < rows.x.rows;
  return even && spreadOut(rows, sites, 100) ? mergeSites(rows, sites) : rows;
}

/** Whether rows at the same point have all but the same target. */
function repeatsAgree(rows: Rows): boolean {
  const { x, y } = rows;
  const sites = findSites(x, contextOf(rows));
  const merged = mergeSites({ x, y }, sites);
  const total = sum(momentsOf(y).squares);
  const within = total - sum(momentsOf(merged.y, merged.weights).squares);
  return within / (x.rows - sites.firsts.length) < (0.05 * total) / x.rows;
}

/** `rows` are in random order. */
export function foldsOf(rows: Rows, validation: Rows | number | undefined, mostJudged = MOST_JUDGED_ROWS): Fold[] {
  const count = rows.x.rows;
  if (typeof validation === 'object') return [{ train: rows, test: validation, leaveOneOut: false }];
  if (validation === undefined && !rows.groups) {
    return [{ train: rows, test: sliceRows(rows, 0, Math.min(count, mostJudged)), leaveOneOut: true }];
  }
  const { firsts, siteOf: unit } = findSites({
    data: rows.groups ?? Float64Array.from(range(count)),
    rows: count,
    columns: 1,
  });
  const units = firsts.length;
  if (units < 2) {
    const message = `Holding rows out needs at least two ${rows.groups ? 'groups' : 'rows'}. Leave out ${rows.groups ? 'groups' : 'validation'}.`;
    throw new RbfitError('invalid-data', message);
  }
  const split = (held: (unit: number) => boolean): Fold => {
    const [train, test] = [false, true].map((side) =>
      selectRows(
        rows,
        range(count).filter((i) => held(unit[i]) === side),
      ),
    );
    return { train, test, leaveOneOut: false };
  };
  if (validation !== undefined) {
    // Large groups are met first, so the held-out ones are spread evenly through the order.
    const held = Math.min(units - 1, Math.max(1, Math.round(validation * units)));
    return [split((k) => Math.floor(((k + 1) * held) / units) > Math.floor((k * held) / units))];
  }
  const folds = Math.min(GROUP_FOLDS, units);
  const used = units < 50 ? folds : Math.min(folds, Math.ceil((folds * ENOUGH_HELD_OUT) / count));
  return range(used).map((fold) => split((k) => k % folds === fold));
}
