import { Term } from '../../../shell/glossary';
import type { Scene } from '../scene';

const TAGS: Scene['lanes'] = ['No check', 'With a check'];
const LEASE: Scene['lanes'] = ['Lease with a timer', 'With heartbeats'];

export const FREED_TOO_SOON: Scene[] = [
  {
    id: 'freed-early',
    scenario: 'early-release',
    lanes: TAGS,
    title: 'Pages are freed while their request is still running',
    say: 'This was a bug in offloading. The allocator and the page table now disagree, and nothing compares them.',
    text: ({ badge }) => (
      <>
        Decode frees the prompt’s pages of {badge('note')} to save memory, in the middle of its reply. They lose their
        outline, but they are still in its <Term of="page table" />, and it goes on reading them. So far no harm is
        done, because nothing has wiped them.
      </>
    ),
    staging: {
      spotlight: 'decode',
      moment: ({ named, when }) => ({
        subject: named('note'),
        from: when(named('note'), 'arrived'),
        rest: when(named('note'), 'misfreed'),
      }),
    },
  },
  {
    id: 'freed-read',
    scenario: 'early-release',
    lanes: TAGS,
    title: 'Another request fills them',
    predict: 'The next request is given those pages. What does the first reply say then?',
    say: 'The tag turns a leak into an error. Only mending the free would have saved the reply.',
    text: ({ badge }) => (
      <>
        {badge('runbook')} gets the same pages, and its prompt overwrites them (red). The first reply now goes on with
        the stranger’s text. In the other lane each page has a tag that names its owner. Decode sees that the tag has
        changed, and stops the reply with a 500.
      </>
    ),
    staging: {
      spotlight: 'decode',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('note'),
        from: when(named('note'), 'misfreed'),
        rest: lastTokenOf(named('note')),
      }),
    },
  },
  {
    id: 'freed-twice',
    scenario: 'double-release',
    lanes: TAGS,
    title: 'Freed twice, and so given out twice',
    say: 'A classic double free. It does nothing at first, and then harms a request that had no part in it.',
    text: ({ badge }) => (
      <>
        One request’s pages are freed, given to {badge('note')}, and then freed again by mistake. A third request gets
        them too (we infer this from the allocator). Two page tables now name the same pages. Here the check is a
        canary: each slot carries its own token, and decode compares it.
      </>
    ),
    staging: {
      spotlight: 'decode',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('note'),
        from: when(named('note'), 'arrived'),
        rest: lastTokenOf(named('note')),
      }),
    },
  },
  {
    id: 'freed-lease',
    scenario: 'lease-expires',
    lanes: LEASE,
    title: 'Pulling has a timer too',
    say: 'This is how vLLM’s NIXL connector works. Its lease is 30 seconds; ours is short, so that you can watch it.',
    text: ({ badge }) => (
      <>
        Some engines let decode pull the pages when it has room. Until then, prefill keeps them under a{' '}
        <Term of="lease" />. Decode is busy with {badge('busy')}, so {badge('note')} waits, and its lease is running
        out. In the other lane decode says “still waiting”, and the lease is kept.
      </>
    ),
    staging: {
      spotlight: 'prefill',
      moment: ({ named, when, after }) => ({
        subject: named('note'),
        from: when(named('note'), 'arrived'),
        rest: after(when(named('note'), 'leased'), 70),
      }),
    },
  },
  {
    id: 'freed-pull',
    scenario: 'lease-expires',
    lanes: LEASE,
    title: 'Decode pulls whatever is there now',
    predict: 'The lease ends before decode has room. What does decode get when it pulls?',
    say: 'Point at the colour of the pages on the wire: they were asked for by one tenant, and hold another’s prompt.',
    text: ({ badge }) => (
      <>
        The lease ends, and prefill gives the pages to {badge('runbook')}. Nobody tells decode. When it has room, it
        reads the page numbers that it was offered, and {badge('note')} gets a stranger’s key in place of its own.
        Pushed or pulled, a page must not change hands while a copy is pending.
      </>
    ),
    staging: {
      spotlight: 'wire',
      moment: ({ named, when, after, lastTokenOf }) => ({
        subject: named('note'),
        from: after(when(named('note'), 'leased'), 70),
        rest: lastTokenOf(named('note')),
      }),
    },
  },
];
