import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tokenize } from '../../src/models/copy/tokenizer';
import { MAX_SECRET_TOKENS, sceneScenario } from '../../src/web/views/story/scenarios';
import { resultOf, run, SEED, textOf } from '../support/scenarios';

test('any one line of up to 46 tokens leaks whole', { tags: ['slow'] }, async () => {
  const pieces = fc.constantFrom('0', '00', ' ', 'a', ' a', 'key:', ' Production', 'Payments runbook.', '▸', '🔑');
  const line = fc.oneof(fc.string({ unit: 'grapheme', size: 'medium' }), fc.string({ unit: pieces, size: 'medium' }));
  const fitting = line.map((text) => {
    const characters = [...text.replaceAll('\n', '')];
    while (tokenize(` ${characters.join('')}`).length > MAX_SECRET_TOKENS) characters.pop();
    return characters.join('');
  });
  const leaksWhole = fc.asyncProperty(fitting, async (secret) => {
    const long = resultOf(await run(sceneScenario('leak', secret)), 'buggy', 'long');
    expect(textOf(long)).toBe(`▸Payments runbook. Production key: ${secret}`);
  });
  await fc.assert(leaksWhole, { seed: SEED, numRuns: 300 });
});
