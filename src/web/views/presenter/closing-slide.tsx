import type { JSX } from 'preact';
import { useKeys } from '../../shell/hooks/use-keys';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { CHAPTERS } from '../story/chapters';
import { PresenterTools } from './presenter-tools';

const SAY =
  'Ask which of these the room already does. Only dedicated capacity keeps a secret from strangers, and only a test with a long prompt on a warm pool finds the bug. This is a good place to stop.';

/** Keeps the table that follows the incident in presenter mode. The clicker goes through a long one before it leaves. */
export function ClosingSlideTools({
  navigation: { go },
  title,
}: {
  navigation: Navigation;
  title: string;
}): JSX.Element {
  const following = CHAPTERS[1]?.scenes[0];
  const turn = (way: 1 | -1) => (): void => {
    const before = scrollY;
    scrollBy({ top: way * 0.8 * innerHeight });
    if (scrollY !== before) return;
    go({ ...FRESH_STAGE, view: 'story', scene: (way > 0 && following?.id) || 'facts' }, { playFrom: 'scene' });
    scrollTo({ top: 0 });
  };
  const [back, next] = [turn(-1), turn(1)];
  useKeys({ ArrowLeft: back, ArrowUp: back, PageUp: back, ArrowRight: next, ArrowDown: next, PageDown: next });
  return (
    <div class="row">
      <PresenterTools title={title} say={SAY} next={following?.title} onExit={() => go({ present: false })} />
      <button type="button" onClick={back}>
        Back
      </button>
      <button type="button" class="primary" onClick={next}>
        Next chapter
      </button>
    </div>
  );
}
