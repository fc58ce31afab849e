import type { JSX } from 'preact';
import { flagOf } from '../../../tools/workshop/attempts';
import { defencesOf, type Workshop } from '../../../tools/workshop/entries';
import type { Challenge, Entries, Input } from '../../../tools/workshop/schema';
import type { KeyEntry, Solution } from '../../../tools/workshop/solve';
import { fillText } from '../../../tools/workshop/template';
import { FactList } from '../../shell/facts';
import { useAnswer } from '../../shell/hooks/use-answer';
import { lab } from '../../worker/client';
import { Heading, NotReady, type SheetProps } from './sheet-parts';

export function useSolutions(workshop: Workshop): KeyEntry[] | Error | undefined {
  return useAnswer(`key ${JSON.stringify(workshop)}`, () => lab.answerKey(workshop));
}

export function AnswerKey({ workshop, classCode }: SheetProps): JSX.Element {
  const solutions = useSolutions(workshop);
  if (!Array.isArray(solutions)) return <NotReady failure={solutions} />;
  const { pack, variables } = workshop;
  return (
    <>
      <h1>Answer key: {classCode ? `class ${classCode}` : 'no class code'}</h1>
      <p>
        {pack.title}. Each answer was found just now, by trying inputs until the judge accepted one. Other answers may
        pass too.
      </p>
      {pack.challenges.map((challenge, index) => (
        <section key={challenge.id}>
          <Heading challenge={challenge} index={index} />
          <p class="quiet">{fillText(challenge.goal, variables)}</p>
          <ol aria-label="Hints">
            {challenge.hints.map((hint) => (
              <li key={hint}>{fillText(hint, variables)}</li>
            ))}
          </ol>
          {solutions[index]?.flaw && <p class="notice bad">{solutions[index].flaw}</p>}
          <Answer challenge={challenge} solution={solutions[index]?.solution} flag={flagOf(workshop, challenge)} />
          <p>{fillText(challenge.debrief, variables)}</p>
        </section>
      ))}
    </>
  );
}

interface AnswerProps {
  challenge: Challenge;
  solution: Solution | null | undefined;
  flag: string;
}

function Answer({ challenge, solution, flag }: AnswerProps): JSX.Element | null {
  if (!solution) return null;
  const showsLeak = solution.leaked && challenge.checks.some((check) => check.kind === 'request' && check.leaks);
  return (
    <FactList
      rows={[
        ...challenge.inputs.map((input) => [
          input.label,
          input.kind === 'policy' ? (
            <pre key={input.id}>{solution.entries[input.id]}</pre>
          ) : (
            <b key={input.id}>{describeEntry(input, solution.entries[input.id])}</b>
          ),
        ]),
        ...(showsLeak ? [['What leaks', solution.leaked]] : []),
        ['Flag', <code key="flag">{flag}</code>],
      ]}
    />
  );
}

function describeEntry(input: Input, entry: Entries[string] | undefined): string {
  return (
    input.kind === 'defences' ? defencesOf(entry).map(({ title, name }) => `${title} (${name})`) : [entry].flat()
  ).join(', ');
}
