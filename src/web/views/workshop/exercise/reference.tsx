import type { JSX } from 'preact';
import type { Decision } from '../../../../engine/policy';
import { FactList } from '../../../shell/facts';

interface Reference {
  asked: string;
  given: [field: string, meaning: string][];
  answer: string;
}

const STATUS: Reference['given'] = [
  ['finishedReason', 'null, or why it is already over, such as "cancelled"'],
  ['pendingRejection', 'null, or an error saved for later, such as "over-limit"'],
  ['promptTokens', 'The prompt’s length, as prefill has it now'],
];

const REFERENCE: Record<Decision, Reference> = {
  shouldAdmit: {
    asked: 'at prefill’s admission queue',
    given: STATUS,
    answer: 'true lets it in. false ends it, with its own error or a 500.',
  },
  shouldSend: {
    asked: 'after prefill has run it',
    given: STATUS,
    answer: 'true sends its pages. false ends it, with its own error or a 500.',
  },
  shouldDecode: {
    asked: 'when decode hears that a transfer is done',
    given: [
      ['promptTokens', 'The prompt’s length, as decode has it'],
      ['reportedTokens', 'The length that prefill says it covered'],
      ['pagesReserved', 'How many pages decode set aside'],
      ['pagesReported', 'How many pages prefill’s length fills'],
    ],
    answer: 'true starts the reply. false ends it with a 500.',
  },
  shouldRelease: {
    asked: 'when a request ends on decode, and at each later event until it says true',
    given: [
      [
        'event',
        '"finished" or "aborted": it has just ended. "drained": prefill says that no write is left. "send-failed": a send was reported as failed. "timer": 30 seconds have passed',
      ],
      ['transferComplete', 'Whether decode had heard that all its pages landed'],
    ],
    answer: 'true frees its pages now. false holds them, and asks prefill to drain.',
  },
  cacheKey: {
    asked: 'for each whole page of a prompt',
    given: [
      ['parentKey', 'The key of the page before, or null for the first'],
      ['tokens', 'This page’s tokens, as a list of numbers'],
      ['tenant', 'The customer’s name'],
      ['adapter', 'The name of the request’s adapter, or null for the base model'],
    ],
    answer: 'Any JSON. The engine hashes it into the key.',
  },
};

/** What each function is given, and what its answer means. */
export function ReferenceCard({ decisions }: { decisions: readonly Decision[] }): JSX.Element {
  return (
    <div class="reference">
      {decisions.map((name, index) => {
        const { asked, given, answer } = REFERENCE[name];
        const isSame = decisions.slice(0, index).some((other) => REFERENCE[other].given === given);
        return (
          <section key={name}>
            <p>
              {index > 0 && 'You may also write '}
              <code>{name}</code>
              {index > 0 ? ', which is asked' : ' is asked'} {asked}. It is given{isSame ? ' the same.' : ':'}
            </p>
            <FactList
              rows={[
                ...(isSame ? [] : given).map(([field, meaning]) => [<code key={field}>{field}</code>, meaning]),
                ['It returns', answer],
              ]}
            />
          </section>
        );
      })}
    </div>
  );
}
