// What stands before an engine's message on a line. A launcher may put anything there, so nothing is matched by form.

export interface Origin {
  /** The container, pod or service that the prefix names. It keeps nodes apart, and is never shown. */
  stream: string;
  /** Its bare numbers: a task's, a process's, or only a line's. */
  numbers: string;
  time: string | null;
  /** Such as `DP1 TP3`. */
  rank: string;
}

const DATE_TIME = /\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?/;
const TIMES = new RegExp(
  `${DATE_TIME.source}|(?:\\w{3} +\\d\\d? |\\d\\d-\\d\\d )?\\d\\d:\\d\\d:\\d\\d(?:[.,]\\d+)?`,
  'g',
);
/** What follows SGLang's own stamp is its message, whichever part of it was found. */
const FROM_ENGINE_STAMP = /^(.*)\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[^\]]*\].*/s;
const RANK = /\b(?:DP|PP|TP|EP|ATTN_CP|MOE_DP)\d+\b/g;
/** After a level comes the name of a logger, which changes from line to line. vLLM names each of its processes too. */
const VARYING =
  /\b(?:INFO|WARN(?:ING)?|ERROR|DEBUG)\b.*|\b(?:info|warn(?:ing)?|error|std(?:out|err)(?: [FP])?)\b|\bsglang\.[\w.]+|\w+\.py:\d+|\((?:EngineCore|APIServer|Worker|VllmWorker)[^)]*\)|\bpid=\d+|\[rank\d+\]|\w*Error: .*/gs;
const BARE_NUMBER = /(?<![\w.-])\d+(?:\.\d+)?(?![\w.])/g;
const PROGRESS_BAR = /(^|\| |\] )[^|\]]*\d+%.*\][^\]]*?(?=\[\d|$)/s;
const STRINGS = /(?<!\w)b?(?:'(?:[^'\\]|\\.)*('|$)|"(?:[^"\\]|\\.)*("|$))/gs;
/** Where a collector puts the whole line in quotes: logfmt, JSON or CSV. */
const OPENS_A_WRAPPER = /(?:^|[,;\t]|\b(?:log|msg|message|textPayload)"?[=:] ?)$/i;

/** A log may quote its users' prompts, and those may hold anything. */
export function isQuoted(prefix: string): boolean {
  for (const { 0: text, 1: single, 2: double, index } of prefix.matchAll(STRINGS)) {
    if (single || double) continue;
    const isWrapper = text.startsWith('"') && OPENS_A_WRAPPER.test(prefix.slice(0, index));
    // An API's error has a `message` too, and a client or a router may log it.
    return !isWrapper || /"error"/.test(prefix) || isQuoted(text.slice(1).replaceAll('\\"', '"'));
  }
  return false;
}

export function originOf(prefix: string): Origin {
  const plain = prefix.includes('%') ? prefix.replace(PROGRESS_BAR, '$1') : prefix;
  const named = plain.replace(FROM_ENGINE_STAMP, '$1').replace(TIMES, ' ').replace(RANK, ' ').replace(VARYING, ' ');
  return {
    stream: (named.replace(BARE_NUMBER, ' ').match(/\w[\w./-]*/g) ?? []).join(' '),
    numbers: (named.match(BARE_NUMBER) ?? []).join(' ') + (plain.match(/\bpid=\d+/)?.[0] ?? ''),
    // The engine's own stamp is the nearest to its message.
    time: plain.match(TIMES)?.at(-1) ?? null,
    rank: (plain.match(RANK) ?? []).join(' '),
  };
}
