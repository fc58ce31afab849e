import { readFileSync } from 'node:fs';
import { readTraffic } from '../../src/tools/replay/read/traffic';

const fileOf = (contents, name) => ({ name, bytes: () => Buffer.from(contents) });

/** One text or buffer, or several, which are called a, b and so on. */
export const readTrace = (contents, choices) =>
  readTraffic(
    [contents].flat().map((each, index) => fileOf(each, 'abcdef'[index])),
    choices,
  );

export const caseFile = (name) => readFileSync(`test/cases/replay/${name}`);
export const jsonLines = (objects) => objects.map((object) => JSON.stringify(object)).join('\n');

/** As `check --save` writes one. Only the second prefill worker has both the bug and a small pool. */
export function mixedFleet() {
  const prefillWorkers = [
    { name: 'patched', poolTokens: 1024 },
    { name: 'small', poolTokens: 2048 },
    { name: 'large', poolTokens: 4096 },
  ];
  const engines = ['at-admission', 'placeholder', 'placeholder'];
  return {
    version: 1,
    title: 'Your deployment',
    deployment: {
      rules: 'sglang',
      contextTokens: 4096,
      pageTokens: 64,
      prefillPoolTokens: 1024,
      decodePoolTokens: 4096,
      prefillWorkers,
      decodeWorkers: [{ name: 'decode-0' }],
    },
    requests: [{ id: 'one', tenant: 'clinic', prompt: 'Hello' }],
    lanes: [
      {
        name: 'yours',
        rejection: 'placeholder',
        deployment: {
          prefillWorkers: prefillWorkers.map((worker, index) => ({ ...worker, rejection: engines[index] })),
        },
      },
      { name: 'fixed', rejection: 'at-admission' },
    ],
  };
}
