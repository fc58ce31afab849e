import { tableOf } from '../../../audit/ledger';
import { type SlotRead, slotsRead } from '../../../audit/reads';
import type { RequestResult } from '../../../audit/results';
import { required } from '../../../base/required';
import { textPieces } from '../../../base/text-pieces';
import type { Backend } from '../../../kv/store';
import { fromRanges } from '../../../protocol/pages';
import type { LaneObserver } from '../../../run/lane';
import { modelOf, type Runnable, runWithFallback } from '../../../run/scenario';
import { describeError } from '../../../text/errors';
import { explainVerdict } from '../../../text/verdicts';
import type { ChatReply, ChatRun, ChatSlot, ChatStream } from './chat';

interface LastRead {
  pages: number[];
  length: number;
  slots: SlotRead[];
}

/** `breathe` is awaited after each step, with every reply so far, and throws to cancel. */
export async function runChat(
  plan: Runnable,
  openBackend: () => Promise<Backend>,
  breathe: (streams: () => ChatStream[][]) => void | Promise<void>,
): Promise<ChatRun> {
  const { scenario, requests } = plan;
  const blank = (): ChatStream[] => requests.map(() => ({ arrived: false, text: '', status: null }));
  const streams = scenario.lanes.map(blank);
  const reads = scenario.lanes.map(() => new Map<number, LastRead>());
  const observe = (lane: number): LaneObserver => {
    streams[lane] = blank();
    const streamOf = (request: number): ChatStream => required(streams[lane]?.[request], 'request');
    return {
      streamOf: (request) => (text) => {
        streamOf(request).text += text;
      },
      onStep({ events }) {
        for (const event of events) {
          if (event.kind === 'arrived') streamOf(event.request).arrived = true;
          if (event.kind === 'answered') streamOf(event.request).status = event.status;
        }
        return breathe(() => streams);
      },
      onEvent(event, ledger) {
        if (event.kind !== 'decoded') return;
        event.requests.forEach((request, index) => {
          const length = (event.positions[index] as number) + event.count;
          const pages = fromRanges(tableOf(ledger, event.worker, request).slice());
          reads[lane]?.set(request, { pages, length, slots: slotsRead(ledger, event.worker, request, length) });
        });
      },
    };
  };
  const result = await runWithFallback(plan, openBackend, observe);
  return {
    model: result.model,
    backend: result.backend,
    pageTokens: scenario.deployment.pageTokens,
    requests: scenario.requests.map(({ tenant, prompt }, index) => ({
      tenant,
      message: prompt,
      fillerTokens: requests[index]?.filler.count ?? 0,
    })),
    lanes: result.lanes.map((lane, index) =>
      lane.requests.map((each) => replyOf(plan, each, reads[index]?.get(each.request))),
    ),
  };
}

function replyOf(plan: Runnable, result: RequestResult, read: LastRead | undefined): ChatReply {
  const { status, verdict, pieces, quotes, promptTokens, pagesTransferred, error, tokens } = result;
  return {
    status,
    verdict,
    explanation: explainVerdict(result),
    error: error && describeError(error),
    cutOff: status === 200 && !result.stopped,
    pieces,
    quotes,
    promptTokens,
    pagesTransferred,
    drewOn: pieces.map((_, index) =>
      (tokens[index]?.drewOn ?? []).map(({ position, weight }) => [position, Math.round(1000 * weight) / 10]),
    ),
    pages: read?.pages ?? [],
    slots: read ? slotsOf(plan, read) : [],
  };
}

function slotsOf(plan: Runnable, { length, slots }: LastRead): ChatSlot[] {
  const { bytesOf } = modelOf(plan).tokenizer;
  const texts = textPieces(slots.map(({ token }) => bytesOf(required(token, 'token'))));
  const all = Array.from({ length }, (): ChatSlot => ({ text: '', writer: null, part: 'zeros' }));
  slots.forEach(({ position, written: { writer, reply, placeholder }, writtenFor }, index) => {
    const { typed } = required(plan.requests[writer], 'request');
    const isTyped = writtenFor >= typed.position && writtenFor < typed.position + typed.count;
    const part = placeholder ? 'placeholder' : reply ? 'reply' : isTyped ? 'message' : 'template';
    all[position] = { text: texts[index] as string, writer, part };
  });
  return all;
}
