// Harm that a run of the trace cannot show. Each kind stands in the way of an all-clear.
import { listNames, plural } from '../../base/format';
import { type Fate, fateIn, type LengthBand, lengthBands, lengthsThat, type WorkerSizes } from '../../engine/lengths';
import { type RuleSettings, USUAL_RESERVED_TOKENS } from '../../protocol/rules';
import { nameRequest } from './exposures';
import { hasBug, type ReplayFleet, type ReplayWorker, sizesAtRisk, usableTokens } from './fleet';
import type { TracedRequest } from './read/file';
import type { Replay } from './replay';
import { routesOf } from './routes';

export function unseenHarm(replay: Replay, isHarmed: boolean): string[] {
  const { fleet, traffic } = replay;
  const routeOf = routesOf(fleet, traffic.requests);
  // No SGLang runs on a pool within its reserve, so such sizes are a scale model.
  const reservedDecodeTokens = sizesAtRisk(fleet).decodePoolTokens > USUAL_RESERVED_TOKENS ? undefined : 0;
  const asReplayed = bandsOf(fleet, { rules: 'simple' });
  const asDeployed = bandsOf(fleet, fleet.scenario ?? { rules: 'sglang', reservedDecodeTokens });
  const isOverContext = (each: TracedRequest): boolean => each.promptTokens + each.maxTokens > fleet.contextTokens;
  /** On each pair of workers that may have served it. */
  const fates = (request: TracedRequest, bands: LengthBand[][][]): (Fate | undefined)[] => {
    const { prefill, decode } = routeOf(request);
    if (isOverContext(request)) return ['refused'];
    return prefill.flatMap((p) => decode.map((d) => fateIn(bands[p]?.[d] ?? [], request.promptTokens)));
  };
  // Where no prefill worker has the bug, a wrong pool hides no leak.
  const mayLeak = (each: TracedRequest): boolean =>
    isOverContext(each) || routeOf(each).prefill.some((p) => hasBug(fleet.workers.prefill[p] as ReplayWorker));
  const prompts = (test: (request: TracedRequest) => boolean): string | false => {
    const names = traffic.requests.filter(test).map((each) => nameRequest(replay, each));
    return names.length > 0 && `${plural(names.length, 'prompt')} (${listNames(names)})`;
  };
  const isRefused = (each: TracedRequest): boolean => fates(each, asReplayed).every((fate) => fate === 'refused');
  const refused = prompts((each) => each.isAnswered && isRefused(each) && mayLeak(each));
  const hanging = prompts((each) => fates(each, asDeployed).includes('hangs'));
  const spared = !isHarmed && prompts((each) => fates(each, asReplayed).includes('leaks'));
  return [
    refused && `These sizes refuse ${refused}, yet the trace shows a reply. Give the context and pools that served it.`,
    hanging && `In SGLang, ${hanging} just under a limit could hang and block a worker. Hangs are not replayed.`,
    spared &&
      `${spared} over the limit of a prefill worker with the bug did no harm only by the luck of this routing. The trace does not say which workers served each: a worker column would.`,
    traffic.isOneCustomer &&
      asReplayed.flat().some((bands) => lengthsThat(bands, 'leaks')) &&
      'The trace has one customer, so it cannot show whether another’s long prompt read their pages. Replay every customer’s traffic together. If there is no other, name the tenant column yourself, as in --column tenant=user.',
  ].filter((line) => typeof line === 'string');
}

/** By prefill worker, and then by decode worker. */
function bandsOf(fleet: ReplayFleet, rules: Pick<RuleSettings, 'rules' | 'reservedDecodeTokens'>): LengthBand[][][] {
  const { contextTokens, pageTokens, workers } = fleet;
  const sizesOf = (worker: ReplayWorker): WorkerSizes => ({ ...worker, poolTokens: usableTokens(fleet, worker) });
  const pair = { ...rules, contextTokens, pageTokens };
  return workers.prefill.map((p) =>
    workers.decode.map((d) => lengthBands({ ...pair, prefill: sizesOf(p), decode: sizesOf(d) })),
  );
}
