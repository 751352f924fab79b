import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import Papa from 'papaparse';
import { ROOT } from './pages.js';

/** Evenly spread over [0, 1), and unrelated from one prime to another. */
const spread = (i, prime) => (i * Math.sqrt(prime)) % 1;
const csv = (first, count, rowAt) => Papa.unparse(Array.from({ length: count }, (_, i) => rowAt(first + i)));

function house(id) {
  const [area, age] = [Math.round(40 + 160 * spread(id, 2)), Math.round(80 * spread(id, 3))];
  const price = Math.round(area * (2 + 0.3 * (id % 3)) * (1 + Math.exp(-age / 20)) + 30 * spread(id, 5));
  return { id, area, age, town: ['Hull', 'Leeds', 'York'][id % 3], price };
}

function well(i) {
  const [east, north] = [1000 * spread(i, 2), 1000 * spread(i, 3)];
  return { east, north, depth: 30 + 8 * Math.sin(east / 200) * Math.cos(north / 300) };
}

/** The tables that the examples name. */
const FILES = {
  'houses.csv': csv(1, 90, house),
  'held-out.csv': csv(101, 30, house),
  'new.csv': csv(201, 5, (id) => ({ ...house(id), price: undefined })),
  '2023.csv': csv(301, 150, house),
  '2024.csv.gz': gzipSync(csv(501, 150, house)),
  'wells.csv': csv(1, 60, well),
};

/** A new folder as a reader has it: the built package installed, and some tables. */
export function createProject() {
  const folder = mkdtempSync(join(tmpdir(), 'rbfit-manual-'));
  const modules = join(folder, 'node_modules');
  mkdirSync(join(modules, '.bin'), { recursive: true });
  symlinkSync(ROOT, join(modules, 'rbfit'));
  symlinkSync(join(ROOT, 'dist/node/cli.js'), join(modules, '.bin/rbfit'));
  symlinkSync(join(ROOT, 'node_modules/vega-datasets'), join(modules, 'vega-datasets'));
  for (const [name, content] of Object.entries(FILES)) writeFileSync(join(folder, name), content);
  return folder;
}
