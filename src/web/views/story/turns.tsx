import './turns.css';
import type { ComponentChildren, JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { useKeys } from '../../shell/hooks/use-keys';
import type { Navigation } from '../../shell/route/route';
import { PresenterTools } from '../presenter/presenter-tools';
import { slideBeside, turnTo } from './deck';

interface TurnsProps {
  navigation: Navigation;
  /** For the presenter's notes. */
  title: string;
  say: string;
  text?: ComponentChildren;
  /** While the room is being asked. Next then reveals the answer. */
  question?: { text: string; reveal(): void };
  children?: ComponentChildren;
}

/** Back and Next, their keys, and a presenter's tools. */
export function Turns({ navigation, question, children, ...notes }: TurnsProps): JSX.Element {
  const { route, go } = navigation;
  const [before, after] = [slideBeside(route, -1), slideBeside(route, 1)];
  const onward = useRef<HTMLButtonElement>(null);
  const exit = (): void => go({ present: false });
  const turn = (way: -1 | 1) => (): void => {
    // A clicker goes through a slide that is longer than the screen before it leaves.
    const top = scrollY;
    if (route.present) scrollBy({ top: way * 0.8 * innerHeight });
    if (scrollY !== top) return;
    const slide = way > 0 ? after : before;
    if (slide) turnTo(navigation, slide.place, way);
    // One press too many on a clicker must not end the talk.
    else if (way > 0) onward.current?.focus();
  };
  const [back, next] = [turn(-1), question?.reveal ?? turn(1)];
  const clicker = route.present ? { ArrowUp: back, ArrowDown: next } : {};
  useKeys({ ArrowLeft: back, PageUp: back, ArrowRight: next, PageDown: next, ...clicker });
  return (
    <nav class="turns row" aria-label="Story">
      {route.present && <PresenterTools {...notes} question={question?.text} next={after?.title} onExit={exit} />}
      <button type="button" class="large" aria-disabled={!before} onClick={back}>
        Back
      </button>
      <button ref={onward} type="button" class="large primary" onClick={question || after ? next : exit}>
        {question ? 'Reveal' : after ? 'Next' : 'Finish'}
      </button>
      {children}
    </nav>
  );
}
