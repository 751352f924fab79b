// `npm run bench` runs the first four. `npm run bench -- NAME [WORDS]` runs bench/NAME.mjs with those arguments.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const [name, ...words] = process.argv.slice(2);
for (const script of name ? [name] : ['peers', 'engine', 'features', 'growth']) {
  execFileSync(process.execPath, [fileURLToPath(new URL(`${script}.mjs`, import.meta.url)), ...words], {
    stdio: 'inherit',
  });
}
