// Holds the source to its layers: imports point up the list, and the core runs without Node.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const CORE = ['support', 'formulas', 'engine', 'linalg', 'data', 'design', 'centers', 'solve', 'tune', 'model'];
const LAYERS = [...CORE, 'nag', 'export', 'report', 'cluster', 'cli'];
const NODE_ONLY = /^(cli|cluster|report|data\/files|engine\/cuda)\/|^(node|engine\/platform-node)\.ts$/;

/** The entry points, which lie in no folder, come after the core. */
const layerOf = (path) => (path.includes('/') ? LAYERS.indexOf(path.split('/')[0]) : CORE.length);

const faults = readdirSync('src', { recursive: true })
  .map((path) => path.replaceAll('\\', '/'))
  .filter((path) => path.endsWith('.ts'))
  .flatMap((path) => {
    if (layerOf(path) < 0) return [`src/${path} is in no known layer`];
    const imports = readFileSync(`src/${path}`, 'utf8').matchAll(/(?:from|import)\s*\(?'([^']+)'/g);
    return [...imports].flatMap(([, specifier]) => {
      const target = specifier.startsWith('.') && posix.join(posix.dirname(path), specifier);
      if (target && !target.startsWith('..') && layerOf(target) > layerOf(path))
        return [`src/${path} imports down, from ${target}`];
      const needsNode = target ? NODE_ONLY.test(target) : specifier.startsWith('node:');
      return needsNode && !NODE_ONLY.test(path) ? [`src/${path} must run without Node, but imports ${specifier}`] : [];
    });
  });

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
