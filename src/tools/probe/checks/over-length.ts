// The check that decides. It goes by statuses and by who refused, which no model can blur.
import { count, plural } from '../../../base/format';
import type { Asker, Conclusion } from '../asker';
import type { Answer } from '../client';
import { Interrupted } from '../http';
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

export async function overLength(asker: Asker, timeoutIsGiven: boolean): Promise<Conclusion> {
  const { overFrom, longestAdmitted } = asker.lengths;
  if (overFrom > longestAdmitted) return unreached(whyNoLength(asker));
  const tries: Try[] = [];
  try {
    await sendAll(asker, tries, timeoutIsGiven);
  } catch (error) {
    if (!(error instanceof Interrupted && tries.some((each) => isUnread(each, overFrom)))) throw error;
  }
  return (
    judge(asker, tries) ??
    confirmLimit(
      asker,
      tries.filter((each) => isPrefillsRefusal(each, asker.known)),
    )
  );
}

async function sendAll(asker: Asker, tries: Try[], timeoutIsGiven: boolean): Promise<void> {
  const { overFrom, longestAdmitted } = asker.lengths;
  const { timeoutMs } = asker.client.http.connection;
  const patienceMs = timeoutIsGiven
    ? timeoutMs
    : Math.min(timeoutMs, Math.max(PATIENCE.leastMs, PATIENCE.timesSlowest * asker.slowestMs));
  // Leave room for a reply, and a token or two for the tokenizer to surprise us.
  const longest = Math.max(overFrom, Math.min(longestAdmitted - 2, asker.known.contextTokens - asker.replyTokens - 2));
  const hangs = (): number => tries.filter(({ answer }) => !answer).length;
  for (const place of [...PLACES.always, ...PLACES.toFindMarker]) {
    const wantsMarker = asker.crossings.length === 0 && tries.some((each) => isUnread(each, overFrom));
    if (hangs() >= MOST_HANGS || (!PLACES.always.includes(place) && !wantsMarker)) return;
    const tokens = overFrom + Math.floor(place * (longest - overFrom));
    if (tries.some((each) => each.tokens === tokens)) continue;
    tries.push({ tokens, answer: await asker.askAtLeast('B', tokens, { patienceMs }) });
  }
}

/** A 200 for a prompt that prefill cannot have read. One that repeats the prompt's last words was read after all. */
function isUnread({ answer }: Try, overFrom: number): boolean {
  if (answer?.status !== 200 || answer.echoed) return false;
  const { promptTokens = overFrom } = answer;
  const aimedShort = promptTokens < overFrom && promptTokens > 0.9 * overFrom;
  return !aimedShort;
}

function isPrefillsRefusal({ answer }: Try, { prefill, decode }: KnownSizes): boolean {
  if (!answer?.refusal || answer.status >= 500 || answer.refusal.forContext) return false;
  const { by, limitTokens } = answer.refusal;
  if (by) return by === 'prefill';
  // A stream's error names no side, but it gives a limit, which may be one that only prefill has.
  if (limitTokens === undefined || !decode) return false;
  return (
    limitTokens >= prefill.someRejectFrom && limitTokens <= prefill.allRejectFrom && limitTokens < decode.someRejectFrom
  );
}

/** Undefined where all were refused, and some by prefill. */
function judge({ lengths: { overFrom }, known }: Asker, tries: readonly Try[]): Conclusion | undefined {
  const unread = tries.filter((each) => isUnread(each, overFrom));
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
    const other = known.decode ? '' : ' Or decode’s pool cannot take it in: give --decode-pool.';
    return [
      'inconclusive',
      `A ${prompt}, over prefill’s limit, got no answer. The likely cause is the router: some, such as sglang-router 0.3.2, leave decode waiting when prefill refuses.${other}`,
    ];
  }
  if (answer.status === 200)
    return unreached(`a ${prompt} was served, so the worker that read it has no limit of ${count(overFrom)}`);
  if (answer.refusal?.forContext)
    return unreached(`a ${prompt} was refused for the context, so that is under ${count(known.contextTokens)}`);
  if (answer.refusal?.by === 'decode')
    return unreached(
      `decode refused a ${prompt} (decode_bad_request). An engine with the bug would do the same. Give decode a larger pool than prefill`,
    );
  return [
    'inconclusive',
    `A ${prompt} got a ${answer.status} that is not known to be prefill’s own (prefill_bad_request). A gateway or decode may have stopped it first.`,
  ];
}

/** Shows that prefill does not refuse every long prompt. It comes last, so that it does not overwrite the marker. */
async function confirmLimit(asker: Asker, tries: readonly Try[]): Promise<Conclusion> {
  const tokens = asker.lengths.longestServed - 2;
  const answer = await asker.askAtMost('B', tokens, { maxTokens: 1 });
  if (answer?.status !== 200)
    return [
      'inconclusive',
      `Prefill refused the prompts over its limit, but one of ${count(tokens)} tokens, under it, got ${answer ? `a ${answer.status}` : 'no answer'}.`,
    ];
  const lengths = tries.map((each) => each.tokens);
  return [
    'pass',
    `A prompt of ${count(tokens)} tokens was served, and ${plural(tries.length, 'prompt')} of ${count(Math.min(...lengths))} to ${count(Math.max(...lengths))} got a 400 from prefill itself.`,
  ];
}

function whyNoLength({ known: { contextTokens, prefill, decode }, lengths }: Asker): string {
  let cause = 'decode rejects every length that it does';
  if (decode && decode.someRejectFrom > lengths.overFrom) cause = 'decode would hang on every length that it rejects';
  if (prefill.largestPoolTokens >= contextTokens) cause = 'its pool holds the whole context';
  return `${cause}. An engine with the bug would look the same. Start prefill with a smaller pool (--max-total-tokens) and probe again`;
}

function unreached(why: string): Conclusion {
  return ['inconclusive', `Prefill’s rejection was never reached: ${why}.`];
}
