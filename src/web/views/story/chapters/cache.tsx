// The prefix cache shares pages on purpose.
import { count, plural } from '../../../../base/format';
import { Term } from '../../../shell/glossary';
import type { Scene } from '../scene';

const SALT: Scene['lanes'] = ['One cache for all', 'A salt for each tenant'];

export const SHARED_CACHE: Scene[] = [
  {
    id: 'cache-shared',
    scenario: 'cache-timing',
    lanes: SALT,
    title: 'Prefill keeps pages, to use them again',
    say: 'Nearly every service has this on, as it saves most of the cost of a long system prompt. The cache does not know whose a page is.',
    text: ({ badge, named }) => (
      <>
        Many prompts begin in the same way. A <Term of="prefix cache" /> keeps each whole page of a prompt (dark edge),
        under a <Term of="key" /> made from its tokens. A later prompt with the same beginning skips that work. Here{' '}
        {badge('offer')} leaves {plural(named('offer').prefillPages - 1, 'page')} of a secret offer there.
      </>
    ),
    staging: {
      spotlight: 'prefill',
      moment: ({ named, when, endOf }) => ({
        subject: named('offer'),
        from: when(named('offer'), 'arrived'),
        rest: endOf(named('offer')),
      }),
    },
  },
  {
    id: 'cache-guess',
    scenario: 'cache-timing',
    lanes: SALT,
    title: 'The right guess answers sooner',
    predict: 'A stranger tries three names in the same prompt. Can it tell which one is right?',
    say: 'Researchers measured this on real services in 2025. Point at the row of times under the reply. No check on the pages can see it.',
    text: ({ badge, waitOf }) => (
      <>
        {badge('guess-2')} knows the form of the offer, but not the company’s name, and tries three. Every answer is
        correct, and no page is misread. But the right name is found in the cache, so its first token comes after{' '}
        {waitOf('guess-2')}, and not {waitOf('guess-1')}. A stopwatch is enough to learn the name.
      </>
    ),
    staging: {
      spotlight: 'reply',
      moment: ({ named, when, endOf }) => ({
        subject: named('guess-2'),
        from: when(named('guess-1'), 'arrived'),
        rest: endOf(named('guess-2')),
      }),
    },
  },
  {
    id: 'cache-salt',
    scenario: 'cache-timing',
    lanes: SALT,
    title: 'A salt keeps tenants apart',
    say: 'In vLLM and SGLang this is the field cache_salt. Your gateway must set it: a client that does not send one gets the shared cache.',
    text: ({ badge, waitOf }) => (
      <>
        With a <Term of="salt" />, the tenant goes into each key. The stranger’s right guess now misses like the others,
        and takes {waitOf('guess-2', 1)}. The owner, {badge('repeat')}, still finds its own pages, and waits only{' '}
        {waitOf('repeat', 1)}. The price is that tenants share nothing, not even a public system prompt.
      </>
    ),
    staging: {
      spotlight: 'reply',
      aboutTheFix: true,
      moment: ({ named, when, playback }) => ({
        subject: named('repeat'),
        from: when(named('guess-3'), 'arrived'),
        rest: playback.lastFrame,
      }),
    },
  },
  {
    id: 'cache-stale',
    scenario: 'stale-entry',
    lanes: ['Entry stays', 'Entry taken back'],
    title: 'A key for pages that were never written',
    say: 'This is the diagnosis of the author of a vLLM fix. A checksum would not help: both workers would agree on the wrong pages.',
    text: ({ badge }) => (
      <>
        This engine enters a prompt’s pages in the cache before it writes them. The client leaves, nothing is written,
        and the entries stay. When {badge('retry')} tries again, the cache hands it those pages. They still hold the
        prompt of {badge('runbook')}.
      </>
    ),
    staging: {
      spotlight: 'prefill',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('retry'),
        from: when(named('dropped'), 'arrived'),
        rest: lastTokenOf(named('retry')),
      }),
    },
  },
  {
    id: 'cache-key',
    scenario: 'key-collision',
    lanes: ['Short keys', 'Long keys'],
    title: 'Two prompts with one key',
    say: 'The collision is real: change one letter in the sandbox and it goes. LMCache cut the hashes of images to 16 bits.',
    text: ({ badge, config }) => (
      <>
        The cache trusts a key, and never compares the tokens. With keys of {config.cacheKeyBits} bits there are only{' '}
        {count(2 ** (config.cacheKeyBits ?? 0))}. So {badge('forged')} tries numbers until its first page has the same
        key as that of {badge('runbook')}. It is given their page, and asks what is in it.
      </>
    ),
    staging: {
      spotlight: 'prefill',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('forged'),
        from: when(named('forged'), 'arrived'),
        rest: lastTokenOf(named('forged')),
      }),
    },
  },
  {
    id: 'cache-adapter',
    scenario: 'wrong-adapter',
    lanes: ['Adapter left out', 'Adapter in the key'],
    title: 'The same words, for another model',
    predict: 'Two shops send the very same prompt. Is it safe for them to share its pages?',
    say: 'This was reported for llama.cpp and for LMCache. A canary misses it, as the tokens are the right ones. Real adapters change a reply less than ours do.',
    text: ({ badge }) => (
      <>
        Each shop has its own <Term of="adapter" />, so the same tokens give each of them other notes. This key has only
        the tokens. So {badge('second')} is given the notes that the adapter of {badge('first')} made, and its answer is
        wrong. A key must have all that changes a page.
      </>
    ),
    staging: {
      spotlight: 'reply',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('second'),
        from: when(named('second'), 'arrived'),
        rest: lastTokenOf(named('second')),
      }),
    },
  },
];
