import type { JSX } from 'preact';
import { useKeys } from '../../shell/hooks/use-keys';
import type { Navigation } from '../../shell/route/route';
import { usePresenting } from './use-presenting';

/** Keeps a table that follows the story in presenter mode. */
export function ClosingSlideTools({ navigation: { go } }: { navigation: Navigation }): JSX.Element {
  usePresenting();
  const back = (): void => go({ view: 'story' });
  useKeys({ ArrowLeft: back, PageUp: () => (scrollY > 0 ? scrollTo({ top: 0 }) : back()) });
  return (
    <span class="row">
      <button type="button" onClick={back}>
        Back
      </button>
      <button type="button" onClick={() => go({ present: false })}>
        Exit
      </button>
    </span>
  );
}
