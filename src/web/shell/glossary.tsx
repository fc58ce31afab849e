import './glossary.css';
import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { capitalise } from '../../base/format';
import { Dialog } from './dialog';
import { FactList } from './facts';

/** The glossary. Short sentences and common words, for readers whose first language is not English. */
const TERMS = {
  adapter: 'A small change to a model’s weights, such as a LoRA. It gives other notes for the same tokens.',
  admission: 'A queue in front of a worker. Its gate should turn away requests that are already over.',
  attention: 'How a model chooses its next token. It compares its last words with every slot in the request’s pages.',
  context: 'The most tokens that one request may use: its prompt and its reply together.',
  decode: 'The worker that writes the reply, one token at a time.',
  'deferred release': 'After a request is cancelled, its pages are held until no write is on its way to them.',
  handle: 'The number of a page. Decode sends handles to say where the prompt’s pages must go.',
  'host tier':
    'A second, larger prefix cache, in the computer’s own memory. Pages that the GPU has no room for are stored there, and loaded back when needed.',
  key: 'In the prefix cache, a number made from a page’s tokens and all tokens before them. The cache finds pages by it.',
  'KV cache':
    'A model’s notes: the numbers that it keeps for each token that it has read, so that it need not read it again.',
  lease: 'A promise by prefill to keep a prompt’s pages for some time, so that decode can fetch them.',
  page: 'A fixed number of slots. Memory is given out, freed and sent in whole pages.',
  'page table': 'The list of one request’s pages, in order. The model reads whatever those pages hold.',
  placeholder: 'One token that takes the place of a rejected prompt, until the error is sent.',
  pool: 'All the pages of one worker. Every tenant uses the same pool.',
  prefill: 'The worker that reads the prompt and fills pages with it.',
  'prefix cache':
    'Pages that prefill keeps after a request ends. A prompt that begins with the same tokens can use them again.',
  router: 'It takes each request, gives it to one prefill and one decode worker, and sends the answer back.',
  salt: 'An extra value that goes into each cache key. With one for each tenant, tenants share no cached page.',
  slot: 'The place in a page for one token’s numbers.',
  tenant: 'One customer of a shared service.',
  token: 'A piece of text, about one word long. ▸ is the token that starts every prompt.',
  verdict:
    'What the audit found. Leaked: another tenant’s text is in the reply. Exposed: their pages were read. Revealed: the speed tells what they sent. Garbled: a wrong reply. Stuck: no reply. Caught: stopped with a 500. Rejected: refused with a 400.',
} as const;

type TermName = keyof typeof TERMS;

/** A word has the colour of its part in the picture. Each is named in ui/tokens.css. */
const COLOURS: Partial<Record<TermName, string>> = {
  'KV cache': 'note',
  page: 'pool',
  pool: 'pool',
  prefill: 'prefill',
  admission: 'prefill',
  decode: 'decode',
  handle: 'handle',
  placeholder: 'placeholder',
};

const OpenTerm = createContext<(term: TermName) => void>(() => undefined);

export function GlossaryProvider({ children }: { children: ComponentChildren }): JSX.Element {
  const [term, setTerm] = useState<TermName | null>(null);
  return (
    <OpenTerm.Provider value={setTerm}>
      {children}
      {term && (
        <Dialog title={capitalise(term)} onClose={() => setTerm(null)}>
          <p class="definition">{TERMS[term]}</p>
          <details>
            <summary>The whole glossary</summary>
            <Glossary />
          </details>
        </Dialog>
      )}
    </OpenTerm.Provider>
  );
}

export function Glossary(): JSX.Element {
  return <FactList rows={Object.entries(TERMS).map(([term, meaning]) => [capitalise(term), meaning])} />;
}

/** A word that opens its meaning. Those `inFigure` are many, so Tab passes over them, and Help has them all. */
export function Term({
  of,
  inFigure,
  children,
}: {
  of: TermName;
  inFigure?: boolean;
  children?: ComponentChildren;
}): JSX.Element {
  const open = useContext(OpenTerm);
  return (
    <button
      type="button"
      class="plain term"
      style={{ '--part': COLOURS[of] && `var(--${COLOURS[of]})` }}
      tabIndex={inFigure ? -1 : undefined}
      title={TERMS[of]}
      onClick={() => open(of)}
    >
      {children ?? of}
    </button>
  );
}
