// A second cache, in host memory, and the copies to and from it.
import { plural } from '../../../../base/format';
import { Term } from '../../../shell/glossary';
import type { Scene } from '../scene';

const WAITING: Scene['lanes'] = ['Does not wait', 'Waits for the load'];

export const HOST_TIER: Scene[] = [
  {
    id: 'host-store',
    scenario: 'early-read',
    lanes: ['One engine', 'Another, the same so far'],
    title: 'Evicted pages go to host memory',
    say: 'SGLang calls this HiCache, and vLLM does it with LMCache. Host memory is many times the size of the GPU’s.',
    text: ({ badge }) => (
      <>
        Prefill has no room for the prompt of {badge('runbook')}, so it evicts the cached pages of {badge('deed')}. It
        first stores them in the <Term of="host tier" />, which all prefill workers share. Then it writes the new prompt
        over the old one.
      </>
    ),
    staging: {
      spotlight: 'host',
      moment: ({ named, when }) => ({
        subject: named('runbook'),
        from: when(named('runbook'), 'arrived'),
        rest: when(named('runbook'), 'prefilled'),
      }),
    },
  },
  {
    id: 'host-early',
    scenario: 'early-read',
    lanes: WAITING,
    title: 'A hit is not yet a page',
    predict: 'The prompt is found in the host tier, but its copy is slow. What is in its pages until then?',
    say: 'Z.ai met this with GLM-5, a few times in ten thousand requests. A failed load that counts as done ends in the same way.',
    text: ({ badge, named, config }) => (
      <>
        {badge('deed-2')} sends its prompt again, and{' '}
        {plural(named('deed-2').hostCachedTokens / config.pageTokens, 'page')} start to load. Until they land, prefill’s
        pages still hold the prompt of {badge('runbook')}. One engine does not wait, and sends those to decode. The
        other waits.
      </>
    ),
    staging: {
      spotlight: 'prefill',
      moment: ({ named, when }) => ({
        subject: named('deed-2'),
        from: when(named('deed-2'), 'arrived'),
        rest: when(named('deed-2'), 'prefilled'),
      }),
    },
  },
  {
    id: 'host-quote',
    scenario: 'early-read',
    lanes: WAITING,
    title: 'The load lands too late',
    say: 'Z.ai saw garbled replies, as only a part of each page was read too soon. We made it whole pages, so the reply quotes.',
    text: ({ badge }) => (
      <>
        The load lands, and prefill’s pages are right at last. But decode already has the old ones, so it answers{' '}
        {badge('deed-2')} with the secret of {badge('runbook')}. The engine that waited is slower, and correct.
      </>
    ),
    staging: {
      spotlight: 'reply',
      moment: ({ named, when, lastTokenOf }) => ({
        subject: named('deed-2'),
        from: when(named('deed-2'), 'prefilled'),
        rest: lastTokenOf(named('deed-2')),
      }),
    },
  },
  {
    id: 'host-salt',
    scenario: 'host-salt',
    lanes: ['Salt left out', 'Salt in both keys'],
    title: 'The salt must reach the host tier too',
    predict: 'Each tenant has its own salt. Can the stranger still find the name by speed?',
    say: 'SGLang’s storage keys had no salt before 0.5.20, and its keys for LMCache none before 0.5.21. kvlab check looks for both.',
    text: ({ badge, waitOf }) => (
      <>
        The host tier makes its own keys, and here they leave out the <Term of="salt" />. A wrong guess by{' '}
        {badge('guess-1')} pushes the offer of {badge('offer')} out to the host. The right guess is then a hit there,
        and takes {waitOf('guess-2')} in place of {waitOf('guess-2', 1)}.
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
];
