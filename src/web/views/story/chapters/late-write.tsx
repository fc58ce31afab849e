// A write that outlives its request, and how each fix for it leads to the next bug.
import { plural } from '../../../../base/format';
import { Term } from '../../../shell/glossary';
import type { Scene } from '../scene';

const HOLD: Scene['lanes'] = ['No hold', 'With a hold'];

export const LATE_WRITE: Scene[] = [
  {
    id: 'late-leaves',
    scenario: 'two-writers',
    lanes: HOLD,
    title: 'A client leaves while its pages are on the wire',
    say: 'The network card does the write. Decode is not asked, and is not told when it lands. Point at the pages on the wire, and at their free targets.',
    text: ({ badge, named }) => (
      <>
        Prefill writes straight into decode’s memory, and a write that has set out cannot be called back. Here{' '}
        {plural(named('runbook').pagesReserved, 'page')} of {badge('runbook')} are travelling slowly when the client
        hangs up. The <Term of="router" /> cancels the request, and decode frees the pages that the write is aimed at.
      </>
    ),
    staging: {
      spotlight: 'wire',
      moment: ({ named, when, after }) => ({
        subject: named('runbook'),
        from: when(named('runbook'), 'arrived'),
        rest: after(when(named('runbook'), 'released'), 15),
      }),
    },
  },
  {
    id: 'late-lands',
    scenario: 'two-writers',
    lanes: HOLD,
    title: 'The pages have a new owner when the write lands',
    predict: 'The next customer gets the freed pages, and starts to count. What happens to its reply?',
    say: 'SGLang’s own reproduction looked like this: the victim counted correctly, and then printed the other request’s prompt. No length was wrong anywhere.',
    text: ({ badge }) => (
      <>
        {badge('count')} comes through the other prefill worker, and gets the freed pages. Its reply starts well. Then
        the old write lands on top of its prompt (red), and the reply turns into the text of {badge('runbook')}. It
        takes two prefill workers, because one worker’s writes arrive in order.
      </>
    ),
    staging: {
      spotlight: 'decode',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('count'),
        from: when(named('count'), 'arrived'),
        rest: lastTokenOf(named('count')),
      }),
    },
  },
  {
    id: 'late-hold',
    scenario: 'two-writers',
    lanes: HOLD,
    title: 'First fix: hold the pages until the write has landed',
    say: 'This is on by default from SGLang 0.5.21. Ask what the hold now depends on: one message, which may never come.',
    text: ({ badge }) => (
      <>
        With <Term of="deferred release" />, decode does not free the pages at once. It holds them (dashed), tells
        prefill to stop, and waits for the answer “no more writes”. The late write lands in pages that nobody is using.
        The price: {badge('count')} must wait for room.
      </>
    ),
    staging: {
      spotlight: 'decode',
      aboutTheFix: true,
      moment: ({ named, when, after }) => ({
        subject: named('runbook'),
        from: when(named('runbook'), 'answered', 1),
        rest: after(when(named('runbook'), 'held', 1), 200),
      }),
    },
  },
  {
    id: 'late-stranded',
    scenario: 'stranded-pages',
    lanes: ['Hold, no timer', 'Hold with a timer'],
    title: 'Next bug: the answer is lost, and the hold never ends',
    predict: 'Decode holds the pages, and prefill’s answer is lost. What happens to the next request?',
    say: 'A safety fix has become an outage. This one was reported in vLLM. The timer looks like the obvious cure.',
    text: ({ badge }) => (
      <>
        If “no more writes” is lost, decode waits for ever. Nothing leaks, but the held pages never come back, and{' '}
        {badge('note')} never finds room. So the second fix is a timer: after 30 seconds, decode frees the pages with or
        without an answer.
      </>
    ),
    staging: {
      spotlight: 'decode',
      moment: ({ named, when, playback }) => ({
        subject: named('note'),
        from: when(named('runbook'), 'answered'),
        rest: playback.lastFrame,
      }),
    },
  },
  {
    id: 'late-timer',
    scenario: 'hold-runs-out',
    lanes: ['One large batch', 'Small batches'],
    title: 'Next bug: the timer ends before the write does',
    say: 'A timer is a guess about the network. Keep the longest single write well inside the hold, by making the write smaller or the hold longer.',
    text: ({ badge }) => (
      <>
        The timer does not know where the write is. This large batch takes more than 30 seconds, so the hold ends first,
        and the write lands in the pages of {badge('note')} again. The third fix is to send small batches. Those not yet
        sent can be cancelled, and the one on the wire lands in time.
      </>
    ),
    staging: {
      spotlight: 'decode',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('note'),
        from: when(named('runbook'), 'held'),
        rest: lastTokenOf(named('note')),
      }),
    },
  },
  {
    id: 'late-drain',
    scenario: 'false-drain',
    lanes: ['Trusts a failed send', 'Waits for the timer'],
    title: 'Next bug: prefill says “no more writes”, and is wrong',
    say: 'Fixed in SGLang 0.5.22 for Mooncake, and in 0.5.23 for the others. Four fixes, and each rests on something that a worker believes and cannot see.',
    text: ({ badge }) => (
      <>
        Prefill’s send reports a failure, so prefill believes that nothing is on the wire, and says so. Decode ends the
        hold. But the write is still on its way, and {badge('note')} gets it. The fourth fix: after a failed send,
        prefill says nothing, and the hold runs to its timer.
      </>
    ),
    staging: {
      spotlight: 'wire',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('note'),
        from: when(named('runbook'), 'posted'),
        rest: lastTokenOf(named('note')),
      }),
    },
  },
  {
    id: 'late-zeroing',
    scenario: 'late-zeroing',
    lanes: ['Zeroes later', 'Zeroes first'],
    title: 'When the defence is the late write',
    predict: 'Decode zeroes every page that it frees. Can that do any harm?',
    say: 'vLLM met this with hybrid models, whose pages it zeroes as it gives them out. With no zeroing at all, this run is correct.',
    text: ({ badge }) => (
      <>
        Decode zeroes the pages that {badge('memo')} has freed, so that nobody can read them. But the zeroing waits in
        the GPU’s queue, and a transfer does not. The prompt of {badge('note')} lands in those pages first, and is then
        wiped, so its reply is garbled. The other engine zeroes them before it hands them on.
      </>
    ),
    staging: {
      spotlight: 'decode',
      moment: ({ named, when, after }) => ({
        subject: named('note'),
        from: when(named('memo'), 'queued'),
        rest: after(when(named('note'), 'started'), 65),
      }),
    },
  },
];
