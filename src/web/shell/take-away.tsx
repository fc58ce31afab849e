import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { download } from './download';
import { sharesCodes } from './edition';
import { toFragment } from './route/fragment';
import type { Route } from './route/route';

const FRAME = { width: 720, height: 480 };

/** The stage as a file, or as a frame in another page. Nothing where no stage is on show. */
export function TakeAway({ route }: { route: Route }): JSX.Element | null {
  const [failure, setFailure] = useState('');
  const lanes = document.querySelector<HTMLElement>('.lanes');
  if (!lanes) return null;
  const save = async (format: 'svg' | 'png'): Promise<void> => {
    const { drawAsSvg, toPng } = await import('./drawing');
    const drawing = drawAsSvg(lanes);
    download(
      `kv-leak-lab.${format}`,
      format === 'svg' ? drawing.svg : await toPng(drawing),
      format === 'svg' ? 'image/svg+xml' : 'image/png',
    );
  };
  const address = new URL(toFragment({ ...route, present: false, embed: true }, true), location.href).href;
  const frame = `<iframe src="${address.replaceAll('&', '&amp;')}" width="${FRAME.width}" height="${FRAME.height}" title="KV Leak Lab"></iframe>`;
  return (
    <>
      <p class="row">
        <b>Save the stage as</b>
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
      {!sharesCodes && route.view !== 'workshop' && (
        <label class="row">
          <b>Embed it</b>
          <input readOnly value={frame} onFocus={(event) => event.currentTarget.select()} />
        </label>
      )}
    </>
  );
}
