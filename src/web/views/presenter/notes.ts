import type { Route } from '../../shell/route/route';

export interface Notes {
  say: string;
  /** Asked before the scene's outcome is shown. */
  predict?: string;
}

export const NOTES: Record<Route['scene'], Notes> = {
  outcome: {
    predict: 'A customer sends a prompt that is a little too long. What comes back?',
    say: 'Most people expect an error or a truncated answer. Point at the 200, then at whose text it is. Nobody attacked anything. Ask someone for a made-up secret, and type it in.',
  },
  pages: {
    say: 'The cache exists so that the model need not reread the prompt for each new word. The words are our labels: a page holds only numbers, and no owner’s name.',
  },
  handoff: {
    say: 'Two machines, each with its own pool. Stress the order: decode reserves first and sends handles, with no token count. Remember that the two numbers match here.',
  },
  freed: {
    say: 'Like a deleted file on a disk. This is normal, as wiping costs time. A retention policy does not reach this memory.',
  },
  limit: {
    say: 'Cloudflare knew before launch that the pool was smaller than the context, and expected the engine to refuse what did not fit. Each worker knows only its own limit.',
  },
  placeholder: {
    say: 'The rejection itself is right. The trouble is that the two workers now disagree about the length, and nothing will ever compare them.',
  },
  admission: {
    say: 'Two fields mean “this request is over”, and the check reads one. Ask who has seen that in their own code. These lines are the simulator’s real source.',
  },
  handles: {
    predict: 'Decode is about to reserve pages for the whole prompt. How many will prefill send?',
    say: 'Every component tells the truth as it knows it. Point at the outlined pages that still have stripes: rightly owned, and never written.',
  },
  attention: {
    predict: 'Decode now reads all of its pages. Whose words will it find?',
    say: 'Follow the line from the page to the token. Our model copies word for word; a real one is steered by stale pages and may paraphrase. The victim sent only a short prompt.',
  },
  verdict: {
    say: 'The fixed pool holds the same secrets, and is safe. Ask which of these two replies would page someone at night.',
  },
  tests: {
    predict: 'The launch test sends this prompt to a fresh server, and checks the status. Does it pass?',
    say: 'A status check passes on the bug and fails on the fix. That a fresh node gives nonsense is our inference; that the tests never read the output is in the report.',
  },
  scale: {
    say: 'The same engine with the published sizes. One page in more than ten thousand was written. Zoom to the source to show that it is the same kind of slot.',
  },
  facts: {
    say: '155 counts responses, not customers. The bug was reported upstream two months before, and closed for inactivity. Go on to “Would this have saved me?”.',
  },
};
