import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toOnnx } from '../../src/export/onnx.ts';
import { fit } from '../../src/index.ts';
import { rbfit } from '../cli/run.js';
import { folder } from '../files/read.js';

test('rbfit export writes the bytes of toOnnx, and never over its input', async () => {
  const model = await fit([0, 1, 2, 3, 4], [1, 3, 2, 5, 4], { centers: 3 });
  writeFileSync(join(folder, 'model.json'), JSON.stringify(model));
  expect(await rbfit('export model.json -o model.onnx')).toEqual({ status: 0, out: '', err: '' });
  expect(new Uint8Array(readFileSync(join(folder, 'model.onnx')))).toEqual(toOnnx(model));
  expect(await rbfit('export model.json -o model.json')).toMatchObject({ status: 2 });
  expect(await rbfit('export model.onnx -o again.onnx')).toMatchObject({
    status: 1,
    err: expect.stringMatching(/is not a model/),
  });
});
