import './slots-read.css';
import { group } from 'd3';
import type { JSX } from 'preact';
import { type Ledger, tableOf } from '../../../audit/ledger';
import { slotsRead } from '../../../audit/reads';
import type { OutputToken } from '../../../audit/report';
import { PLACEHOLDER_TOKEN } from '../../../protocol/prompts';
import type { Picture } from '../playback/picture';
import { tenantBadge, tint } from '../playback/tenants';
import { piecesOf } from '../playback/text';

/** A slot is lit if it weighed at least this much of the strongest. */
const FAINTEST = 0.1;
const MOST_PAGES = 48;

/** The prompt's pages as a trained model's token found them, with the slots that it drew on lit. */
export function SlotsRead({
  picture,
  ledger,
  token,
}: {
  picture: Picture;
  ledger: Ledger;
  token: OutputToken;
}): JSX.Element {
  const { playback, request } = picture;
  const { pageTokens } = ledger;
  const { source, drewOn = [] } = token;
  const table = tableOf(ledger, source.worker, request.request);
  const lit = new Map(drewOn.map(({ position, weight }) => [position, weight / (drewOn[0]?.weight || 1)]));
  const slots = slotsRead(
    ledger,
    source.worker,
    request.request,
    Math.min(request.outputPosition, table.length * pageTokens),
  );
  const pages = [...group(slots, ({ position }) => Math.floor(position / pageTokens))];
  const shown =
    pages.length > MOST_PAGES ? pages.filter(([, own]) => own.some(({ position }) => lit.has(position))) : pages;
  return (
    <ol class="read-pages">
      {shown.map(([index, own]) => {
        const writer = own[0]?.written.writer ?? request.request;
        const pieces = piecesOf(
          playback,
          own.map((slot) => slot.token ?? PLACEHOLDER_TOKEN),
        );
        return (
          <li key={index} class={writer === request.request ? '' : 'left-over'} style={tint(playback, writer)}>
            <small>
              <b class="badge">{tenantBadge(playback, playback.requestAt(writer).tenant)}</b>
              page {table.at(index)}
            </small>
            {own.map(({ position, written }, at) => {
              const light = lit.get(position) ?? 0;
              return (
                <span
                  key={position}
                  class={`slot ${light >= FAINTEST ? 'lit' : ''}`}
                  style={{ ...tint(playback, written.writer), '--light': light }}
                >
                  {pieces[at]}
                </span>
              );
            })}
          </li>
        );
      })}
    </ol>
  );
}
