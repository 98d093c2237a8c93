import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { inRepository, readSource } from '../../scripts/generate/repository.js';

const FOLDERS = ['.github', 'dashboards', 'deploy', 'docs', 'rules', 'scripts', 'src', 'test'];
const FILES = ['', ...FOLDERS]
  .flatMap((folder) =>
    readdirSync(inRepository(folder), { recursive: folder !== '', withFileTypes: true }),
  )
  .filter((entry) => entry.isFile())
  .map(({ parentPath, name }) => relative(inRepository(''), join(parentPath, name)));

const proseOf = (page: string) => readSource(page).replace(/^ *```[^]*?^ *```/gm, '');

/** As GitHub makes them from the headings. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

function leadsSomewhere(path: string, anchor?: string) {
  return existsSync(inRepository(path)) && (!anchor || anchorsOf(path).includes(anchor));
}

test('every link in a Markdown file leads to a file, and to a heading in it', () => {
  const links = FILES.filter((file) => file.endsWith('.md')).flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(
      ([link, path, anchor]) => ({ page, link, path, anchor }),
    ),
  );

  const broken = links.filter(
    ({ page, path, anchor }) => !leadsSomewhere(path ? join(dirname(page), path) : page, anchor),
  );

  expect(links.length).toBeGreaterThan(200);
  expect(broken.map(({ page, link }) => `${page}: ${link}`)).toEqual([]);
});

test('every page that a message or a comment names exists', () => {
  const PAGE = /(?<![\w/])(?:docs|deploy|src|test|\.github)\/[\w/-]+\.md\b/g;
  const mentions = FILES.filter(
    (file) => !/^(test\/reports\/stored|package-lock)/.test(file),
  ).flatMap((file) => (readSource(file).match(PAGE) ?? []).map((page) => ({ file, page })));

  expect(mentions.length).toBeGreaterThan(20);
  expect(mentions.filter(({ page }) => !leadsSomewhere(page))).toEqual([]);
});
