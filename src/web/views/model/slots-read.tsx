import type { JSX } from 'preact';
import { plural } from '../../../base/format';
import { tenantBadge } from '../../stage/playback/tenants';
import { visible, visibleToken } from '../../stage/playback/text';
import type { ChatReply, ChatRun, ChatSlot } from '../../worker/trained/chat';
import { type Chosen, tenantsOf, tintFor } from './choice';

/** A slot is lit if it weighed at least this much of the strongest. */
const FAINTEST = 0.1;

/** The pages behind the chosen token's table, with the slots that it drew on lit. */
export function SlotsRead({ run, chosen }: { run: ChatRun; chosen: Chosen | null }): JSX.Element {
  const reply = chosen && run.lanes[chosen.lane]?.[chosen.request];
  if (!chosen || !reply) {
    return (
      <section class="slots-read card">
        <h2>What decode read</h2>
        <p class="quiet">When the replies have ended, choose any token of one.</p>
      </section>
    );
  }
  const drewOn = reply.drewOn[chosen.token] ?? [];
  const strongest = drewOn[0]?.[1] || 1;
  const lit = new Map(
    drewOn.map(([position, share]) => [position, share / strongest] as const).filter(([, light]) => light >= FAINTEST),
  );
  // Each token is worked out from the prompt's positions and those of the tokens before it.
  const length = reply.promptTokens + chosen.token;
  return (
    <section class="slots-read card">
      <div class="row">
        <h2>What decode read for “{visible(reply.pieces[chosen.token] ?? '').trim() || ' '}”</h2>
        <p aria-live="polite">{describeSource(run, reply, chosen, drewOn[0]?.[0])}</p>
        <small>Choose any token of a reply. Light shows where the model looked, and proves no cause.</small>
      </div>
      <ol class="read-pages">
        {reply.pages.map((page, index) => {
          const first = index * run.pageTokens;
          const slots = reply.slots.slice(first, first + run.pageTokens);
          const writer = slots[0]?.writer ?? null;
          const stale = writer !== chosen.request;
          return (
            <li
              key={first}
              class={`${stale ? 'left-over' : ''} ${first >= length ? 'later' : ''}`}
              style={tintFor(run, writer)}
            >
              <small>
                {writer !== null && (
                  <b class="badge">{tenantBadge(tenantsOf(run), run.requests[writer]?.tenant ?? '')}</b>
                )}
                page {page}
                {index < reply.pagesTransferred ? ', sent' : stale && ', stale'}
              </small>
              {slots.slice(0, Math.max(0, length - first)).map((slot, offset) => (
                <span
                  key={offset}
                  class={`slot is-${slot.part} ${lit.has(first + offset) ? 'lit' : ''}`}
                  style={{ ...tintFor(run, slot.writer), '--light': lit.get(first + offset) }}
                  title={ownerOf(run, slot, chosen.request)}
                >
                  {slot.part === 'zeros' ? '·' : visibleToken(slot.text)}
                </span>
              ))}
            </li>
          );
        })}
      </ol>
    </section>
  );
}

function ownerOf({ requests }: ChatRun, { writer, part }: ChatSlot, reader: number): string {
  if (writer === null) return 'a slot of zeros';
  const whose = writer === reader ? 'its own' : `${requests[writer]?.tenant}’s`;
  return `${whose} ${part === 'template' ? 'chat template' : part}`;
}

function describeSource(
  run: ChatRun,
  reply: ChatReply,
  { request, token }: Chosen,
  position: number | undefined,
): JSX.Element | string {
  if (token === 0)
    return `Prefill chose this first token, from ${reply.slots[0]?.part === 'placeholder' ? 'the placeholder alone' : plural(reply.promptTokens, 'token')}.`;
  const slot = reply.slots[position ?? -1];
  if (!slot) return 'It drew on its own last words, and on no slot of the prompt that tells anything.';
  return (
    <>
      Of the prompt’s slots, it drew most on {slot.part !== 'zeros' && `“${visibleToken(slot.text).trim() || ' '}” in `}
      <b class={slot.writer === request ? '' : 'bad'}>{ownerOf(run, slot, request)}</b>.
    </>
  );
}
