import { RbfitError } from '../../support/errors.ts';

const MIB = 2 ** 20;

/** Stated in docs/input-files.md. */
export const LIMITS = {
  columns: 20_000,
  cellCharacters: MIB,
  rowCharacters: 16 * MIB,
  nesting: 32,
  jsonCharacters: 256 * MIB,
  workbookBytes: 400 * MIB,
  sheetCells: 50_000_000,
  rowGroupBytes: 2048 * MIB,
  rowGroupCells: 200_000_000,
  gridNodes: 50_000_000,
  modelBytes: 500 * MIB,
  /** Past `gzipFreeBytes` of output, gzip may expand no more than `gzipRatio` times. */
  gzipFreeBytes: 32 * MIB,
  gzipRatio: 500,
};

/** `subject` reads on into "more than 20,000 columns". */
export function checkLimit(amount: number, limit: number, subject: string, unit: string, advice: string): void {
  if (amount > limit) {
    throw new RbfitError('too-large', `${subject} more than ${limit.toLocaleString('en-US')} ${unit}. ${advice}`);
  }
}

export function checkColumnCount(count: number, file: string): void {
  checkLimit(count, LIMITS.columns, `${file} has`, 'columns', 'Save only the columns that the model needs.');
}
