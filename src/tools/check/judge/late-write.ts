// An aborted transfer that lands after its pages have gone to another request, the hold that prevents it, and the alarms that show it.
import { count, listNames, plural } from '../../../base/format';
import { ALARMS, HOLD_VARIABLE, settingsOf } from '../facts';
import { type Node, peersOf, roleOf, type Survey } from '../node';
import { isAtLeast, SINCE } from '../releases';
import { wordFor } from '../wording';
import { ASK_EACH_WORKER, type Found, note, remedy, risk, unknown, upgrade } from './findings';

const HARM = 'an aborted transfer can land in another request’s pages';
/** An unknown backend is taken to be this one. */
const LAST_COVERED = 'mori';
const USUAL_TIMEOUT_SECONDS = 30;
/** Our own reading of "nearly all". */
const MOST_NOT_DRAINED = 0.05;

const HOLD_ON = remedy('hold', 'Turn deferred release on, for both roles.', `${HOLD_VARIABLE}=1`);
const BOUND_BATCHES = remedy(
  'timers',
  'Bound Mooncake’s batches on prefill, so that one call stays short. The default, 0, is no bound; 1,024 is our example.',
  'SGLANG_MOONCAKE_MAX_TRANSFER_BATCH_INDICES=1024',
);
const WATCH_HOLDS = remedy(
  'watch',
  'Alert on this metric of decode’s. Nearly all of its outcomes should be "drained".',
  'sglang:decode_deferred_kv_release_total{outcome}',
);

export function* lateWrite(node: Node, survey: Survey): Iterable<Found> {
  const { role, version, patch, deferredRelease, transferBackend: backend } = settingsOf(node);
  const [hasAny, hasDefault] = [isAtLeast(version, SINCE.partialHold), isAtLeast(version, SINCE.defaultHold)];
  // A node of unknown role may hand nothing over.
  const exposed = role ? risk : unknown;
  const [advice, scenarios] = [[upgrade(survey), deferredRelease === false && HOLD_ON], ['late-write']];
  if (hasAny === false && patch && deferredRelease) {
    const message = `SGLang v${version} has no deferred release of its own, and what your backport covers is unknown.`;
    yield unknown('late-write', message, advice, { scenarios });
  } else if (hasAny === false) {
    const message = `SGLang v${version} has no deferred release, and setting its variable does nothing. So ${HARM}.`;
    yield exposed('late-write', message, advice, { scenarios });
  } else if (hasAny && hasDefault === false) {
    const message = `In SGLang v${version} deferred release is opt-in, and covers only aborts that decode starts. So ${HARM}, even with it on.`;
    yield exposed('late-write', message, advice, { scenarios });
  } else if (deferredRelease === false) {
    yield exposed('late-write', `Deferred release is off, so ${HARM}.`, [HOLD_ON], { scenarios });
  } else if (!hasDefault) {
    const message = `Before SGLang v${SINCE.defaultHold} ${HARM}, and this node’s version ${version ? 'is not enough to tell' : 'is unknown'}.`;
    yield unknown('late-write', message, [ASK_EACH_WORKER], { scenarios, needs: ['version'] });
  } else if (backend === 'other') {
    const message =
      'Deferred release is known to cover Mooncake, NIXL and MORI, and this node uses another transfer backend.';
    yield unknown('late-write', message, [], { scenarios });
  } else if (backend && isAtLeast(version, SINCE.holdOn[backend]) === false) {
    const message = `SGLang v${version} has no deferred release on ${wordFor(backend)}, so ${HARM}.`;
    yield exposed('late-write', message, advice, { scenarios });
  } else if (!isAtLeast(version, SINCE.holdOn[backend ?? LAST_COVERED])) {
    const message = `SGLang v${version} ${backend ? 'may have' : 'has'} no deferred release on MORI${backend ? '' : ', and this node’s transfer backend is unknown'}.`;
    const unsettled = backend ? 'version' : 'transferBackend';
    yield unknown('late-write', message, [ASK_EACH_WORKER], { scenarios, needs: [unsettled] });
  } else if (!isAtLeast(version, SINCE.trueDrainOn[backend ?? LAST_COVERED])) {
    const message = `One late write stays open until v${SINCE.trueDrainOn[backend ?? LAST_COVERED]} on ${backend ? wordFor(backend) : 'NIXL and MORI'}: a send that fails is reported as drained, which ends the hold early.`;
    yield note('late-write', message, advice, { scenarios: ['false-drain'] });
  }
}

export function* mixedReleases(node: Node, survey: Survey): Iterable<Found> {
  const isNew = ({ facts }: Node) => isAtLeast(facts.version?.value, SINCE.generations);
  if (isNew(node) !== false || !peersOf(node, survey.nodes).some(isNew)) return;
  const message = `Nodes on the two sides of v${SINCE.generations} do not understand each other’s acknowledgements. Every hold ends on its timer, with no word that the write has landed.`;
  yield unknown('mixed-releases', message, [upgrade(survey)], { scenarios: ['hold-runs-out'] });
}

/** Decode keeps the timer, and prefill makes the call. */
export function* holdTimer(node: Node, { nodes, decodePoolTokens }: Survey): Iterable<Found> {
  const { role, version, holdSeconds = USUAL_TIMEOUT_SECONDS, transferBackend = 'mooncake' } = settingsOf(node);
  const peers = peersOf(node, nodes);
  const standsForDecode = peers.length === 0 && decodePoolTokens !== undefined;
  if ((role !== 'decode' && !standsForDecode) || !isAtLeast(version, SINCE.defaultHold)) return;
  const senders = (peers.length > 0 ? peers : [node]).map(settingsOf);
  const callSeconds = Math.max(...senders.map((each) => each.transferTimeoutSeconds ?? USUAL_TIMEOUT_SECONDS));
  const isMooncake = transferBackend === 'mooncake';
  const isUnbounded = isMooncake && senders.some(({ maxBatchIndices }) => !maxBatchIndices);
  if (holdSeconds > callSeconds && !isUnbounded) return;
  const longer = remedy(
    'timers',
    'Make the hold outlast a transfer call; SGLang suggests 60 to 120 s. Each aborted request then keeps its pages that much longer.',
    `${HOLD_VARIABLE}_TIMEOUT=${Math.max(120, 2 * Math.ceil(callSeconds))}`,
  );
  const call = isMooncake
    ? `a transfer call may take ${callSeconds} s (MC_TRANSFER_TIMEOUT)${isUnbounded ? ', with no bound on its batch' : ''}`
    : 'how long a transfer may take on this backend is unknown';
  const message = `The hold ends after ${holdSeconds} s${node.facts.holdSeconds ? '' : ' by default'}, and ${call}. A write that outlasts the hold lands in reused pages.`;
  const finding = holdSeconds >= callSeconds ? note : isMooncake ? risk : unknown;
  const advice = [holdSeconds <= callSeconds && longer, isUnbounded && BOUND_BATCHES];
  yield finding('hold-timer', message, advice, { scenarios: ['hold-runs-out'] });
}

export function* holdOutcomes(node: Node): Iterable<Found> {
  const { holdsDrained = 0, holdsNotDrained = 0, version } = settingsOf(node);
  const all = holdsDrained + holdsNotDrained;
  const tally = `${count(holdsNotDrained)} of its ${count(all)} holds ended without being drained`;
  if (holdsNotDrained / all > MOST_NOT_DRAINED)
    yield risk('hold-outcomes', `${tally}, so those pages were freed while a write could still land.`, [WATCH_HOLDS]);
  else if (all > 0) yield note('hold-outcomes', `${tally}.`);
  else if (roleOf(node) === 'decode' && isAtLeast(version, SINCE.holdCounts))
    yield note('hold-outcomes', 'How its holds have ended was not seen. Its /metrics counts them.', [WATCH_HOLDS]);
}

export function* alarms({ observations }: Node): Iterable<Found> {
  for (const [kind, isProof] of Object.entries(ALARMS)) {
    const all = observations.flatMap(({ alarms = [] }) => alarms.filter((alarm) => alarm.kind === kind));
    // Two copies of a log have the same alarms.
    const lines = [...new Map(all.map(({ time, line }) => [`${time} ${line}`, count(line)])).values()];
    if (lines.length === 0) continue;
    const says = `Its log has ${plural(lines.length, 'alarm')} of "${kind}", on ${lines.length > 1 ? 'lines' : 'line'} ${listNames(lines, 10)}. The engine itself says that`;
    const look = remedy('look back', 'Find the requests on the alarms’ lines, and look them up in your gateway’s log.');
    if (isProof) yield risk('alarm', `${says} a request’s KV was not what had been computed for it.`, [look]);
    else yield unknown('alarm', `${says} pages may be freed before its writes are known to have landed.`, [look]);
  }
}
