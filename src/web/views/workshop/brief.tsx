// The parts of a brief that challenges and exercises share.
import './brief.css';
import type { ComponentChildren, JSX, RefObject } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { flagOf } from '../../../tools/workshop/attempts';
import type { Challenge } from '../../../tools/workshop/schema';
import { fillText } from '../../../tools/workshop/template';
import { Copyable } from './copyable';
import type { Classroom, Coursework } from './use-classroom';

export interface BriefProps {
  challenge: Challenge;
  coursework: Coursework;
}

export function WayBack(props: { challenge: Challenge; classroom: Classroom; onBack(): void }): JSX.Element {
  const { classCode } = props.classroom.progress;
  return (
    <p class="row">
      <button type="button" class="plain" onClick={props.onBack}>
        <u>← All challenges</u>
      </button>
      {props.challenge.core && <span class="tag">Core</span>}
      <small>{classCode ? `Class ${classCode}` : 'No class code'}</small>
    </p>
  );
}

export function HintButton({ challenge, coursework: { attemptAt, record } }: BriefProps): JSX.Element | null {
  const { hints } = attemptAt(challenge);
  const left = Math.max(0, challenge.hints.length - hints);
  if (challenge.hints.length === 0) return null;
  return (
    <button
      type="button"
      aria-disabled={left === 0}
      onClick={() => left > 0 && record(challenge, { hints: hints + 1 })}
    >
      Hint ({left} left)
    </button>
  );
}

export function Hints({ challenge, coursework: { attemptAt, workshop } }: BriefProps): JSX.Element {
  return (
    <>
      {challenge.hints.slice(0, attemptAt(challenge).hints).map((hint, at) => (
        <p key={hint} class="hint">
          <b>Hint {at + 1}.</b> {fillText(hint, workshop.variables)}
        </p>
      ))}
    </>
  );
}

interface DebriefProps extends BriefProps {
  /** What is entered now is not what solved it. */
  earlier: boolean;
  hidesFlag?: boolean;
  children: ComponentChildren;
}

export function Debrief({
  challenge,
  coursework: { workshop },
  earlier,
  hidesFlag,
  children,
}: DebriefProps): JSX.Element {
  return (
    <div class="notice debrief">
      <b class="good">✓ Solved{earlier && ' earlier'}</b>
      {!hidesFlag && <Copyable text={flagOf(workshop, challenge)} label="Copy flag" />}
      <p>{fillText(challenge.debrief, workshop.variables)}</p>
      {challenge.links?.map(({ title, url }) => (
        <a key={url} href={url} target="_blank" rel="noreferrer">
          {title}
        </a>
      ))}
      {children}
    </div>
  );
}

/** Brings a new verdict, which comes first, or a new hint, which comes last, into view. */
export function useFeedback(verdict: unknown, hints: number): RefObject<HTMLDivElement | null> {
  const feedback = useRef<HTMLDivElement>(null);
  const hintsBefore = useRef(hints);
  useEffect(
    () => void (verdict && feedback.current?.firstElementChild?.scrollIntoView({ block: 'nearest' })),
    [verdict],
  );
  useEffect(() => {
    if (hints !== hintsBefore.current) feedback.current?.lastElementChild?.scrollIntoView({ block: 'nearest' });
    hintsBefore.current = hints;
  }, [hints]);
  return feedback;
}
