import './slots.css';
import type { JSX } from 'preact';
import type { PageContents } from '../../../audit/pages';
import { count } from '../../../base/format';
import { flippedBits } from '../../../models/copy/adapter';
import { CODE_LENGTH, scramble } from '../../../models/copy/circuit';
import type { Picture } from '../playback/picture';
import { tenantBadge, tint } from '../playback/tenants';
import { piecesOf, tokensOfRun } from '../playback/text';

const MAX_SLOTS_WITH_NUMBERS = 16;

/** A page close up: each slot's word, the numbers that really stand there, and the position it was written for. */
export function Slots({
  picture,
  contents,
  marked,
}: {
  picture: Picture;
  contents: PageContents;
  marked?: number;
}): JSX.Element {
  const { playback, config } = picture;
  const slots = new Map(
    contents.flatMap((run) => {
      const tokens = tokensOfRun(playback, run);
      return piecesOf(playback, tokens).map(
        (piece, index) =>
          [run.offset + index, { run, piece, token: tokens[index] as number, position: run.position + index }] as const,
      );
    }),
  );
  return (
    <ol class="slots" aria-label="Slots">
      {Array.from({ length: config.pageTokens }, (_, offset) => {
        const slot = slots.get(offset);
        return (
          <li
            key={offset}
            class={`${slot ? 'filled' : ''} ${offset === marked ? 'marked' : ''}`}
            style={tint(playback, slot?.run.origin)}
          >
            <b>{slot ? slot.piece.trim() || (slot.piece ? '␣' : '…') : 'empty'}</b>
            {!playback.trained && config.pageTokens <= MAX_SLOTS_WITH_NUMBERS && (
              <Numbers token={slot?.token} adapter={slot && playback.requestAt(slot.run.writer).adapter} />
            )}
            <small>
              {slot
                ? `${tenantBadge(playback, playback.requestAt(slot.run.origin).tenant)} #${count(slot.position)}`
                : '–'}
            </small>
          </li>
        );
      })}
    </ol>
  );
}

export function Numbers({ token, adapter }: { token: number | undefined; adapter?: string }): JSX.Element {
  const flipped = flippedBits(adapter);
  const entry = (bit: number): string =>
    token === undefined ? '0' : ((scramble(token) ^ flipped) >> bit) & 1 ? '+' : '−';
  return (
    <span class="numbers" aria-hidden="true">
      {Array.from({ length: CODE_LENGTH }, (_, bit) => (
        <i key={bit}>{entry(bit)}</i>
      ))}
    </span>
  );
}
