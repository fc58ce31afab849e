// The story. Every number and name in it is read from the run.
import type { ComponentChildren, JSX } from 'preact';
import { count, plural } from '../../../base/format';
import { required } from '../../../base/required';
import { LIMIT_MARGIN_TOKENS, poolTokens, promptLimit } from '../../../protocol/config';
import type { Route } from '../../shell/route/route';
import { TenantBadge } from '../../stage/lane/badge';
import type { LanePart } from '../../stage/lane/lane';
import { AdmissionSource } from './admission-source';
import type { Cast } from './cast';
import { Capacities, EarlierCustomer, type FigureProps, LaunchChecks, PageCloseUp, TwoCopies } from './figures';

interface Staging {
  parts: LanePart[];
  /** The one thing that the scene is about. */
  spotlight: LanePart | 'figure';
  Figure?(props: FigureProps): JSX.Element;
  /** The request to follow, the frame to rest on, and the frame to play from, if any. */
  moment(cast: Cast): { subject: Cast['long']; rest: number; from?: number };
}

export interface Scene {
  id: Route['scene'];
  scenario: string;
  title: string;
  text(cast: Cast): ComponentChildren;
  /** The closing scene has none. */
  staging?: Staging;
}

export const SCENES: Scene[] = [
  {
    id: 'outcome',
    scenario: 'leak',
    title: 'One customer asked a question. A stranger’s secret came back.',
    text: ({ long }) => (
      <>
        A law firm sends a language model a very long contract, and asks it to repeat the contract’s term. Back comes
        another customer’s key, with HTTP {long.status}: “all is well”. In 2026 a hosted model really failed this way.
        Here it is simulated live in your browser, with invented customers, beside its fix. Press Next to see how.
      </>
    ),
    staging: {
      parts: ['reply'],
      spotlight: 'reply',
      Figure: EarlierCustomer,
      moment: ({ long, endOf }) => ({ subject: long, rest: endOf(long) }),
    },
  },
  {
    id: 'pages',
    scenario: 'leak',
    title: 'A model keeps what it has read in pages',
    text: ({ playback, config, first }) => (
      <>
        A model reads a prompt as <dfn>tokens</dfn>, about a word each. So as not to reread it all for every new word,
        it notes each token down as numbers, in one slot of its <dfn>KV cache</dfn>: a key to find it by, and a value to
        use. Slots come in <dfn>pages</dfn> of {config.pageTokens}, from a <dfn>pool</dfn> that all customers share.
        Here <TenantBadge playback={playback} name={first.tenant} /> fills {plural(first.prefillPages, 'page')}.
      </>
    ),
    staging: {
      parts: ['prefill'],
      spotlight: 'figure',
      Figure: PageCloseUp,
      moment: ({ first, when }) => ({ subject: first, rest: when(first, 'prefilled') }),
    },
  },
  {
    id: 'handoff',
    scenario: 'leak',
    title: 'One worker reads the prompt, another writes the reply',
    text: ({ first }) => (
      <>
        A <dfn>router</dfn> gives the request to both. The writer, <dfn>decode</dfn>, reserves{' '}
        {plural(first.pagesReserved, 'page')} and sends their numbers, or <dfn>handles</dfn>, to the reader,{' '}
        <dfn>prefill</dfn>. Prefill fills its own pages, copies all {first.pagesTransferred} across and says “transfer
        complete”. Our tiny model then finishes the prompt’s last phrase by finding it earlier in those pages.
      </>
    ),
    staging: {
      parts: ['prefill', 'exchange', 'decode', 'reply'],
      spotlight: 'exchange',
      moment: ({ first, when, lastTokenOf }) => ({
        subject: first,
        from: when(first, 'arrived'),
        rest: lastTokenOf(first),
      }),
    },
  },
  {
    id: 'freed',
    scenario: 'leak',
    title: 'Freed is not erased',
    text: ({ playback, first, victim }) => (
      <>
        Two customers, or <dfn>tenants</dfn>, <TenantBadge playback={playback} name={first.tenant} /> and{' '}
        <TenantBadge playback={playback} name={victim.tenant} />, now have their answers, and their pages are free again
        (striped). Nothing wipes them, so the secrets are still there. That is normally safe, because the next owner
        overwrites a slot before reading it.
      </>
    ),
    staging: {
      parts: ['decode', 'reply'],
      spotlight: 'decode',
      moment: ({ victim, when, endOf }) => ({ subject: victim, from: when(victim, 'arrived'), rest: endOf(victim) }),
    },
  },
  {
    id: 'limit',
    scenario: 'leak',
    title: 'The service promises more than prefill can hold',
    text: ({ playback, config, long }) => (
      <>
        It advertises a <dfn>context</dfn>, the most that a request may use, of {config.contextTokens} tokens. Prefill’s
        pool holds only {poolTokens(config, 'prefill')}. The engine keeps {LIMIT_MARGIN_TOKENS} back as a margin for the
        reply, so prefill rejects prompts of {promptLimit(config, 'prefill')} or more. Then{' '}
        <TenantBadge playback={playback} name={long.tenant} /> sends {long.promptTokens}: fine for decode, too long for
        prefill.
      </>
    ),
    staging: {
      parts: [],
      spotlight: 'figure',
      Figure: Capacities,
      moment: ({ long, when }) => ({ subject: long, rest: when(long, 'arrived') }),
    },
  },
  {
    id: 'placeholder',
    scenario: 'leak',
    title: 'Prefill rejects the prompt, but tells nobody yet',
    text: ({ long }) => (
      <>
        Each worker has its own copy of the request. Prefill saves the error for later and swaps its copy of the prompt
        for a one-token <dfn>placeholder</dfn>, which is cheap to carry until the error is sent. Decode still believes
        in all {long.promptTokens} tokens. So far, both servers do the same.
      </>
    ),
    staging: {
      parts: ['pipeline'],
      spotlight: 'figure',
      Figure: TwoCopies,
      moment: ({ long, when }) => ({ subject: long, rest: when(long, 'refused') }),
    },
  },
  {
    id: 'admission',
    scenario: 'leak',
    title: 'The bug: admission looks at the wrong field',
    text: () => (
      <>
        Before any work starts, a request passes <dfn>admission</dfn>, a queue that should drop dead requests. It asks
        “has this one finished?”, and a rejected request has not, yet. The fix also asks “was it rejected?”. This one
        line is all that differs between the two servers.
      </>
    ),
    staging: {
      parts: ['pipeline'],
      spotlight: 'figure',
      Figure: AdmissionSource,
      moment: ({ long, when }) => ({ subject: long, rest: when(long, 'admitted') }),
    },
  },
  {
    id: 'handles',
    scenario: 'leak',
    title: 'Many handles go out. One page comes back.',
    text: ({ long }) => (
      <>
        Decode reserves {plural(long.pagesReserved, 'page')} (outlined) for the prompt that it knows. Prefill runs the
        placeholder, sends {plural(long.pagesTransferred, 'page')} and truthfully says “transfer complete”. Nobody
        compares the two numbers, so {plural(long.pagesReserved - long.pagesTransferred, 'page')} keep whatever was in
        them.
      </>
    ),
    staging: {
      parts: ['prefill', 'exchange', 'decode'],
      spotlight: 'exchange',
      moment: ({ long, when }) => ({ subject: long, from: when(long, 'admitted'), rest: when(long, 'landed') }),
    },
  },
  {
    id: 'attention',
    scenario: 'leak',
    title: 'Decode reads pages that nobody wrote for it',
    text: ({ playback, long, victim }) => (
      <>
        To choose each token, <dfn>attention</dfn> compares the last few with every slot in the request’s pages and
        copies the best match. It cannot tell who wrote a slot. The placeholder is the start token, ▸, so it matches the
        start of the old prompt from <TenantBadge playback={playback} name={victim.tenant} /> in page{' '}
        {long.tokens[1]?.source.page}, and the rest follows, copied into new pages as the reply grows. Click any token
        to see its source.
      </>
    ),
    staging: {
      parts: ['decode', 'reply'],
      spotlight: 'decode',
      moment: ({ long, when, lastTokenOf }) => ({ subject: long, from: when(long, 'landed'), rest: lastTokenOf(long) }),
    },
  },
  {
    id: 'verdict',
    scenario: 'leak',
    title: 'The failure looks like success, and the fix like an error',
    text: ({ long, refused }) => (
      <>
        One server never sends its saved error, and answers {long.status}. The other answers {refused.status}, “bad
        request”, as it should. The same old secrets lie in its pool, and it too reserved{' '}
        {plural(refused.pagesReserved, 'page')} (we infer; no source says so), but it was cancelled before reading any.
        What keeps customers apart is never reading a slot that was not written for you.
      </>
    ),
    staging: {
      parts: ['pipeline', 'decode', 'reply'],
      spotlight: 'reply',
      moment: ({ long, endOf }) => ({ subject: long, rest: endOf(long) }),
    },
  },
  {
    id: 'tests',
    scenario: 'cold-pool',
    title: 'Why the launch tests passed',
    text: ({ long }) => (
      <>
        The provider’s tests sent long prompts and checked status codes and speed, never the output. Here is the same
        prompt on a server that has just started: a quick {long.status}. Its unused pages hold zeros, so the reply is
        nonsense and nobody’s secret (we infer this from the allocator). The leak begins only once real traffic has been
        through the pool.
      </>
    ),
    staging: {
      parts: ['decode', 'reply'],
      spotlight: 'figure',
      Figure: LaunchChecks,
      moment: ({ long, endOf }) => ({ subject: long, rest: endOf(long) }),
    },
  },
  {
    id: 'scale',
    scenario: 'incident',
    title: 'The same run at the real scale',
    text: ({ config, long }) => (
      <>
        The real context was {count(config.contextTokens)} tokens and prefill’s pool {count(config.prefillPoolTokens)}.
        We assume decode’s pool and the page size. Pages are now specks, and each stripe is one request’s. For a prompt
        of {count(long.promptTokens)} tokens, decode reserves {count(long.pagesReserved)} (outlined), receives{' '}
        {long.pagesTransferred}, and reads what is left of {plural(long.exposedRequests.length, 'other request')}. Zoom
        in to read one.
      </>
    ),
    staging: {
      parts: ['prefill', 'exchange', 'decode', 'reply'],
      spotlight: 'decode',
      moment: ({ long, lastTokenOf }) => ({ subject: long, from: 0, rest: lastTokenOf(long) }),
    },
  },
  {
    id: 'facts',
    scenario: 'leak',
    title: 'What really happened',
    text: () =>
      'You can now explain the leak, the fix, and why the tests passed. Here is the record, and where this simulation departs from it.',
  },
];

export function sceneNamed(id: string): Scene {
  return SCENES.find((scene) => scene.id === id) ?? required(SCENES[0], 'scene');
}
