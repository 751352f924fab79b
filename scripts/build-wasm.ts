import { writeFileSync } from 'node:fs';
import { compile } from 'watr';
import { OPERATIONS, printModule } from '../src/engine/wasm/module.ts';

const binary = (fused: boolean) => Buffer.from(compile(printModule(fused))).toString('base64');
const codes = Object.fromEntries(OPERATIONS.map(({ name }, code) => [name, code]));

writeFileSync(
  new URL('../src/engine/binary.generated.ts', import.meta.url),
  `export const OPERATION = ${JSON.stringify(codes)};
export const FUSED_BINARY: string = '${binary(true)}';
export const PLAIN_BINARY: string = '${binary(false)}';
`,
);
