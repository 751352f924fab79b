import { defineConfig } from 'tsdown';

const core = { index: 'src/index.ts', nag: 'src/nag/index.ts' };

export default defineConfig([
  {
    entry: { ...core, node: 'src/node.ts', cluster: 'src/cluster/index.ts', cli: 'src/cli/main.ts' },
    outDir: 'dist/node',
    platform: 'node',
    fixedExtension: false,
    dts: true,
    deps: { onlyBundle: false },
    logLevel: 'warn',
  },
  {
    entry: core,
    outDir: 'dist/web',
    platform: 'browser',
    minify: true,
    dts: false,
    deps: { onlyBundle: false },
    logLevel: 'warn',
  },
]);
