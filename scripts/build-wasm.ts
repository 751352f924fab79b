import { writeFileSync } from 'node:fs';
import { compile } from 'watr';
import { OPERATIONS, printModule } from '../src/engine/wasm/module.ts';
import { toBase64 } from '../src/support/base64.ts';

const [plain, fused] = [false, true].map((isFused) => compile(printModule(isFused)));
if (plain.length !== fused.length) throw new Error('The two Wasm builds must have the same length.');
const codes = Object.fromEntries(OPERATIONS.map(({ name }, code) => [name, code]));

writeFileSync(
  new URL('../src/engine/binary.generated.ts', import.meta.url),
  `export const OPERATION = ${JSON.stringify(codes)};
export const PLAIN_BINARY: string = '${toBase64(plain)}';
export const FUSING_MASK: string = '${toBase64(fused.map((byte, i) => byte ^ plain[i]))}';
`,
);
