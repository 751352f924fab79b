import { expect, test } from 'vitest';
import { readTable } from '../../playground/table.ts';

const read = (content) => readTable(new File([content], 'data'));
const CLEAN = { day: [new Date('2024-01-02Z'), new Date('2024-01-03T04:05Z')], code: ['007', 'b'], y: [1234.5, null] };

test.each([
  ['CSV', 'day,code,y\n2024-01-02,007,1234.5\n2024-01-03 04:05,b,\n'],
  ['a spreadsheet in German', '\ufeffday;code;y;\r\n2024-01-02;007;1.234,5;\r\n2024-01-03 04:05;b;;\r\n;;;\r\n'],
  ["pandas' row numbers", ',day,code,y\n0,2024-01-02,007,1234.5\n1,2024-01-03T04:05:00Z,b,\n'],
  ['tabs and padding', 'day\t code\ty\n2024-01-02\t007\t 1234.5\n\n2024-01-03 04:05\t"b"\t\n'],
  ['JSON', '[{"day":"2024-01-02","code":"007","y":1234.5},{"day":"2024-01-03T04:05","code":"b"}]'],
])('reads %s', async (_, content) => expect(await read(content)).toEqual(CLEAN));

test.each([
  ['1,2\n3,4\n5,6\n', 'no header'],
  ['a,a\n1,2\n3,4\n', 'Two columns are named "a"'],
  ['a,b\n1,2\n3,4,5\n', 'Row 2 has 3 cells'],
  ['a,b\n1,2\n3,"4\n5,6\n', 'Row 2 has a quotation mark'],
  ['a,b\n1,"1,234"\n2,5\n', 'Column "b" has 1,234'],
  ['a;b\n1;1.234\n2;5,5\n', 'points and commas'],
  ['{"a":[1,2]}', 'one object for each row'],
  ['[{"a":1,', 'not valid JSON'],
  [Buffer.from('größe,b\n1,2\n3,4\n', 'latin1'), 'not UTF-8'],
  ['', 'needs a header'],
])('refuses %j', (content, cause) => expect(read(content)).rejects.toThrow(cause));
