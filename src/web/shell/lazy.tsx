import type { FunctionComponent, JSX } from 'preact';
import { useAnswer } from './hooks/use-answer';

/** A view whose code is fetched when it is first shown, so that the story loads sooner. */
export function lazyView<Props extends object>(name: string, load: () => Promise<FunctionComponent<Props>>) {
  return (props: Props): JSX.Element => {
    const loaded = useAnswer(`view ${name}`, async () => ({ View: await load() }));
    if (loaded instanceof Error)
      return (
        <main>
          <p class="notice bad" role="alert">
            This view did not load. Reload the page.
          </p>
        </main>
      );
    return loaded ? (
      <loaded.View {...props} />
    ) : (
      <main>
        <progress aria-label="Loading" />
      </main>
    );
  };
}
