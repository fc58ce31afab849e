import type { ScenarioFile } from '../../scenario/types';

type LaneFile = ScenarioFile['lanes'][number];

export interface Defence {
  /** Its name in `kvlab matrix --json`. */
  name: string;
  /** Its name in links. */
  key: string;
  status: 'shipped' | 'proposed' | 'ours';
  summary: string;
  upstream: string;
  /** Shipped, but not for GLM-5.3 when the report was published. */
  missedTheModel?: boolean;
  /** Defences of one group are settings of the same thing, so only one can be on. */
  group?: string;
  change: Partial<Pick<LaneFile, 'rejection' | 'defences'>> & { poolsCoverContext?: boolean };
  /** The setting for measuring cost, where the one for tiny pools would be absurd at a realistic size. */
  changeAtScale?: Defence['change'];
}

export const NO_DEFENCE = 'none';

export const DEFENCES: readonly Defence[] = [
  {
    name: 'pool as large as the context',
    key: 'pool',
    status: 'shipped',
    upstream: 'Cloudflare’s deployment gate',
    summary: 'No pool is smaller than the context, so both sides have the same limit.',
    change: { poolsCoverContext: true },
  },
  {
    name: 'after-forward',
    key: 'after-forward',
    group: 'engine',
    status: 'shipped',
    upstream: 'SGLang #36988, v0.5.20',
    summary: 'A rejected request runs as a placeholder, and is then retired unsent.',
    change: { rejection: 'after-forward' },
  },
  {
    name: 'at-admission',
    key: 'at-admission',
    group: 'engine',
    status: 'shipped',
    upstream: 'SGLang #38935, v0.5.21',
    summary: 'A rejected request is retired at the admission queue.',
    change: { rejection: 'at-admission' },
  },
  {
    name: 'lengthCheck',
    key: 'length',
    status: 'proposed',
    upstream: 'SGLang #38704',
    summary: 'Prefill reports how many tokens it covered, and decode compares that with what it reserved.',
    change: { defences: { lengthCheck: true } },
  },
  {
    name: 'checksum',
    key: 'checksum',
    status: 'shipped',
    missedTheModel: true,
    upstream: 'SGLang #39500, v0.5.21',
    summary: 'Each side sums the prompt’s pages. They are compared once, before decode starts.',
    change: { defences: { checksum: true } },
  },
  {
    name: 'canary: log',
    key: 'canary-log',
    group: 'canary',
    status: 'shipped',
    missedTheModel: true,
    upstream: 'SGLang’s --kv-canary',
    summary:
      'Each slot carries its position, token and a chained hash, checked at every step. A mismatch is logged, and the reply goes on.',
    change: { defences: { canary: 'log' } },
  },
  {
    name: 'canary: raise',
    key: 'canary-raise',
    group: 'canary',
    status: 'shipped',
    missedTheModel: true,
    upstream: 'SGLang’s --kv-canary, adapted',
    summary:
      'The same check, failing that request alone. Upstream, comparing with the request’s own tokens is optional, and raise stops the server.',
    change: { defences: { canary: 'raise' } },
  },
  {
    name: 'pageTags: on-allocate',
    key: 'tags-allocate',
    group: 'tags',
    status: 'proposed',
    upstream: 'Cloudflare’s prototype, since disabled',
    summary:
      'A tag changes when a page is given out, and is checked before each read. That it misses the incident is inferred.',
    change: { defences: { pageTags: 'on-allocate' } },
  },
  {
    name: 'pageTags: on-write',
    key: 'tags-write',
    group: 'tags',
    status: 'ours',
    upstream: 'This project’s variant',
    summary:
      'The write stamps the tag, and it travels with the page. Like the checksum, it misses a rejected prompt that fits one page.',
    change: { defences: { pageTags: 'on-write' } },
  },
  {
    name: 'deferredRelease',
    key: 'deferred',
    status: 'shipped',
    upstream: 'SGLang #35049, default since v0.5.21',
    summary: 'After an abort both sides hold their pages until the writes have drained, or for 30 s.',
    change: { defences: { deferredRelease: true, holdMs: 30_000 } },
  },
  {
    name: 'maxTransferPages',
    key: 'bounded',
    status: 'proposed',
    upstream: 'SGLang #32758',
    summary:
      'Caps a batch, at 2 pages in these small runs and 64 for its cost. An abort cancels those not yet sent, so what is in flight lands sooner. Without a hold, that only narrows the race.',
    change: { defences: { maxTransferPages: 2 } },
    changeAtScale: { defences: { maxTransferPages: 64 } },
  },
  {
    name: 'patientProxy',
    key: 'proxy',
    status: 'shipped',
    upstream: 'Cloudflare’s load balancer',
    summary: 'A client’s disconnect is not passed on before the first token.',
    change: { defences: { patientProxy: true } },
  },
  {
    name: 'zeroOnRelease',
    key: 'zero',
    status: 'proposed',
    upstream: 'SGLang #46435, a draft',
    summary: 'Freed pages are cleared. The reply is still wrong, but stale pages give nothing away.',
    change: { defences: { zeroOnRelease: true } },
  },
  {
    name: 'autoTruncate',
    key: 'truncate',
    status: 'shipped',
    upstream: 'SGLang’s --allow-auto-truncate',
    summary: 'Each side cuts the prompt to its own limit. That it is no fix is inferred.',
    change: { defences: { autoTruncate: true } },
  },
];

/** The built-ins that show a failure, each with the request that it harms. */
export const FAILURES = [
  { scenario: 'leak', victim: 'long' },
  { scenario: 'one-sided-reject', victim: 'long' },
  { scenario: 'lost-transfer', victim: 'long' },
  { scenario: 'late-write', victim: 'note' },
  { scenario: 'early-release', victim: 'note' },
  { scenario: 'double-release', victim: 'note' },
  { scenario: 'hold-runs-out', victim: 'note' },
  { scenario: 'stranded-pages', victim: 'note' },
  { scenario: 'auto-truncate', victim: 'long' },
] as const;

export const MATRIX_CAVEAT =
  'A cell is one timing, and kvlab explore tries them all. The hold-runs-out and stranded-pages runs start with deferred release on, ' +
  'the second with no timer, which is what that row adds. The auto-truncate run starts with the engine fixed.';

export function nameOfCombination(defences: readonly Defence[]): string {
  return defences.map(({ name }) => name).join(' + ') || NO_DEFENCE;
}

/** The keys with one turned on or off. Turning one on turns off the rest of its group. */
export function toggled(keys: readonly string[], key: string): string[] {
  const { group } = DEFENCES.find((defence) => defence.key === key) ?? {};
  const others = DEFENCES.filter(
    (other) => keys.includes(other.key) && other.key !== key && !(group && other.group === group),
  );
  return [...others.map((other) => other.key), ...(keys.includes(key) ? [] : [key])];
}

export function withDefences(scenario: ScenarioFile, lane: LaneFile, defences: readonly Defence[]): LaneFile {
  const { contextTokens, pageTokens, prefillPoolTokens, decodePoolTokens } = {
    ...scenario.deployment,
    ...lane.deployment,
  };
  const covering = (tokens: number): number => Math.max(tokens, Math.ceil(contextTokens / pageTokens) * pageTokens);
  const defended = { ...lane };
  for (const { change } of defences) {
    defended.rejection = change.rejection ?? defended.rejection;
    defended.defences = { ...defended.defences, ...change.defences };
    if (change.poolsCoverContext) {
      defended.deployment = {
        ...lane.deployment,
        prefillPoolTokens: covering(prefillPoolTokens),
        decodePoolTokens: covering(decodePoolTokens),
      };
    }
  }
  return defended;
}

/** A scenario's first lane as it stands, then with these defences added. */
export function withAndWithout(scenario: ScenarioFile, defences: readonly Defence[]): ScenarioFile {
  const { expect: _, ...bare } = scenario.lanes[0] as LaneFile;
  return {
    ...scenario,
    lanes: [
      { ...bare, name: 'undefended' },
      { ...withDefences(scenario, bare, defences), name: 'defended' },
    ],
  };
}
