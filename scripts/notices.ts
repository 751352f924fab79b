import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Rolldown } from 'tsdown';

const NOTICES_FILE = 'THIRD-PARTY-NOTICES.txt';

const PACKAGE_FOLDER = /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;

/** Writes the licence and notice of every package that a build takes code from, each distinct text once. */
export const notices = (): Rolldown.Plugin => ({
  name: 'notices',
  generateBundle(_, bundle) {
    const modules = Object.values(bundle).flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
    const folders = new Set(modules.flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []));
    if (folders.size === 0) return;
    const packages = new Map<string, string[]>();
    for (const folder of [...folders].sort()) {
      const read = (file: string) => readFileSync(join(folder, file), 'utf8').trim();
      const { name, version } = JSON.parse(read('package.json'));
      const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
      if (files.length === 0) this.error(`${name} is bundled, but has no licence file.`);
      for (const text of files.map(read)) packages.set(text, [...(packages.get(text) ?? []), `${name} ${version}`]);
    }
    const sections = [...packages].map(([text, names]) => `${names.join('\n')}\n\n${text}\n`);
    this.emitFile({ type: 'asset', fileName: NOTICES_FILE, source: sections.join(`\n${'='.repeat(80)}\n`) });
  },
});
