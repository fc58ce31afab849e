import type { JSX } from 'preact';
import { TenantBadge } from '../../stage/lane/badge';
import type { Playback } from '../../stage/playback/playback';
import { visible } from '../../stage/playback/text';
import type { ChatStream } from '../../worker/trained/chat';

/** One lane's replies as they come. The stage takes its place once there is a whole trace to draw. */
export function Streams({ title, run, streams }: { title: string; run: Playback; streams: ChatStream[] }): JSX.Element {
  return (
    <section class="streams card" aria-label={title}>
      <h2>{title}</h2>
      <ol>
        {run.requests.map(({ id, tenant }, request) => {
          const { arrived, text, status } = streams[request] ?? {};
          return (
            <li key={id}>
              <p class="outcome">
                <TenantBadge playback={run} name={tenant} />
                {status && <code class="status">HTTP {status}</code>}
              </p>
              <p class="chat-text">
                {text || status ? (
                  visible(text ?? '')
                ) : (
                  <span class="quiet">{arrived ? 'Reading the prompt…' : 'Not sent yet.'}</span>
                )}
              </p>
            </li>
          );
        })}
      </ol>
    </section>
  );
}
