import { expect, test } from 'vitest';
import { fromFragment, toFragment } from '../../src/web/shell/route/fragment';
import { HOME } from '../../src/web/shell/route/route';
import { leakWithSecret } from '../support/scenarios';

const EDITED = {
  ...HOME,
  view: 'sandbox',
  scenario: leakWithSecret('é🔑'),
  step: 42,
  lanes: [2, 0],
  inspect: { kind: 'token', lane: 0, request: 2, index: 7 },
};

test('a link holds the whole picture, and every cut of it is refused', () => {
  const fragment = toFragment(EDITED, true);
  expect(fromFragment(fragment)).toEqual(EDITED);
  for (let length = 2; length < fragment.length; length++) {
    expect(() => fromFragment(fragment.slice(0, length))).toThrow('cut short');
  }
});

test('a link of version 1 opens as it always has', () => {
  expect(fromFragment('#v=1&n=67&view=story&scene=attention&secret=U8oozStJLTJSAgA&inspect=decode-0-6')).toMatchObject({
    scene: 'attention',
    secret: 'hunter2',
    inspect: { kind: 'page', worker: 'decode', lane: 0, page: 6 },
  });
});

test.each([
  [`#v=1&data=${'a'.repeat(64_000)}`, 'over the limit of 64,000'],
  ['#v=2&view=story', 'needs a later release'],
  ['#v=1&view=sandbox&data=AAAA', 'damaged'],
  ['#v=1&view=sandbox&scenario=nothing', 'does not have'],
  ['#v=1&step=-1', 'damaged'],
])('bad link %# gets its own message', (fragment, message) => {
  expect(() => fromFragment(fragment)).toThrow(message);
});
