import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import GithubSlugger from 'github-slugger';
import { marked } from 'marked';

export const ROOT = join(import.meta.dirname, '../..');

export const PAGES = ['.', 'docs'].flatMap((folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);

const NOT_RUN = /^<!-- not run: needs (a GPU|Redis|a browser|an install) -->$/;

/** A page's headings as anchors, its links, and its fenced blocks with the reason, if any, not to run each. */
export function readPage(page) {
  const tokens = [];
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), 'utf8')), (token) => {
    if (token.type !== 'space') tokens.push(token);
  });
  const ofType = (...types) => tokens.filter(({ type }) => types.includes(type));
  const slugger = new GithubSlugger();
  return {
    anchors: ofType('heading').map(({ text }) => slugger.slug(text)),
    links: ofType('link', 'image').map(({ href }) => href),
    blocks: ofType('code').map((token) => ({
      language: token.lang ?? '',
      text: token.text,
      needs: tokens[tokens.indexOf(token) - 1]?.raw.trim().match(NOT_RUN)?.[1],
    })),
  };
}
