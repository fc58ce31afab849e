// The landing story. Every number and name in it is read from the run.
import { count, plural } from '../../../../base/format';
import { LIMIT_MARGIN_TOKENS, poolTokens, promptLimit } from '../../../../protocol/config';
import { Term } from '../../../shell/glossary';
import { TenantBadge } from '../../../stage/lane/badge';
import { AdmissionSource } from '../admission-source';
import { Capacities, EarlierCustomer, LaunchChecks, PageCloseUp, TwoCopies } from '../figures';
import type { Scene } from '../scene';

export const INCIDENT: Scene[] = [
  {
    id: 'outcome',
    scenario: 'leak',
    title: 'One customer asked a question. A stranger’s secret came back.',
    predict: 'A customer sends a prompt that is a little too long. What comes back?',
    say: 'Most people expect an error or a truncated answer. Point at the 200, then at whose text it is. Nobody attacked anything. Ask someone for a made-up secret, and type it in.',
    text: ({ long }) => (
      <>
        A law firm sends a language model a very long contract, and asks it to repeat the contract’s term. Back comes
        another customer’s key, with HTTP {long.status}: “all is well”. In 2026 a hosted model really failed this way.
        Here it is simulated live in your browser, with invented customers, beside its fix. Press Next to see how.
      </>
    ),
    staging: {
      spotlight: 'reply',
      figure: { Figure: EarlierCustomer, covers: 'prefill' },
      moment: ({ long, endOf }) => ({ subject: long, rest: endOf(long) }),
    },
  },
  {
    id: 'pages',
    scenario: 'leak',
    title: 'A model keeps what it has read in pages',
    say: 'The cache exists so that the model need not reread the prompt for each new word. The words are our labels: a page holds only numbers, and no owner’s name.',
    text: ({ playback, config, first }) => (
      <>
        A model reads a prompt as <Term of="token">tokens</Term>, about a word each. So as not to reread it all for
        every new word, it notes each token down as numbers, in one slot of its <Term of="KV cache" />: a key to find it
        by, and a value to use. Slots come in <Term of="page">pages</Term> of {config.pageTokens}, from a{' '}
        <Term of="pool" /> that all customers share. Here <TenantBadge playback={playback} name={first.tenant} /> fills{' '}
        {plural(first.prefillPages, 'page')}.
      </>
    ),
    staging: {
      spotlight: 'figure',
      figure: { Figure: PageCloseUp, covers: 'decode' },
      moment: ({ first, when }) => ({ subject: first, from: when(first, 'arrived'), rest: when(first, 'prefilled') }),
    },
  },
  {
    id: 'handoff',
    scenario: 'leak',
    title: 'One worker reads the prompt, another writes the reply',
    say: 'Two machines, each with its own pool. Stress the order: decode reserves first and sends handles, with no token count. Remember that the two numbers match here.',
    text: ({ first }) => (
      <>
        A <Term of="router" /> gives the request to both. The writer, <Term of="decode" />, reserves{' '}
        {plural(first.pagesReserved, 'page')} and sends their numbers, or <Term of="handle">handles</Term>, to the
        reader, <Term of="prefill" />. Prefill fills its own pages, copies all {first.pagesTransferred} across and says
        “transfer complete”. Our tiny model then finishes the prompt’s last phrase by finding it earlier in those pages.
      </>
    ),
    staging: {
      spotlight: 'wire',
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
    say: 'Like a deleted file on a disk. This is normal, as wiping costs time. A retention policy does not reach this memory.',
    text: ({ playback, first, victim }) => (
      <>
        Two customers, or <Term of="tenant">tenants</Term>, <TenantBadge playback={playback} name={first.tenant} /> and{' '}
        <TenantBadge playback={playback} name={victim.tenant} />, now have their answers, and their pages are free again
        (striped). Nothing wipes them, so the secrets are still there. That is normally safe, because the next owner
        overwrites a slot before reading it.
      </>
    ),
    staging: {
      spotlight: 'decode',
      moment: ({ victim, when, endOf }) => ({ subject: victim, from: when(victim, 'arrived'), rest: endOf(victim) }),
    },
  },
  {
    id: 'limit',
    scenario: 'leak',
    title: 'The service promises more than prefill can hold',
    say: 'Cloudflare knew before launch that the pool was smaller than the context, and expected the engine to refuse what did not fit. Each worker knows only its own limit.',
    text: ({ playback, config, long }) => (
      <>
        It advertises a <Term of="context" />, the most that a request may use, of {config.contextTokens} tokens.
        Prefill’s pool holds only {poolTokens(config, 'prefill')}. The engine keeps {LIMIT_MARGIN_TOKENS} back as a
        margin for the reply, so prefill rejects prompts of {promptLimit(config, 'prefill')} or more. Then{' '}
        <TenantBadge playback={playback} name={long.tenant} /> sends {long.promptTokens}: fine for decode, too long for
        prefill.
      </>
    ),
    staging: {
      spotlight: 'figure',
      figure: { Figure: Capacities, covers: 'decode' },
      moment: ({ long, when }) => ({ subject: long, rest: when(long, 'arrived') }),
    },
  },
  {
    id: 'placeholder',
    scenario: 'leak',
    title: 'Prefill rejects the prompt, but tells nobody yet',
    say: 'The rejection itself is right. The trouble is that the two workers now disagree about the length, and nothing will ever compare them.',
    text: ({ long }) => (
      <>
        Each worker has its own copy of the request. Prefill saves the error for later and swaps its copy of the prompt
        for a one-token <Term of="placeholder" />, which is cheap to carry until the error is sent. Decode still
        believes in all {long.promptTokens} tokens. So far, both servers do the same.
      </>
    ),
    staging: {
      spotlight: 'figure',
      figure: { Figure: TwoCopies, covers: 'decode' },
      moment: ({ long, when }) => ({ subject: long, from: when(long, 'arrived'), rest: when(long, 'refused') }),
    },
  },
  {
    id: 'admission',
    scenario: 'leak',
    title: 'The bug: admission looks at the wrong field',
    say: 'Two fields mean “this request is over”, and the check reads one. Ask who has seen that in their own code. These lines are the simulator’s real source.',
    text: () => (
      <>
        Before any work starts, a request passes <Term of="admission" />, a queue that should drop dead requests. It
        asks “has this one finished?”, and a rejected request has not, yet. The fix also asks “was it rejected?”. This
        one line is all that differs between the two servers.
      </>
    ),
    staging: {
      spotlight: 'figure',
      figure: { Figure: AdmissionSource, covers: 'decode' },
      moment: ({ long, when }) => ({ subject: long, from: when(long, 'refused'), rest: when(long, 'admitted') }),
    },
  },
  {
    id: 'handles',
    scenario: 'leak',
    title: 'Many handles go out. One page comes back.',
    predict: 'Decode is about to reserve pages for the whole prompt. How many will prefill send?',
    say: 'Every component tells the truth as it knows it. Point at the outlined pages that still have stripes: rightly owned, and never written.',
    text: ({ long }) => (
      <>
        Decode reserves {plural(long.pagesReserved, 'page')} (outlined) for the prompt that it knows. Prefill runs the
        placeholder, sends {plural(long.pagesTransferred, 'page')} and truthfully says “transfer complete”. Nobody
        compares the two numbers, so {plural(long.pagesReserved - long.pagesTransferred, 'page')} keep whatever was in
        them.
      </>
    ),
    staging: {
      spotlight: 'wire',
      moment: ({ long, when }) => ({ subject: long, from: when(long, 'admitted'), rest: when(long, 'landed') }),
    },
  },
  {
    id: 'attention',
    scenario: 'leak',
    title: 'Decode reads pages that nobody wrote for it',
    predict: 'Decode now reads all of its pages. Whose words will it find?',
    say: 'Follow the line from the page to the token. Our model copies word for word; a real one is steered by stale pages and may paraphrase. The victim sent only a short prompt.',
    text: ({ playback, long, victim }) => (
      <>
        To choose each token, <Term of="attention" /> compares the last few with every slot in the request’s pages and
        copies the best match. It cannot tell who wrote a slot. The placeholder is the start token, ▸, so it matches the
        start of the old prompt from <TenantBadge playback={playback} name={victim.tenant} /> in page{' '}
        {long.tokens[1]?.source.page}, and the rest follows, copied into new pages as the reply grows. Click any token
        to see its source.
      </>
    ),
    staging: {
      spotlight: 'decode',
      moment: ({ long, when, lastTokenOf }) => ({ subject: long, from: when(long, 'landed'), rest: lastTokenOf(long) }),
    },
  },
  {
    id: 'verdict',
    scenario: 'leak',
    title: 'The failure looks like success, and the fix like an error',
    say: 'The fixed pool holds the same secrets, and is safe. Ask which of these two replies would page someone at night.',
    text: ({ long, refused }) => (
      <>
        One server never sends its saved error, and answers {long.status}. The other answers {refused.status}, “bad
        request”, as it should. The same old secrets lie in its pool, and it too reserved{' '}
        {plural(refused.pagesReserved, 'page')} (we infer; no source says so), but it was cancelled before reading any.
        What keeps customers apart is never reading a slot that was not written for you.
      </>
    ),
    staging: {
      spotlight: 'reply',
      moment: ({ long, endOf }) => ({ subject: long, rest: endOf(long) }),
    },
  },
  {
    id: 'tests',
    scenario: 'cold-pool',
    title: 'Why the launch tests passed',
    predict: 'The launch test sends this prompt to a fresh server, and checks the status. Does it pass?',
    say: 'A status check passes on the bug and fails on the fix. That a fresh node gives nonsense is our inference; that the tests never read the output is in the report.',
    text: ({ long }) => (
      <>
        The provider’s tests sent long prompts and checked status codes and speed, never the output. Here is the same
        prompt on a server that has just started: a quick {long.status}. Its unused pages hold zeros, so the reply is
        nonsense and nobody’s secret (we infer this from the allocator). The leak begins only once real traffic has been
        through the pool.
      </>
    ),
    staging: {
      spotlight: 'figure',
      figure: { Figure: LaunchChecks, covers: 'prefill' },
      moment: ({ long, endOf }) => ({ subject: long, rest: endOf(long) }),
    },
  },
  {
    id: 'scale',
    scenario: 'incident',
    title: 'The same run at the real scale',
    say: 'The same engine with the published sizes. One page in more than ten thousand was written. Zoom to the source to show that it is the same kind of slot.',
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
      spotlight: 'decode',
      moment: ({ long, lastTokenOf }) => ({ subject: long, from: 0, rest: lastTokenOf(long) }),
    },
  },
  {
    id: 'facts',
    scenario: 'leak',
    title: 'What really happened',
    say: '155 counts responses, not customers. The bug was reported upstream two months before, and closed for inactivity. Go on to “Would this have saved me?”.',
    text: () =>
      'You can now explain the leak, the fix, and why the tests passed. Here is the record, and where this simulation departs from it.',
  },
];
