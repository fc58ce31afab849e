import { expect, test } from 'vitest';
import { textPieces } from '../../src/base/text-pieces';
import { scramble, unscramble } from '../../src/models/copy/circuit';
import { denseReply } from '../../src/models/copy/reference';
import { tokenBytes, tokenize } from '../../src/models/copy/tokenizer';

const detokenize = (tokens) => textPieces(tokens.map(tokenBytes)).join('');

test('the scramble is one-to-one', () => {
  const ids = Array.from({ length: 65_536 }, (_, id) => id);
  expect(ids.filter((id) => unscramble(scramble(id)) !== id)).toEqual([]);
});

test.each(['plain', '🔑 鍵 ключ مفتاح', '<|endoftext|>', '\uFEFFmark', 'a'.repeat(300_000), '🔑'.repeat(700)])(
  'text %# survives tokenizing, and never yields the start token',
  (text) => {
    const tokens = tokenize(text);
    expect(detokenize(tokens)).toBe(text);
    expect(tokens).not.toContain(0);
  },
);

test('the reference finishes a phrase from where it occurred before', () => {
  const prompt = [0, ...tokenize('Access code: 7731\nOther code: 12\nAccess code:')];
  expect(detokenize(denseReply(prompt, 3))).toBe(' 7731\n');
});

test('the cursor carries a copy through repeats longer than a key', () => {
  const secret = ' a a a a a a a a b';
  expect(detokenize(denseReply([0, ...tokenize(`Key:${secret}\nKey:`)], 9))).toBe(secret);
});
