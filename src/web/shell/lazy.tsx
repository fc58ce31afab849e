import type { FunctionComponent, JSX } from 'preact';
import { useAnswer } from './hooks/use-answer';

/** A view, or a part of one, whose code is fetched when it is first shown, so that the story loads sooner. */
export function lazyView<Props extends object>(
  name: string,
  load: () => Promise<FunctionComponent<Props>>,
  Frame: 'main' | 'div' = 'main',
) {
  return (props: Props): JSX.Element => {
    const loaded = useAnswer(`view ${name}`, async () => ({ View: await load() }));
    if (loaded instanceof Error)
      return (
        <Frame>
          <p class="notice bad" role="alert">
            The {name} view did not load. Reload the page.
          </p>
        </Frame>
      );
    return loaded ? (
      <loaded.View {...props} />
    ) : (
      <Frame>
        <progress aria-label="Loading" />
      </Frame>
    );
  };
}
