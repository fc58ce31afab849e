import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { readCompletionCode } from '../../../tools/workshop/class-code';
import { defencesOf, type Workshop } from '../../../tools/workshop/entries';
import type { Challenge, Entries, Input } from '../../../tools/workshop/schema';
import { fillText, type Values } from '../../../tools/workshop/template';
import { FactList } from '../../shell/facts';
import { useAnswer } from '../../shell/hooks/use-answer';
import { useRun } from '../../stage/use-run';
import { lab } from '../../worker/client';
import { firstRun } from '../workshop/challenge';
import { NameField } from '../workshop/class-setup';
import { RequestLog } from '../workshop/request-log';

interface SheetProps {
  workshop: Workshop;
  classCode: string;
}

function Heading({ challenge, index }: { challenge: Challenge; index: number }): JSX.Element {
  return (
    <h2>
      {index + 1}. {challenge.title} {challenge.core && <span class="tag">Core</span>}
    </h2>
  );
}

export function Worksheet({ workshop: { pack, variables }, classCode }: SheetProps): JSX.Element {
  return (
    <>
      <h1>Worksheet: {pack.title}</h1>
      <p>
        Open the Workshop, and enter the class code <b>{classCode || '(leave it empty)'}</b>.
      </p>
      <p class="blank">Name</p>
      {pack.challenges.map((challenge, index) => (
        <section key={challenge.id}>
          <Heading challenge={challenge} index={index} />
          <p>{fillText(challenge.goal, variables)}</p>
          {challenge.show === 'log' && <PrintedLog challenge={challenge} variables={variables} />}
          {challenge.inputs.map(({ id, label }) => (
            <p key={id} class="blank">
              {label}
            </p>
          ))}
          <p class="blank">Why does it work?</p>
          <p class="blank">&nbsp;</p>
        </section>
      ))}
      <p class="blank">Completion code</p>
    </>
  );
}

function PrintedLog({ challenge, variables }: { challenge: Challenge; variables: Values }): JSX.Element | null {
  const { playback } = useRun(firstRun(challenge, variables).scenario);
  return playback && <RequestLog playback={playback} />;
}

export function AnswerKey({ workshop, classCode }: SheetProps): JSX.Element {
  return (
    <>
      <h1>Answer key: {classCode ? `class ${classCode}` : 'no class code'}</h1>
      <p>Each answer was found just now, by trying inputs until the judge accepted one. Other answers may pass too.</p>
      <CodeChecker workshop={workshop} classCode={classCode} />
      {workshop.pack.challenges.map((challenge, index) => (
        <section key={challenge.id}>
          <Heading challenge={challenge} index={index} />
          <p class="quiet">{fillText(challenge.goal, workshop.variables)}</p>
          <ol aria-label="Hints">
            {challenge.hints.map((hint) => (
              <li key={hint}>{fillText(hint, workshop.variables)}</li>
            ))}
          </ol>
          <Solved challenge={challenge} variables={workshop.variables} />
          <p>{fillText(challenge.debrief, workshop.variables)}</p>
        </section>
      ))}
    </>
  );
}

function Solved({ challenge, variables }: { challenge: Challenge; variables: Values }): JSX.Element {
  const solution = useAnswer(`solution ${JSON.stringify([challenge, variables])}`, () =>
    lab.solve(challenge, variables),
  );
  if (solution === undefined) return <progress aria-label="Solving" />;
  if (!solution || solution instanceof Error)
    return (
      <p class="notice bad">No solution was found. Give the inputs a “try” list, or check that the goal can be met.</p>
    );
  const rows = challenge.inputs.map((input) => [
    input.label,
    <b key={input.id}>{describeEntry(input, solution.entries[input.id])}</b>,
  ]);
  const showsLeak = solution.leaked && challenge.checks.some((check) => check.kind === 'request' && check.leaks);
  return <FactList rows={showsLeak ? [...rows, ['What leaks', solution.leaked]] : rows} />;
}

function describeEntry(input: Input, entry: Entries[string] | undefined): string {
  return (
    input.kind === 'defences' ? defencesOf(entry).map(({ title, name }) => `${title} (${name})`) : [entry].flat()
  ).join(', ');
}

function CodeChecker({ workshop: { pack }, classCode }: SheetProps): JSX.Element {
  const [name, setName] = useState('');
  const [code, setCode] = useState('');
  const solved = readCompletionCode(code, pack.id, classCode, name, pack.challenges.length);
  const numbers = solved?.flatMap((done, index) => (done ? [index + 1] : []));
  return (
    <div class="row setup screen-only">
      <NameField label="Learner’s name" value={name} onInput={setName} />
      <NameField label="Completion code" value={code} onInput={setCode} />
      <p role="status">
        {code === '' && 'Check a completion code. It shows slips and copying, and is no proof against cheating.'}
        {code !== '' &&
          (numbers ? (
            <b class="good">✓ Solved {numbers.join(', ')}</b>
          ) : (
            <b class="bad">✗ No match. Check the code, the class, and the name as they spelled it</b>
          ))}
      </p>
    </div>
  );
}
