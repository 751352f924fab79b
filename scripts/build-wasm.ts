import { writeFileSync } from 'node:fs';
import { compile } from 'watr';
import { OPERATIONS, printModule } from '../src/engine/wasm/module.ts';

const [plain, fused] = [false, true].map((isFused) => compile(printModule(isFused)));
if (plain.length !== fused.length) throw new Error('The two Wasm builds must have the same length.');
const base64 = (bytes: Uint8Array) => Buffer.from(bytes).toString('base64');
const codes = Object.fromEntries(OPERATIONS.map(({ name }, code) => [name, code]));

writeFileSync(
  new URL('../src/engine/binary.generated.ts', import.meta.url),
  `export const OPERATION = ${JSON.stringify(codes)};
export const PLAIN_BINARY: string = '${base64(plain)}';
export const FUSING_MASK: string = '${base64(fused.map((byte, i) => byte ^ plain[i]))}';
`,
);
