// The incident's bug. It goes by statuses and by who refused, which no model can blur.
import { count, plural } from '../../../base/format';
import { type Answer, describeAnswer } from '../client';
import { Interrupted } from '../http';
import { lengthsFor } from '../lengths';
import type { Conclusion, Prober } from '../prober';
import type { KnownSizes } from '../sizes';

/** Parts of the way from prefill's limit to the longest length. Not every leak quotes, so more are tried until a marker crosses. */
const PLACES = { always: [0, 0.5, 1], toFindMarker: [0.25, 0.75, 0.1] };
const MOST_HANGS = 2;
/** Where there are several prefill workers. A router that picks at random then misses one of eight in 1 run of 75. */
const TRIES_PER_WORKER = 6;
const MOST_TRIES = 256;
/** SGLang 1.0.1 refuses the last pages under its limit, where earlier releases hang. */
const LEAST_PART_SERVED = 0.7;

interface Try {
  tokens: number;
  answer: Answer | null;
}

export async function overLength(prober: Prober): Promise<Conclusion> {
  const { overFrom, longestAdmitted } = prober.lengths;
  if (overFrom > longestAdmitted) return unreached(whyNoLength(prober));
  const { tries, interruption } = await sendAll(prober);
  if (interruption && unreadAmong(tries, prober).length === 0) throw interruption;
  const refused = tries.filter((each) => isPrefillsRefusal(each, prober.known));
  return judge(prober, tries) ?? missedWorkers(prober.known, refused) ?? confirmLimit(prober, refused);
}

/** It goes on past a hang or a dropped connection, as the next length may leak. */
async function sendAll(prober: Prober): Promise<{ tries: Try[]; interruption?: Interrupted }> {
  const { known, lengths } = prober;
  const tries: Try[] = [];
  let interruption: Interrupted | undefined;
  const { overFrom, longestAdmitted } = lengths;
  // Leave room for a reply, and a token or two for the tokenizer to surprise us.
  const longest = Math.max(overFrom, Math.min(longestAdmitted - 2, known.contextTokens - prober.replyTokens - 2));
  const lengthAt = (place: number): number => overFrom + Math.floor(place * (longest - overFrom));
  const patienceMs = prober.patienceMs();
  const send = async (tokens: number): Promise<void> => {
    if (tries.filter(({ answer }) => !answer).length >= MOST_HANGS) return;
    try {
      tries.push({ tokens, answer: await prober.askAtLeast('B', tokens, { patienceMs }) });
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
      interruption ??= error;
    }
  };
  const leaks = (): boolean => unreadAmong(tries, prober).length > 0;

  for (const tokens of new Set(PLACES.always.map(lengthAt))) await send(tokens);
  // Answers can name more workers than were known.
  for (let more = 0; more < Math.min(TRIES_PER_WORKER * known.prefill.workers, MOST_TRIES); more++) {
    const { workers } = known.prefill;
    if (workers === 1 || leaks() || workersAmong(tries.filter((each) => isPrefillsRefusal(each, known))) >= workers)
      break;
    await send(Math.min(overFrom + 1, longest));
  }
  for (const tokens of PLACES.toFindMarker.map(lengthAt))
    if (!prober.crossedInCheck && leaks() && !tries.some((each) => each.tokens === tokens)) await send(tokens);
  // A limit that turns out to be inclusive lets the first length through.
  const isInclusive = surestLimit(tries, prober) === overFrom + 1;
  const counts = (each: Try): boolean => !isInclusive || each.tokens > overFrom || isPrefillsRefusal(each, known);
  return { tries: tries.filter(counts), interruption };
}

function workersAmong(tries: readonly Try[]): number {
  return new Set(tries.flatMap(({ answer }) => answer?.prefillWorker ?? [])).size;
}

/** That workers take turns is no evidence that each had one. Only answers that name their worker are. */
function missedWorkers({ prefill: { workers } }: KnownSizes, refused: readonly Try[]): Conclusion | undefined {
  const reached = workersAmong(refused);
  if (workers === 1 || reached >= workers) return undefined;
  const which = reached > 0 ? `only ${count(reached)} of them refused` : 'the answers do not say which of them refused';
  return [
    'inconclusive',
    `Prefill refused all ${plural(refused.length, 'prompt')} over its limit, but there are ${count(workers)} prefill workers, and ${which}. Probe each through a router that has no other prefill worker.`,
  ];
}

/** The limit that we were told, unless the server has given a higher one. Then ours may be out of date. */
function surestLimit(tries: readonly Try[], { lengths, known }: Prober): number {
  const named = tries.flatMap(({ answer }) => (answer?.refusal?.by === 'prefill' && answer.refusal.limitTokens) || []);
  return Math.max(lengths.overFrom, known.reportedLimit ?? 0, ...named);
}

/** The 200s for prompts that prefill cannot have read. One that repeats its prompt's last words was read after all. */
function unreadAmong(tries: readonly Try[], prober: Prober): Try[] {
  const limit = surestLimit(tries, prober);
  return tries.filter(({ tokens, answer }) => {
    if (answer?.status !== 200 || answer.echoed) return false;
    const counted = answer.promptTokens ?? tokens;
    // A count of one is the placeholder's own.
    return counted >= limit || counted === 1;
  });
}

function isPrefillsRefusal({ answer }: Try, { prefill, decode }: KnownSizes): boolean {
  if (!answer?.refusal || answer.status !== 400 || answer.refusal.forBytes) return false;
  const { by, limitTokens, capacityTokens = 0, forContext } = answer.refusal;
  // SGLang 1.0.1 calls its pool the context, where the pool is the smaller.
  if (forContext)
    return (
      by === 'prefill' && capacityTokens >= prefill.smallestPoolTokens && capacityTokens <= prefill.largestPoolTokens
    );
  if (by) return by === 'prefill';
  // A stream's error names no side, but it gives a limit, which may be one that only prefill has.
  if (limitTokens === undefined || !decode) return false;
  return (
    limitTokens >= prefill.someRejectFrom &&
    limitTokens <= prefill.allRejectFrom + 1 &&
    limitTokens < decode.someRejectFrom
  );
}

/** Undefined where all were refused, and some by prefill. */
function judge(prober: Prober, tries: readonly Try[]): Conclusion | undefined {
  const { known } = prober;
  const [overFrom, unread] = [surestLimit(tries, prober), unreadAmong(tries, prober)];
  if (unread[0]) {
    const lengths = unread.map(({ tokens }) => count(tokens)).join(', ');
    return [
      'fail',
      `Prefill refuses ${count(overFrom)} tokens or more, and yet ${unread.length > 1 ? 'prompts' : 'a prompt'} of ${lengths} got a 200.`,
    ];
  }
  // Once prefill has refused one itself, it is no matter that decode was quicker to refuse another.
  const proved = tries.some((each) => isPrefillsRefusal(each, known));
  const others = tries.filter(
    (each) => !isPrefillsRefusal(each, known) && !(proved && each.answer?.refusal?.by === 'decode'),
  );
  const odd = others.find(({ answer }) => answer?.status === 200) ?? others.find(({ answer }) => !answer) ?? others[0];
  if (!odd) return undefined;
  const { answer } = odd;
  const prompt = `prompt of ${count(odd.tokens)} tokens`;
  if (!answer) {
    const causes = [
      !known.decode && ' Or decode’s pool cannot take it in: give --decode-pool.',
      known.truncates && ' Or auto-truncate, which is on, cut it to a length that hangs.',
    ];
    const other = causes.filter(Boolean).join('');
    return [
      'inconclusive',
      `A ${prompt}, over prefill’s limit, got no answer. The likely cause is the router: some, such as sglang-router 0.3.2, leave decode waiting when prefill refuses.${other}`,
    ];
  }
  if (answer.status === 200)
    return unreached(`a ${prompt} was served${whyServed(answer, prober.lengths.overFrom, overFrom)}`);
  if (answer.refusal?.forContext)
    return unreached(`a ${prompt} was refused for the context, so that is under ${count(known.contextTokens)}`);
  if (answer.refusal?.by === 'decode')
    return unreached(
      `decode refused a ${prompt} (decode_bad_request). An engine with the bug would do the same. Give decode a larger pool than prefill`,
    );
  return [
    'inconclusive',
    `A ${prompt} got a ${answer.status} that is not known to be prefill’s own refusal of its length. A gateway or decode may have stopped it first.`,
  ];
}

/** Shows that prefill does not refuse every long prompt. It comes last, so that it does not overwrite the marker. */
async function confirmLimit(prober: Prober, tries: readonly Try[]): Promise<Conclusion> {
  // Not the length that planting settled on: if that had to shrink, something else refuses long prompts.
  let tokens = lengthsFor(prober.known, prober.scale.bareTokens).longestServed - 2;
  let answer = await prober.askAtMost('B', tokens, { maxTokens: 1 });
  const { by, limitTokens = 0 } = answer?.refusal ?? {};
  if (by === 'prefill' && limitTokens > LEAST_PART_SERVED * tokens) {
    tokens = limitTokens - 3;
    answer = await prober.askAtMost('B', tokens, { maxTokens: 1 });
  }
  if (answer?.status !== 200)
    return [
      'inconclusive',
      `Prefill refused the prompts over its limit, but one of ${count(tokens)} tokens, under it, got ${describeAnswer(answer)}.`,
    ];
  const lengths = tries.map((each) => each.tokens);
  const { workers } = prober.known.prefill;
  const reach = workers > 1 ? ` Each of the ${count(workers)} prefill workers refused one.` : '';
  return [
    'pass',
    `A prompt of ${count(tokens)} tokens was served, and ${plural(tries.length, 'prompt')} of ${[...new Set([Math.min(...lengths), Math.max(...lengths)])].map(count).join(' to ')} got a 400 from prefill itself.${reach}`,
  ];
}

function whyServed({ promptTokens = Number.POSITIVE_INFINITY }: Answer, toldLimit: number, surest: number): string {
  if (promptTokens < toldLimit) return `, and counted as ${count(promptTokens)}. Something may have cut it on the way`;
  if (surest > toldLimit)
    return `. The sizes given put prefill’s limit at ${count(toldLimit)}, and the server at ${count(surest)}`;
  return ` and read to its end, so prefill’s limit is not ${count(toldLimit)}`;
}

function whyNoLength({ known: { contextTokens, prefill, decode }, lengths }: Prober): string {
  let cause = 'decode rejects every length that it does';
  if (decode && decode.allRejectFrom > lengths.overFrom)
    cause = `the smallest decode worker, of ${count(decode.smallestPoolTokens)} tokens, rejects every length that it does`;
  if (decode && decode.someRejectFrom > lengths.overFrom) cause = 'decode would hang on every length that it rejects';
  if (prefill.largestPoolTokens >= contextTokens) cause = 'its pool holds the whole context';
  if (prefill.someRejectFrom < prefill.allRejectFrom)
    return `no length is over every prefill worker’s limit and within decode’s, and the probe cannot choose the one that rejects ${count(prefill.someRejectFrom)} tokens. Run kvlab check on each worker`;
  return `${cause}. An engine with the bug would look the same. Start prefill with a smaller pool (--max-total-tokens) and probe again`;
}

function unreached(why: string): Conclusion {
  return ['inconclusive', `Prefill’s rejection was never reached: ${why}.`];
}
