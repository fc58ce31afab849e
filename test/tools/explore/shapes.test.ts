import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

/** Optional, so that only the explorer has reason to object. */
const NEW_STATE = [
  ['engine/engine.ts', 'EngineState', 'hostTier?: Map<number, number>'],
  ['engine/decode.ts', 'DecodeRequest', 'retries?: number[]'],
  ['engine/page-pool.ts', 'PagePool', 'pinned?: Set<number>'],
  ['engine/connector/connector.ts', 'SenderState', 'acks?: Map<number, boolean>'],
  ['engine/message-queues.ts', 'MessageQueue', 'inTransit?: Set<number>'],
];

test('state that the explorer would not copy or key does not compile', { tags: ['slow'] }, () => {
  const folder = mkdtempSync(join(tmpdir(), 'kvlab-shapes-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of ['src', 'tsconfig.json', 'package.json']) cpSync(name, join(folder, name), { recursive: true });
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
  const add = (file, type, field) => {
    const path = join(folder, 'src', file);
    writeFileSync(path, readFileSync(path, 'utf8').replace(new RegExp(`interface ${type}\\b[^{]*\\{`), `$& ${field};`));
  };
  for (const change of NEW_STATE) add(...change);
  // A map inside something that is declared immutable.
  add('engine/page-pool.ts', 'Hold', 'waiters?: Map<number, number>');
  const { stdout } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], {
    cwd: folder,
    encoding: 'utf8',
  });
  const errors = stdout.split(/\n(?=\S)/).filter((error) => error.startsWith('src/tools/explore/'));
  for (const [, , field] of NEW_STATE) expect(errors.join('\n')).toContain(field.slice(0, field.indexOf('?')));
  expect(errors.join('\n')).toContain('Shape<Hold>');
});
