import './notes.css';
import type { JSX } from 'preact';
import { Numbers } from '../../../stage/inspect/slots';
import { tint } from '../../../stage/playback/tenants';
import { piecesOf } from '../../../stage/playback/text';
import type { PartProps } from '../scene';
import { Part } from './part';

/** One note for each token that the model has read, before anything is said of where notes are kept. */
export function Notes({ picture: { playback, request, progress, attended } }: PartProps): JSX.Element {
  const { tokens } = playback.requestAt(request.request);
  const pieces = piecesOf(playback, tokens);
  return (
    <Part
      colour="note"
      name="The model’s notes"
      caption="Each is only numbers, here +1 or −1. The word is our label. ▸ starts a prompt, and ↵ ends a line."
      class="note-book"
    >
      <ol style={tint(playback, request.request)}>
        {Array.from(tokens, (token, position) => {
          const isWritten = position < progress.prefilledTokens;
          return (
            <li key={position} class={attended?.token.position === position ? 'lit' : isWritten ? 'written' : ''}>
              <b>{isWritten && pieces[position]?.trim()}</b>
              {isWritten && <Numbers token={token} />}
            </li>
          );
        })}
      </ol>
    </Part>
  );
}
