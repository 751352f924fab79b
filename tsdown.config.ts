import { defineConfig, type UserConfig } from 'tsdown';
import { notices } from './scripts/notices.ts';

const core = { index: 'src/index.ts', nag: 'src/nag/index.ts', onnx: 'src/export/onnx.ts' };

const shared = {
  deps: { onlyBundle: false },
  plugins: [notices()],
  // The notices hold each licence once, in place of a header in each of hundreds of bundled files.
  outputOptions: { comments: { legal: false, jsdoc: false } },
  checks: { pluginTimings: false },
  logLevel: 'warn',
} satisfies UserConfig;

export default defineConfig([
  {
    ...shared,
    entry: { ...core, node: 'src/node.ts', cluster: 'src/cluster/index.ts', cli: 'src/cli/main.ts' },
    outDir: 'dist/node',
    platform: 'node',
    fixedExtension: false,
    dts: { compilerOptions: { stripInternal: true } },
  },
  { ...shared, entry: core, outDir: 'dist/web', platform: 'browser', minify: true, dts: false },
]);
