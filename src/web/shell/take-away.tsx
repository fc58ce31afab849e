import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { download } from './download';
import { sharesCodes } from './edition';
import { toFragment } from './route/fragment';
import type { Route } from './route/route';

const FRAME = { width: 720, height: 480 };

/** The picture as a file, or as a frame in another page. Nothing where none is on show. */
export function TakeAway({ route }: { route: Route }): JSX.Element | null {
  const [failure, setFailure] = useState('');
  const picture = document.querySelector<HTMLElement>('[data-picture]');
  if (!picture) return null;
  const save = async (format: 'svg' | 'png'): Promise<void> => {
    const { pngOf, svgOf } = await import('./picture-file');
    if (format === 'svg') download('kv-leak-lab.svg', await svgOf(picture), 'image/svg+xml');
    else download('kv-leak-lab.png', await pngOf(picture), 'image/png');
  };
  const address = new URL(toFragment({ ...route, present: false, embed: true }, true), location.href).href;
  const frame = `<iframe src="${address.replaceAll('&', '&amp;')}" width="${FRAME.width}" height="${FRAME.height}" title="KV Leak Lab"></iframe>`;
  return (
    <>
      <p class="row">
        <b>Save the picture as</b>
        {(['png', 'svg'] as const).map((format) => (
          <button
            key={format}
            type="button"
            onClick={() => save(format).catch((error: Error) => setFailure(error.message))}
          >
            {format.toUpperCase()}
          </button>
        ))}
      </p>
      {failure && (
        <p class="notice bad" role="alert">
          The picture could not be made: {failure}
        </p>
      )}
      {!sharesCodes && !['workshop', 'fix'].includes(route.view) && (
        <label class="row">
          <b>Embed it</b>
          <input readOnly value={frame} onFocus={(event) => event.currentTarget.select()} />
        </label>
      )}
    </>
  );
}
