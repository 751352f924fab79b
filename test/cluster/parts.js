import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';

const fraction = (i, step) => (i * step) % 1;

/** Writes CSV files that are sorted by `a`, with empty cells, a rare level and a large category. Gives their names. */
export function writeParts(folder, parts, rows) {
  return Array.from({ length: parts }, (_, part) => {
    const lines = ['a,b,kind,shop,years,y,claims'];
    for (let i = part * rows; i < (part + 1) * rows; i++) {
      const a = i / (parts * rows);
      const b = fraction(i, Math.SQRT2);
      const noise = fraction(i, Math.PI * i);
      const kind = part === 1 && i % 9 === 0 ? 'rare' : 'uv'[i % 2];
      const shop = Math.floor(100 * fraction(i, Math.E));
      const years = 1 + (i % 3);
      const signal = Math.sin(4 * a) * b + (i % 2) / 4 + (shop % 5) / 10;
      const claims = Math.floor(2 * noise * years * Math.exp(signal));
      lines.push([a, i % 97 ? b : '', kind, `s${shop}`, years, i % 89 ? signal + noise : '', claims].join());
    }
    const name = `part-${part}.csv`;
    writeFileSync(join(folder, name), `${lines.join('\n')}\n`);
    return name;
  });
}

/** A loopback port on which nothing listens. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
