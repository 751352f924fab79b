import { unzipSync } from 'fflate';
import readXlsxFile, { type Sheet } from 'read-excel-file/universal';
import { badData, badOption, show } from '../wording.ts';
import { damaged, type Input } from './bytes.ts';
import { type Cell, type FileTable, isBlank, type ReadContext } from './file-table.ts';
import { checkLimit, LIMITS } from './limits.ts';
import { sheetTable } from './sheet.ts';

const ADVICE = 'Save the table as CSV or Parquet.';
const DAY = 86_400_000;
/** A time of day with no date is stored as a moment before this. */
const FIRST_DATE = Date.UTC(1900, 0, 1);

export async function openXlsx(input: Input, context: ReadContext): Promise<FileTable> {
  const { name } = input;
  const store = await input.whole();
  checkLimit(store.size, LIMITS.workbookBytes, `${name} has`, 'bytes', ADVICE);
  const bytes = await store.slice(0, store.size);
  let sheets: Sheet[];
  try {
    checkSize(bytes, name);
    sheets = await readXlsxFile(bytes.buffer);
  } catch (cause) {
    throw damaged(name, 'xlsx', cause);
  }
  const rows = chooseSheet(sheets, name, context).data as unknown as Cell[][];
  return sheetTable(
    name,
    rows.map((row) => row.map(withTimeAsText)),
    context,
  );
}

/** The library unpacks everything and pads each sheet to a rectangle, so both are measured first. */
function checkSize(bytes: Uint8Array, name: string): void {
  let unpacked = 0;
  const sheets = unzipSync(bytes, {
    filter(entry) {
      unpacked += entry.originalSize;
      checkLimit(unpacked, LIMITS.workbookBytes, `${name} unpacks to`, 'bytes', ADVICE);
      return /sheet[^/]*\.xml$/i.test(entry.name);
    },
  });
  if (Object.keys(sheets).length === 0) {
    throw badData(`${name} is a zip file but not an xlsx workbook. Unpack it, or save it as xlsx.`);
  }
  let cells = 0;
  for (const sheet of Object.values(sheets)) {
    const xml = Buffer.from(sheet.buffer, sheet.byteOffset, sheet.length).toString('latin1');
    let [rows, columns] = [0, 1];
    for (const [, letters, digits, closed] of xml.matchAll(/\sr=["']([A-Z]*)(\d+)["'][^<>/]{0,200}(\/?)/g)) {
      rows = Math.max(rows, Number(digits));
      if (!closed) columns = Math.max(columns, columnNumber(letters));
    }
    cells += rows * columns;
  }
  checkLimit(cells, LIMITS.sheetCells, `The sheets of ${name} span`, 'cells', ADVICE);
}

const columnNumber = (letters: string) => [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);

/** The sheet that was asked for, or else the one that holds the most. */
function chooseSheet(sheets: Sheet[], name: string, { options, note }: ReadContext): Sheet {
  if (options.sheet !== undefined) {
    const title = String(options.sheet).toLowerCase();
    const named = typeof options.sheet === 'string' && sheets.find(({ sheet }) => sheet.toLowerCase() === title);
    const found = named || sheets[Number(title) - 1];
    if (found) return found;
    const titles = sheets.map(({ sheet }) => show(sheet)).join(', ');
    throw badOption(`${name} has no sheet ${show(String(options.sheet))}. It has ${titles}.`);
  }
  const size = ({ data }: Sheet) => data.reduce((sum, row) => sum + row.filter((c) => !isBlank(c as Cell)).length, 0);
  const filled = sheets.filter((sheet) => size(sheet) > 0).sort((a, b) => size(b) - size(a));
  if (filled.length > 1) note(`Read ${show(filled[0].sheet)}, the fullest sheet of ${name}. --sheet picks another.`);
  return filled[0] ?? { sheet: '', data: [] };
}

function withTimeAsText(cell: Cell): Cell {
  const isTime = cell instanceof Date && cell.getTime() < FIRST_DATE && cell.getTime() >= FIRST_DATE - 2 * DAY;
  return isTime ? cell.toISOString().slice(11, 23) : cell;
}
