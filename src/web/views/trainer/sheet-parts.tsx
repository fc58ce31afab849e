import type { JSX } from 'preact';
import type { Workshop } from '../../../tools/workshop/entries';
import type { Challenge } from '../../../tools/workshop/schema';

export interface SheetProps {
  workshop: Workshop;
  /** As the trainer typed it. */
  classCode: string;
}

export function Heading({ challenge, index }: { challenge: Challenge; index: number }): JSX.Element {
  return (
    <h2>
      {index + 1}. {challenge.title} {challenge.core && <span class="tag">Core</span>}
    </h2>
  );
}

/** Stands in for the whole of a sheet, so that the browser's own Print never gets half of one. */
export function NotReady({ failure }: { failure?: Error }): JSX.Element {
  if (failure)
    return (
      <p class="notice bad" role="alert">
        This sheet could not be made: {failure.message}
      </p>
    );
  return (
    <p class="row" aria-busy="true">
      <progress class="screen-only" aria-label="Preparing" />
      This sheet is still being worked out. Print it once it shows.
    </p>
  );
}

/** One of the project's own docs, which the build turned into HTML. */
export function Manual({ html }: { html: string }): JSX.Element {
  return <div dangerouslySetInnerHTML={{ __html: html }} />;
}
