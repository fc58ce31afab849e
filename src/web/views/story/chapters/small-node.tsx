import { promptLimit } from '../../../../protocol/config';
import { BEFORE_AND_AFTER } from '../../../../text/names';
import { Term } from '../../../shell/glossary';
import type { Scene } from '../scene';

export const SMALL_NODE: Scene[] = [
  {
    id: 'node-fleet',
    scenario: 'one-small-node',
    lanes: BEFORE_AND_AFTER,
    title: 'A real service has many workers',
    say: 'A pool’s size depends on the memory that was free at start-up. One different GPU, or one different flag, is enough.',
    text: ({ config, playback }) => (
      <>
        This <Term of="router" /> gives each of {config.prefillWorkers?.length} prefill workers a turn. The small
        buttons show their pools. Two can hold the whole <Term of="context" /> of {config.contextTokens} tokens, and one
        cannot. The first {playback.requests.length - 2} requests are short, and any worker can serve them.
      </>
    ),
    staging: {
      spotlight: 'prefill',
      moment: ({ named, when, endOf }) => ({
        subject: named('runbook'),
        from: when(named('note'), 'arrived'),
        rest: endOf(named('runbook')),
      }),
    },
  },
  {
    id: 'node-small',
    scenario: 'one-small-node',
    lanes: BEFORE_AND_AFTER,
    title: 'A long prompt meets the small worker',
    say: 'It is the same bug as in the first chapter. What is new is how rarely it shows.',
    text: ({ badge, named, configOf }) => (
      <>
        The router knows nothing about sizes. It sends {named('long').promptTokens} tokens from {badge('long')} to the
        worker that rejects {promptLimit(configOf('long'), 'prefill')} or more. What follows is the incident again: a{' '}
        <Term of="placeholder" />, one page sent, and a stranger’s key in the reply.
      </>
    ),
    staging: {
      spotlight: 'prefill',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('long'),
        from: when(named('long'), 'arrived'),
        rest: lastTokenOf(named('long')),
      }),
    },
  },
  {
    id: 'node-again',
    scenario: 'one-small-node',
    lanes: BEFORE_AND_AFTER,
    title: 'The same prompt again, and all is well',
    predict: 'Support sends the very same prompt again, to reproduce the leak. Does it leak?',
    say: 'Support cannot reproduce it, and a test that sends one long prompt passes two times in three.',
    text: ({ badge }) => (
      <>
        {badge('again')} complains, and sends exactly the same prompt again. It is now a large worker’s turn, so the
        answer is correct. A bug that comes and goes like this is easy to blame on the model. Look at the count above
        the lane: the leak did happen.
      </>
    ),
    staging: {
      spotlight: 'reply',
      moment: ({ named, when, playback }) => ({
        subject: named('again'),
        from: Math.min(...[0, 1].map((lane) => when(named('again'), 'arrived', lane))),
        rest: playback.lastFrame,
      }),
    },
  },
  {
    id: 'node-check',
    scenario: 'one-small-node',
    lanes: BEFORE_AND_AFTER,
    title: 'Check every worker, not the service',
    say: 'This is the first thing that operators were told to do: check every node, and do not rely on a proxy.',
    text: () => (
      <>
        The fixed engine refuses the prompt, but only on the small worker, so customers still get an error one time in
        three. A test through the router can miss that worker. Compare each worker’s own pool with the context. “Your
        deployment”, at the top of this page, does so from their logs.
      </>
    ),
    staging: {
      spotlight: 'prefill',
      aboutTheFix: true,
      moment: ({ named, when }) => ({
        subject: named('long'),
        from: when(named('long'), 'arrived', 1),
        rest: when(named('long'), 'answered', 1),
      }),
    },
  },
];
