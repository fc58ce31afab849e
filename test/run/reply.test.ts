import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Reply } from '../../src/run/reply';
import { SEED } from '../support/scenarios';

const bytesOf = (text) => new TextEncoder().encode(text);
const text = (maxLength, minLength = 0) =>
  fc.string({ unit: fc.constantFrom('a', 'b', 'é', '🔑'), minLength, maxLength });

test('however a reply is cut into tokens, the stream and the pieces are its text up to the first stop string', () => {
  const property = fc.property(
    text(20),
    fc.array(text(3, 1), { maxLength: 2 }),
    fc.integer({ min: 1, max: 5 }),
    (whole, stop, size) => {
      let streamed = '';
      const reply = new Reply(stop, (piece) => {
        streamed += piece;
      });
      reply.start();
      const bytes = bytesOf(whole);
      let sent = 0;
      while (sent < bytes.length) {
        sent += size;
        if (reply.append(bytes.slice(sent - size, sent)) !== null) break;
      }
      const seen = new TextDecoder().decode(bytes.slice(0, sent));
      const expected = seen.slice(0, Math.min(...stop.map((each) => seen.indexOf(each)).filter((at) => at >= 0)));
      expect([reply.finish(true).join(''), streamed]).toEqual([expected, expected]);
    },
  );
  fc.assert(property, { seed: SEED, numRuns: 500 });
});

test('nothing reaches the client before decode takes over', () => {
  const streamed = [];
  const reply = new Reply([], (piece) => streamed.push(piece));
  reply.append(bytesOf('secret'));
  expect([reply.finish(false), streamed]).toEqual([[], []]);
});

test('half a character at the end shows as a replacement', () => {
  const reply = new Reply([]);
  reply.start();
  reply.append(bytesOf('a🔑').slice(0, 3));
  expect(reply.finish(true)).toEqual(['a\uFFFD']);
});
