// Our package is not called kvlab, so a runner that may download would run a stranger's package of that name.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const MAY_FETCH =
  /\b(?:(?:npx|npm (?:exec|x))(?! --no -- )|pnpx|bunx|dlx|(?:npm|pnpm|yarn|bun) (?:i|install|add))(?:\s+-\S*)*\s+(?:kvlab|kv-leak-lab)(?![\w-])/g;

test.each([
  ['npx kvlab run leak', true],
  ['npx -y kvlab@latest', true],
  ['npx\nkvlab', true],
  ['npm exec -- kvlab', true],
  ['pnpm dlx kvlab', true],
  ['npm install -g kvlab', true],
  ['npx --no -- kvlab run leak', false],
  ['npm install kv-leak-lab-0.1.0.tgz', false],
])('whether %j may fetch is %s', (command, mayFetch) => {
  expect(command.search(MAY_FETCH) >= 0).toBe(mayFetch);
});

test('no command in the manual, the page, the help or the output may fetch a package', () => {
  const files = ['docs', 'src', 'public', '.github']
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((path) => /\.(?:md|tsx?|html|json|yml)$/.test(path));
  const found = ['README.md', 'CHANGELOG.md', 'package.json', ...files].flatMap((path) =>
    Array.from(readFileSync(path, 'utf8').matchAll(MAY_FETCH), ([command]) => `${path}: ${command}`),
  );
  expect(found).toEqual([]);
});
