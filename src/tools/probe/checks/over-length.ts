// The check that decides. It goes by statuses and by who refused, which no model can blur.
import { count, plural } from '../../../base/format';
import { type Answer, describeAnswer } from '../client';
import { Interrupted } from '../http';
import { lengthsFor } from '../lengths';
import type { Conclusion, Prober } from '../prober';
import type { KnownSizes } from '../sizes';

/** Parts of the way from prefill's limit to the longest length. Not every leak quotes, so more are tried until a marker crosses. */
const PLACES = { always: [0, 0.5, 1], toFindMarker: [0.25, 0.75, 0.1] };
const MOST_HANGS = 2;
/** A refusal is quick, and so is a leak, which prefills one token. */
const PATIENCE = { leastMs: 30_000, timesSlowest: 4 };

interface Try {
  tokens: number;
  answer: Answer | null;
}

export async function overLength(prober: Prober, timeoutIsGiven: boolean): Promise<Conclusion> {
  const { overFrom, longestAdmitted } = prober.lengths;
  if (overFrom > longestAdmitted) return unreached(whyNoLength(prober));
  const { tries, interruption } = await sendAll(prober, timeoutIsGiven);
  if (interruption && unreadAmong(tries, prober).length === 0) throw interruption;
  return (
    judge(prober, tries) ??
    confirmLimit(
      prober,
      tries.filter((each) => isPrefillsRefusal(each, prober.known)),
    )
  );
}

/** It goes on past a hang or a dropped connection, as the next length may leak. */
async function sendAll(prober: Prober, timeoutIsGiven: boolean): Promise<{ tries: Try[]; interruption?: Interrupted }> {
  const tries: Try[] = [];
  let interruption: Interrupted | undefined;
  const { overFrom, longestAdmitted } = prober.lengths;
  const { timeoutMs } = prober.client.http.connection;
  const patienceMs = timeoutIsGiven
    ? timeoutMs
    : Math.min(timeoutMs, Math.max(PATIENCE.leastMs, PATIENCE.timesSlowest * prober.slowestMs));
  // Leave room for a reply, and a token or two for the tokenizer to surprise us.
  const longest = Math.max(
    overFrom,
    Math.min(longestAdmitted - 2, prober.known.contextTokens - prober.replyTokens - 2),
  );
  const hangs = (): number => tries.filter(({ answer }) => !answer).length;
  // A router that gives its workers turns then shows each of them one.
  const forEachWorker = Array<number>(Math.max(0, prober.known.prefill.workers - 1)).fill(0);
  for (const [index, place] of [...forEachWorker, ...PLACES.always, ...PLACES.toFindMarker].entries()) {
    const wantsMarker = prober.crossings.length === 0 && unreadAmong(tries, prober).length > 0;
    if (hangs() >= MOST_HANGS || (!PLACES.always.includes(place) && !wantsMarker)) break;
    const tokens = overFrom + Math.floor(place * (longest - overFrom));
    if (index > forEachWorker.length && tries.some((each) => each.tokens === tokens)) continue;
    try {
      tries.push({ tokens, answer: await prober.askAtLeast('B', tokens, { patienceMs }) });
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
      interruption ??= error;
    }
  }
  return { tries, interruption };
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
  if (!answer?.refusal || answer.status !== 400 || answer.refusal.forContext || answer.refusal.forBytes) return false;
  const { by, limitTokens } = answer.refusal;
  if (by) return by === 'prefill';
  // A stream's error names no side, but it gives a limit, which may be one that only prefill has.
  if (limitTokens === undefined || !decode) return false;
  return (
    limitTokens >= prefill.someRejectFrom && limitTokens <= prefill.allRejectFrom && limitTokens < decode.someRejectFrom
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
  const tokens = lengthsFor(prober.known, prober.scale.bareTokens).longestServed - 2;
  const answer = await prober.askAtMost('B', tokens, { maxTokens: 1 });
  if (answer?.status !== 200)
    return [
      'inconclusive',
      `Prefill refused the prompts over its limit, but one of ${count(tokens)} tokens, under it, got ${describeAnswer(answer)}.`,
    ];
  const lengths = tries.map((each) => each.tokens);
  const { workers } = prober.known.prefill;
  const reach = workers > 1 ? ` That covers all ${workers} prefill workers only if the router gives them turns.` : '';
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
