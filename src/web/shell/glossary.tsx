import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { capitalise } from '../../base/format';
import { Dialog } from './dialog';
import { FactList } from './facts';
import { TERMS, type TermName } from './terms';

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
      tabIndex={inFigure ? -1 : undefined}
      title={TERMS[of]}
      onClick={() => open(of)}
    >
      {children ?? of}
    </button>
  );
}
