// The first chapter builds the machine one part at a time. Every number and name in it is read from the run.
import { count, plural } from '../../../../base/format';
import { poolTokens, promptLimit } from '../../../../protocol/config';
import { Term } from '../../../shell/glossary';
import { Admission } from '../lesson/admission';
import { Answer, Asked, Chat } from '../lesson/chat';
import { Crossing } from '../lesson/crossing';
import { LaunchChecks } from '../lesson/launch-checks';
import { Limits, TwoCopies } from '../lesson/lengths';
import { Notes } from '../lesson/notes';
import { Part } from '../lesson/part';
import { Pool } from '../lesson/pool';
import type { Lesson, PartProps, Scene } from '../scene';

const ONE_POOL: Lesson['Parts'] = (props) => (
  <>
    <Asked {...props} />
    <Pool {...props} of="prefill" columns={4} unnamed caption="GPU memory, shared by every customer" />
  </>
);

const twoWorkers =
  (hidesHandles: boolean): Lesson['Parts'] =>
  (props) => (
    <>
      <Chat {...props} />
      <Pool {...props} of="prefill" columns={8} caption="reads the prompt" />
      <Crossing {...props} hidesHandles={hidesHandles} />
      <Pool {...props} of="decode" columns={8} caption="writes the reply" />
    </>
  );

/** What decode has done with the long prompt's pages so far. */
function tallyOf({ picture: { progress, request } }: PartProps): string {
  const { handles, landedPages, readSlots, closed } = progress;
  if (handles === 0) return 'has reserved nothing yet';
  const read = readSlots > 0 ? `, read all ${handles}` : closed.decode ? ', read none' : '';
  return `reserved ${plural(handles, 'page')} for ${request.tenant}, received ${landedPages}${read}`;
}

const AT_THE_GATE: Lesson['beats'] = ({ long, when }) => [
  ['It reaches the gate', when(long, 'refused')],
  ['The check is asked', when(long, 'admitted')],
];

export const INCIDENT: Scene[] = [
  {
    id: 'notes',
    scenario: 'leak',
    title: 'A model keeps notes on what it has read',
    say: 'The notes exist so that the model need not reread the prompt for each new word. The words are our labels: a note holds only numbers. Our small model copies, so that we can see each source; a trained one blends many notes.',
    text: () => (
      <>
        A model reads a prompt in <Term of="token">tokens</Term>, about a word each. It keeps a{' '}
        <Term of="KV cache">note</Term> on every one, and writes its reply from those notes alone. Engineers call them
        the KV cache. The tiny model here finishes a phrase by finding it in its notes.
      </>
    ),
    tryIt: 'Click a piece of the reply, and see the note that it came from.',
    staging: {
      spotlight: 'reply',
      moment: ({ first, when, lastTokenOf }) => ({
        subject: first,
        from: when(first, 'arrived'),
        rest: lastTokenOf(first),
      }),
    },
    lesson: {
      Parts: (props) => (
        <>
          <Asked {...props} />
          <Notes {...props} />
          <Answer {...props} />
        </>
      ),
    },
  },
  {
    id: 'pages',
    scenario: 'leak',
    title: 'The notes go in pages of a shared pool',
    say: 'Memory is given out in whole pages, as an operating system does. A page has no owner’s name on it: the colours are ours.',
    text: ({ config, first, badge }) => (
      <>
        Notes take a lot of memory, so it is handed out in <Term of="page">pages</Term>, here of {config.pageTokens}{' '}
        notes each. All customers draw on one <Term of="pool" /> of them. The prompt from {badge(first.id)} fills{' '}
        {plural(first.prefillPages, 'page')}.
      </>
    ),
    tryIt: 'Click a page to look inside it. Then let a second customer ask.',
    staging: {
      spotlight: 'prefill',
      moment: ({ first, when }) => ({ subject: first, from: when(first, 'arrived'), rest: when(first, 'prefilled') }),
    },
    lesson: {
      Parts: ONE_POOL,
      beats: ({ first, victim, when }) => [
        ['One customer asks', when(first, 'prefilled')],
        ['A second customer asks', when(victim, 'prefilled')],
      ],
    },
  },
  {
    id: 'freed',
    scenario: 'leak',
    title: 'Freed is not erased',
    say: 'Like free and then malloc, with no memset. This is normal, as wiping costs time, and a retention policy does not reach this memory. Ask someone for a made-up secret, and type it in.',
    text: ({ first, victim, badge }) => (
      <>
        {badge(first.id)} and {badge(victim.id)} have their answers, so their <Term of="page">pages</Term> are free
        again. Nobody wipes them: stripes mark what is left over, such as the door code and the key. That is safe, as
        long as the next owner writes each page before reading it.
      </>
    ),
    tryIt: 'Type a secret in place of the key, and see it stay behind.',
    asksSecret: true,
    staging: {
      spotlight: 'decode',
      moment: ({ victim, when, endOf }) => ({ subject: victim, from: when(victim, 'arrived'), rest: endOf(victim) }),
    },
    lesson: { Parts: ONE_POOL },
  },
  {
    id: 'handoff',
    scenario: 'leak',
    title: 'Two workers split the job',
    say: 'Reading a prompt and writing a reply strain a GPU in different ways, so large services give each its own machines. The pool that we have seen so far is prefill’s.',
    text: ({ first, badge }) => (
      <>
        A large service uses two machines, each with its own pool. <Term of="prefill">Prefill</Term> reads the prompt
        and takes the notes. Its pages are copied to <Term of="decode" />, which writes the reply from them. Here is{' '}
        {badge(first.id)} again, from the start.
      </>
    ),
    tryIt: 'Play the three parts with the numbered buttons.',
    staging: {
      spotlight: 'wire',
      moment: ({ first, when, lastTokenOf }) => ({
        subject: first,
        from: when(first, 'arrived'),
        rest: lastTokenOf(first),
      }),
    },
    lesson: {
      Parts: twoWorkers(true),
      beats: ({ first, when, lastTokenOf }) => [
        ['Prefill takes notes', when(first, 'prefilled')],
        ['Its pages are copied', when(first, 'landed')],
        ['Decode replies', lastTokenOf(first)],
      ],
    },
  },
  {
    id: 'wire',
    scenario: 'leak',
    title: 'Handles go one way, and pages the other',
    say: 'Stress the order: decode reserves first and sends handles, with no token count. Ask the room to remember that the two numbers match here.',
    text: ({ victim, badge }) => (
      <>
        <Term of="decode">Decode</Term> goes first. It reserves {plural(victim.pagesReserved, 'page')} for{' '}
        {badge(victim.id)}, and sends their numbers, called <Term of="handle">handles</Term>.{' '}
        <Term of="prefill">Prefill</Term> copies a page into each, and says “done”. Decode takes its word for it, and
        never counts what arrived.
      </>
    ),
    tryIt: 'Play each part. Count the handles, and then the pages.',
    staging: {
      spotlight: 'wire',
      moment: ({ victim, when }) => ({ subject: victim, from: when(victim, 'arrived'), rest: when(victim, 'started') }),
    },
    lesson: {
      Parts: twoWorkers(false),
      beats: ({ victim, when }) => [
        ['Decode sends handles', when(victim, 'allocated')],
        ['Prefill takes notes', when(victim, 'prefilled')],
        ['Pages come back', when(victim, 'started')],
      ],
    },
  },
  {
    id: 'limit',
    scenario: 'leak',
    title: 'A prompt is too long for one of them',
    say: 'Cloudflare knew before launch that prefill’s pool was smaller than the context, and expected the engine to refuse what did not fit. Each worker knows only its own limit.',
    text: ({ config, long, badge }) => (
      <>
        The service promises to take {config.contextTokens} tokens, prompt and reply together. But <Term of="prefill" />{' '}
        has room for only {poolTokens(config, 'prefill')}, and keeps a few spare. So it rejects a prompt of{' '}
        {promptLimit(config, 'prefill')} or more. <Term of="decode">Decode</Term> has a larger pool, and decides for
        itself. Now {badge(long.id)} sends a long contract.
      </>
    ),
    tryIt: 'Drag the prompt’s length. Find where the two workers disagree.',
    staging: {
      spotlight: 'prefill',
      moment: ({ long, when }) => ({ subject: long, rest: when(long, 'arrived') }),
    },
    lesson: { Parts: Limits },
  },
  {
    id: 'placeholder',
    scenario: 'leak',
    title: 'Prefill rejects the prompt, but tells nobody yet',
    say: 'The rejection itself is right. The trouble is that the two workers now disagree about the length, and nothing will ever compare them.',
    text: ({ long }) => (
      <>
        Each worker has its own copy of the request. <Term of="prefill">Prefill</Term> saves its error for later, and
        swaps its copy for a one-token <Term of="placeholder" />, which is cheap to carry until the error is sent.{' '}
        <Term of="decode">Decode</Term> still expects all {long.promptTokens} tokens.
      </>
    ),
    tryIt: 'Go between the two moments, and watch prefill’s copy.',
    staging: {
      spotlight: 'prefill',
      moment: ({ long, when }) => ({ subject: long, from: when(long, 'arrived'), rest: when(long, 'refused') }),
    },
    lesson: {
      Parts: TwoCopies,
      beats: ({ long, when }) => [
        ['Both get the request', when(long, 'arrived')],
        ['Prefill checks the length', when(long, 'refused')],
      ],
    },
  },
  {
    id: 'admission',
    scenario: 'leak',
    title: 'The bug: the gate asks the wrong question',
    say: 'Two fields mean “this request is over”, and the check reads one. In SGLang they are finished_reason and to_finish. Ask who has seen that in their own code.',
    text: () => (
      <>
        Before <Term of="prefill" /> starts work, a request passes a gate called <Term of="admission" />, which should
        stop dead requests. It asks “has this one finished?”. A rejected request has not, yet. So the{' '}
        <Term of="placeholder" /> goes in as if it were the prompt, and the error is never sent.
      </>
    ),
    tryIt: 'Find the field that the check never reads. Then ask it.',
    staging: {
      spotlight: 'prefill',
      moment: ({ long, when }) => ({ subject: long, from: when(long, 'refused'), rest: when(long, 'admitted') }),
    },
    lesson: { Parts: Admission, beats: AT_THE_GATE },
  },
  {
    id: 'handles',
    scenario: 'leak',
    title: 'Many handles go out. One page comes back.',
    predict: 'Decode is about to reserve pages for the whole prompt. How many will prefill send?',
    say: 'Every component tells the truth as it knows it. Point at the outlined pages that still have stripes: rightly owned, and never written.',
    text: ({ long }) => (
      <>
        <Term of="decode">Decode</Term> reserves {plural(long.pagesReserved, 'page')} (outlined) for the prompt that it
        expects. <Term of="prefill">Prefill</Term> runs the <Term of="placeholder" />, sends{' '}
        {plural(long.pagesTransferred, 'page')}, and says “done”. Nobody compares the two numbers, so{' '}
        {plural(long.pagesReserved - long.pagesTransferred, 'page')} keep whatever was in them.
      </>
    ),
    tryIt: 'Play both parts. Whose words are in the outlined pages?',
    staging: {
      spotlight: 'wire',
      moment: ({ long, when }) => ({ subject: long, from: when(long, 'admitted'), rest: when(long, 'landed') }),
    },
    lesson: {
      Parts: (props) => (
        <>
          <Part
            colour="prefill"
            name="Prefill"
            caption={props.picture.progress.prefilledTokens > 0 ? 'ran only the placeholder' : 'holds the placeholder'}
          />
          <Crossing {...props} />
          <Pool {...props} of="decode" columns={6} caption={tallyOf(props)} />
        </>
      ),
      beats: ({ long, when }) => [
        ['Decode sends handles', when(long, 'allocated')],
        ['Prefill sends what it has', when(long, 'landed')],
      ],
    },
  },
  {
    id: 'attention',
    scenario: 'leak',
    title: 'Decode reads pages that nobody wrote for it',
    predict: 'Decode now reads all of its pages. Whose words will it find?',
    say: 'The placeholder is the start token, so it matches the start of an old prompt, and the rest follows. Our model copies word for word; a trained one is steered by stale pages and may paraphrase. The victim sent only a short prompt.',
    text: ({ long, victim, badge }) => (
      <>
        To choose each token, <Term of="decode" /> looks through every note in the request’s pages. This is called{' '}
        <Term of="attention" />, and it cannot tell who wrote a note. The placeholder is a ▸, so it finds an old prompt
        that still has its ▸, from {badge(victim.id)}. It copies that into the reply to {badge(long.id)}.
      </>
    ),
    tryIt: 'Click a piece of the reply, and see the page that it came from.',
    asksSecret: true,
    staging: {
      spotlight: 'decode',
      moment: ({ long, when, lastTokenOf }) => ({ subject: long, from: when(long, 'landed'), rest: lastTokenOf(long) }),
    },
    lesson: {
      Parts: (props) => (
        <>
          <Pool {...props} of="decode" columns={6} caption={tallyOf(props)} />
          <Answer {...props} />
        </>
      ),
    },
  },
  {
    id: 'fix',
    scenario: 'leak',
    title: 'The fix asks one more question',
    say: 'This line is all that differs between the two runs. An earlier fix, in SGLang 0.5.20, lets the placeholder run and then retires it unsent. That is the one which ended the exposure.',
    text: () => (
      <>
        Here is a second server, which gets the very same requests. Its <Term of="admission" /> check also asks “was it
        rejected?”. So the <Term of="placeholder" /> never runs, and the customer gets the error that was saved for
        them. Nothing else differs.
      </>
    ),
    tryIt: 'Ask both checks, and compare their answers.',
    staging: {
      spotlight: 'prefill',
      aboutTheFix: true,
      moment: ({ long, when }) => ({ subject: long, from: when(long, 'refused'), rest: when(long, 'admitted') }),
    },
    lesson: { Parts: Admission, compares: true, beats: AT_THE_GATE },
  },
  {
    id: 'verdict',
    scenario: 'leak',
    title: 'The failure looks like success, and the fix like an error',
    say: 'The fixed pool holds the same secrets, and is safe. That the fixed decode also reserved pages is our inference. Ask which of these two replies would page someone at night.',
    text: ({ long, refused }) => (
      <>
        One server answers {long.status}, “all is well”. The other answers {refused.status}, “bad request”, as it
        should. The same secrets lie in both pools. The fix erases nothing, and <Term of="decode" /> still counts
        nothing. It is just told that the request is over, and frees its pages unread.
      </>
    ),
    tryIt: 'Change the secret. Only one reply follows it.',
    asksSecret: true,
    staging: {
      spotlight: 'reply',
      moment: ({ long, endOf }) => ({ subject: long, rest: endOf(long) }),
    },
    lesson: {
      compares: true,
      Parts: (props) => (
        <>
          <Answer {...props} />
          <Pool {...props} of="decode" columns={4} caption={tallyOf(props)} />
        </>
      ),
    },
  },
  {
    id: 'tests',
    scenario: 'cold-pool',
    title: 'Why the launch tests passed',
    predict: 'The launch test sends this prompt to a fresh server, and checks the status. Does it pass?',
    say: 'A status check passes on the bug and fails on the fix. That the provider’s own test nodes were fresh is our inference; that the tests never read the output is in the report.',
    text: ({ long }) => (
      <>
        The provider’s tests sent long prompts, and checked the status and the speed. They never read the reply. Here is
        such a test on a server that has just started: a quick {long.status}. Its unused <Term of="page">pages</Term>{' '}
        hold zeros, so the reply is nonsense, and nobody’s secret yet.
      </>
    ),
    tryIt: 'Run the test. Which server would you have shipped?',
    staging: {
      spotlight: 'reply',
      moment: ({ long, endOf }) => ({ subject: long, rest: endOf(long) }),
    },
    lesson: {
      compares: true,
      Parts: (props) => (
        <>
          <LaunchChecks {...props} />
          <Answer {...props} />
        </>
      ),
      beats: ({ long, when, endOf }) => [
        ['Send the long prompt', when(long, 'arrived')],
        ['Check the response', endOf(long)],
      ],
    },
  },
  {
    id: 'outcome',
    scenario: 'leak',
    title: 'The whole machine',
    predict: 'Once more: a customer sends a prompt that is a little too long. What comes back?',
    say: 'Have the room name each part. Press k to play it all from the start. Nobody attacked anything.',
    text: () => (
      <>
        You know every part now but the <Term of="router" />, which gives each request to both <Term of="prefill" /> and{' '}
        <Term of="decode" />. This is the full stage, where the later chapters play. It is the same live run.
      </>
    ),
    tryIt: 'Press play, or drag the timeline. Click any page or token to inspect it.',
    asksSecret: true,
    staging: {
      spotlight: 'reply',
      moment: ({ long, endOf }) => ({ subject: long, rest: endOf(long) }),
    },
  },
  {
    id: 'scale',
    scenario: 'incident',
    title: 'Inside the pool',
    say: 'The same engine with the published sizes. One page in more than ten thousand was written. Fly to the source to show that it is the same kind of slot, then change the reply to pull out another tenant’s secret.',
    text: ({ config, long }) => (
      <>
        The real context was {count(config.contextTokens)} tokens and prefill’s pool {count(config.prefillPoolTokens)}.
        We assume decode’s pool and the page size. For a prompt of {count(long.promptTokens)} tokens,{' '}
        <Term of="decode" /> reserves {count(long.pagesReserved)} pages (outlined), receives {long.pagesTransferred},
        and reads what is left of {plural(long.exposedRequests.length, 'other request')}.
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
      'You can now explain the leak, the fix, and why the tests passed. Here is the record, and where this simulation departs from it. The next chapters show other ways for pages to reach the wrong customer.',
  },
];
