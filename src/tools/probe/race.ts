// One race for a late write: a tenant hangs up with its pages on the wire, and the other at once asks for those pages.
//
// A client cannot name a page. But freed pages are reused once the rest of decode's pool has been, so fillers, which ask for
// one token, use up the rest. The victims that follow them get the freed pages, and are replying when the write lands.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Answer, describeAnswer } from './client';
import { Interrupted } from './http';
import type { Tenant } from './markers';
import type { Prober } from './prober';

export const MOST_FILLERS = 30;
const VICTIMS_PER_WORKER = 3;
const MOST_VICTIMS = 12;
/** A hold may last this long, and a victim waits for it. */
const LEAST_PATIENCE_MS = 60_000;
/** Parts of the longest prompt that is served. The long one is longest on the wire, and the short one leaves prefill room. */
const ABANDONED = { long: 0.9, short: 0.45 };
/** Where the first victim's prompt should end: so many lengths of the abandoned one short of a whole turn of the pool. */
const AIM = { nearest: 0.2, furthest: 1.3 };

type Reply = Answer | null;

interface Abandoned {
  tokens: number;
  /** Its time to first token, which ends with the transfer. */
  handoffMs: number;
  send(patienceMs: number): Promise<Reply>;
}

/** One tenant's requests: those that it abandons, and those that it sends when the other does. */
export interface Side {
  tenant: Tenant;
  abandoned: Record<keyof typeof ABANDONED, Abandoned>;
  /** They differ from each other, as a late write can carry one's pages into another's. */
  victims: (() => Promise<Reply>)[];
  /** The digest of each victim's reply, if those are always the same. */
  steady: (string | undefined)[] | undefined;
}

export interface Race {
  leaver: Side;
  asker: Side;
  length: keyof typeof ABANDONED;
  /** When to hang up, and how long to wait after that, as parts of the handoff's time. */
  moment: number;
  gap: number;
}

function layoutOf({ known, lengths, decodePoolTokens, replyTokens: longestReply }: Prober) {
  const workers = known.decode?.workers ?? 1;
  const longTokens = Math.floor(ABANDONED.long * lengths.longestServed);
  const promptTokens = Math.floor(longTokens / 2);
  const replyTokens = Math.min(longestReply, Math.ceil(0.4 * longTokens));
  const fitting = Math.max(1, Math.floor(decodePoolTokens / (promptTokens + replyTokens)));
  const victims = Math.min(workers * Math.min(fitting, VICTIMS_PER_WORKER), MOST_VICTIMS);
  return { workers, longTokens, promptTokens, replyTokens, victims };
}

/** The most that a race takes to turn decode's pools. */
export function fillersNeeded(prober: Prober): number {
  const { workers, longTokens, promptTokens } = layoutOf(prober);
  return workers * Math.ceil((prober.decodePoolTokens - promptTokens) / longTokens);
}

/** Measures a tenant's handoffs, and learns its steady replies. */
export async function prepareSide(prober: Prober, tenant: Tenant): Promise<Side> {
  const marker = prober.markers.draw(tenant);
  const plant = (part: number, stream: boolean, patienceMs: number): Promise<Reply> =>
    prober.plant(marker, part * prober.lengths.longestServed, { maxTokens: 1, stream, patienceMs });
  // The first prompt of a marker may be short, as it measures a sentence.
  served(await plant(ABANDONED.short, false, prober.patienceMs()));
  served(await prober.untilServed((patienceMs) => plant(ABANDONED.long, false, patienceMs)));
  // SGLang notices at once that a client has left if it streams, and otherwise only every 4 s.
  const streams = (await plant(ABANDONED.short, true, prober.patienceMs()))?.status === 200;
  const measure = async (part: number): Promise<Abandoned> => {
    const send = (patienceMs: number) => plant(part, streams, patienceMs);
    const handoffMs = served(await send(prober.patienceMs())).ms;
    return { tokens: part * prober.lengths.longestServed, handoffMs, send };
  };
  const abandoned = { long: await measure(ABANDONED.long), short: await measure(ABANDONED.short) };

  const layout = layoutOf(prober);
  const victims = Array.from({ length: layout.victims }, () => {
    const send = prober.recital(tenant, layout.promptTokens, layout.replyTokens);
    return () => send(patienceOf(prober));
  });
  const digests = async () => (await allOf(victims.map((ask) => ask()))).map((reply) => served(reply).digest);
  const [first, second] = [await digests(), await digests()];
  const isSteady = first.some(Boolean) && first.every((digest, index) => digest === second[index]);
  return { tenant, abandoned, victims, steady: isSteady ? first : undefined };
}

/** `failed` is a request of the asker's that got no 200. */
export async function runRace(prober: Prober, { leaver, asker, length, moment, gap }: Race, hangsUp: boolean) {
  const abandoned = leaver.abandoned[length];
  const { handoffMs, tokens } = abandoned;
  const fill = (fillerTokens: number) => prober.fill(asker.tenant, fillerTokens, patienceOf(prober));
  const anyPart = (): number => prober.markers.random(1_000) / 1_000;
  // The same lengths in the same order can settle on the same pages every time. One more of any length unsettles them.
  await fill(anyPart() * tokens);

  const { workers, longTokens, promptTokens } = layoutOf(prober);
  const shortOfTurn = (AIM.nearest + anyPart() * (AIM.furthest - AIM.nearest)) * tokens;
  const toFill = Math.max(0, prober.decodePoolTokens - promptTokens - shortOfTurn);
  const eachWorker = Math.ceil(toFill / longTokens);
  const fillers = Array<number>(Math.min(workers * eachWorker, MOST_FILLERS)).fill(toFill / eachWorker);

  // Whatever this race leaves on the wire has landed by then, and cannot be blamed on the next.
  const settled = sleep(1.2 * handoffMs);
  const leaving = abandoned.send(hangsUp ? moment * handoffMs : prober.patienceMs());
  const asking = (hangsUp ? leaving : sleep(moment * handoffMs)).then(async () => {
    if (gap > 0) await sleep(gap * handoffMs);
    return allOf([...fillers.map(fill), ...asker.victims.map((ask) => ask())]);
  });
  await Promise.allSettled([leaving, asking, settled]);
  const [early, answers] = await Promise.all([leaving, asking]);
  if (hangsUp && early?.status === 200 && early.finished) abandoned.handoffMs = Math.min(handoffMs, early.ms);
  const differs = (reply: Reply, index: number): boolean =>
    reply?.status === 200 && reply.digest !== asker.steady?.[index];
  return {
    hungUp: early === null,
    changed: asker.steady !== undefined && answers.slice(fillers.length).some(differs),
    failed: answers.find((answer) => answer?.status !== 200),
  };
}

function patienceOf(prober: Prober): number {
  return prober.patienceMs(LEAST_PATIENCE_MS, layoutOf(prober).victims);
}

function served(answer: Reply): Answer {
  if (answer?.status !== 200)
    throw new Interrupted(`No race was tried: an ordinary prompt got ${describeAnswer(answer)}.`);
  return answer;
}

/** One that fails must not leave the others running into the next check. */
async function allOf<Value>(promises: Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
