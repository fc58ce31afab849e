// An aborted transfer that lands after its pages have gone to another request, the hold that prevents it, and the alarms that show it.
import { count, listNames, plural } from '../../../base/format';
import type { Found, Remedy } from '../assessment';
import { ALARMS, HOLD_VARIABLE, settingsOf } from '../facts';
import { type Node, peersOf, roleOf, type Survey } from '../node';
import { firstWith, traitOf } from '../releases';
import { wordFor } from '../wording';
import { ASK_EACH_WORKER, upgrade } from './remedies';

const HARM = 'an aborted transfer can land in another request’s pages';
const USUAL_TIMEOUT_SECONDS = 30;
/** Our own reading of "nearly all". */
const MOST_NOT_DRAINED = 0.05;

const HOLD_ON: Remedy = { kind: 'hold', text: 'Turn deferred release on, for both roles.', flag: `${HOLD_VARIABLE}=1` };

export function* lateWrite(node: Node, survey: Survey): Iterable<Found> {
  const { role, version, patch, deferredRelease } = settingsOf(node);
  const hold = traitOf(version, (release) => release.hold);
  const found = (level: Found['level'], message: string, more: Partial<Found>): Found => ({
    id: 'late-write',
    level: level === 'risk' && !role ? 'unknown' : level,
    message,
    scenarios: ['late-write'],
    ...more,
  });
  const remedies = [upgrade(survey), ...(deferredRelease === false ? [HOLD_ON] : [])];
  if (hold === 'none' && patch && deferredRelease) {
    yield found(
      'unknown',
      `SGLang v${version} has no deferred release of its own, and what your backport covers is unknown.`,
      { remedies },
    );
  } else if (hold === 'none') {
    yield found(
      'risk',
      `SGLang v${version} has no deferred release, and setting its variable does nothing. So ${HARM}.`,
      { remedies },
    );
  } else if (hold === 'partial') {
    const message = `In SGLang v${version} deferred release is opt-in, and covers only aborts that decode starts. So ${HARM}, even with it on.`;
    yield found('risk', message, { remedies });
  } else if (deferredRelease === false) {
    yield found('risk', `Deferred release is off, so ${HARM}.`, { remedies: [HOLD_ON] });
  } else if (hold === undefined) {
    const message = `Before SGLang v${firstWith((release) => release.hold === 'default')} ${HARM}, and this node’s version ${version ? 'is not enough to tell' : 'is unknown'}.`;
    yield found('unknown', message, { remedies: [ASK_EACH_WORKER], needs: ['version'] });
  } else {
    yield* byBackend(node, survey, found);
  }
}

function* byBackend(
  node: Node,
  survey: Survey,
  found: (level: Found['level'], message: string, more: Partial<Found>) => Found,
): Iterable<Found> {
  const { version, transferBackend: backend } = settingsOf(node);
  const covers = (list: 'holdsOn' | 'drainsTruly'): boolean | undefined =>
    traitOf(version, (release) =>
      (backend ? [backend] : (['mooncake', 'nixl', 'mori'] as const)).every((each) => release[list].includes(each)),
    );
  const remedies = [upgrade(survey)];
  if (backend === 'other') {
    yield found(
      'unknown',
      'Deferred release is known to cover Mooncake, NIXL and MORI, and this node uses another transfer backend.',
      {},
    );
  } else if (backend && covers('holdsOn') === false) {
    yield found('risk', `SGLang v${version} has no deferred release on ${wordFor(backend)}, so ${HARM}.`, { remedies });
  } else if (!covers('holdsOn')) {
    const message = `SGLang v${version} ${backend ? 'may have' : 'has'} no deferred release on MORI${backend ? '' : ', and this node’s transfer backend is unknown'}.`;
    yield found('unknown', message, { remedies: [ASK_EACH_WORKER], needs: [backend ? 'version' : 'transferBackend'] });
  } else if (!covers('drainsTruly')) {
    const closed = firstWith(({ drainsTruly }) => drainsTruly.includes(backend ?? 'nixl'));
    const message = `One late write stays open until v${closed} on ${backend ? wordFor(backend) : 'NIXL and MORI'}: a send that fails is reported as drained, which ends the hold early.`;
    yield found('note', message, { remedies, scenarios: ['false-drain'] });
  }
}

export function* mixedReleases(node: Node, survey: Survey): Iterable<Found> {
  const formOf = ({ facts }: Node) => traitOf(facts.version?.value, ({ acknowledgements }) => acknowledgements);
  if (formOf(node) !== 'plain' || !peersOf(node, survey.nodes).some((peer) => formOf(peer) === 'with a generation'))
    return;
  yield {
    id: 'mixed-releases',
    level: 'unknown',
    message: `Nodes on the two sides of v${firstWith((release) => release.acknowledgements !== 'plain')} do not understand each other’s acknowledgements. Every hold ends on its timer, with no word that the write has landed.`,
    remedies: [upgrade(survey)],
    scenarios: ['hold-runs-out'],
  };
}

const hasHold = ({ facts }: Node): boolean => traitOf(facts.version?.value, ({ hold }) => hold === 'default') === true;

/** Decode keeps the timer, and prefill makes the call. */
export function* holdTimer(node: Node, { nodes, decodePoolTokens }: Survey): Iterable<Found> {
  const peers = peersOf(node, nodes);
  const standsForDecode = peers.length === 0 && decodePoolTokens !== undefined;
  if ((roleOf(node) !== 'decode' && !standsForDecode) || !hasHold(node)) return;
  const { holdSeconds = USUAL_TIMEOUT_SECONDS, transferBackend = 'mooncake' } = settingsOf(node);
  const senders = (peers.length > 0 ? peers : [node]).map(settingsOf);
  const callSeconds = Math.max(...senders.map((each) => each.transferTimeoutSeconds ?? USUAL_TIMEOUT_SECONDS));
  const isMooncake = transferBackend === 'mooncake';
  const isUnbounded = isMooncake && senders.some(({ maxBatchIndices }) => !maxBatchIndices);
  const longer: Remedy = {
    kind: 'timers',
    text: 'Make the hold outlast a transfer call; SGLang suggests 60 to 120 s. It ties up about aborts a second x hold x pages a request.',
    flag: `${HOLD_VARIABLE}_TIMEOUT=${Math.max(120, 2 * Math.ceil(callSeconds))}`,
  };
  const bounded: Remedy = {
    kind: 'timers',
    text: 'Bound Mooncake’s batches on prefill, so that one call stays short. The default, 0, is no bound; 1,024 is our example.',
    flag: 'SGLANG_MOONCAKE_MAX_TRANSFER_BATCH_INDICES=1024',
  };
  if (holdSeconds > callSeconds && !isUnbounded) return;
  const call = isMooncake
    ? `a transfer call may take ${callSeconds} s (MC_TRANSFER_TIMEOUT)${isUnbounded ? ', with no bound on its batch' : ''}`
    : 'how long a transfer may take on this backend is unknown';
  yield {
    id: 'hold-timer',
    level: holdSeconds >= callSeconds ? 'note' : isMooncake ? 'risk' : 'unknown',
    message: `The hold ends after ${holdSeconds} s${node.facts.holdSeconds ? '' : ' by default'}, and ${call}. A write that outlasts the hold lands in reused pages.`,
    remedies: [...(holdSeconds > callSeconds ? [] : [longer]), ...(isUnbounded ? [bounded] : [])],
    scenarios: ['hold-runs-out'],
  };
}

export function* holdOutcomes(node: Node): Iterable<Found> {
  const { holdsDrained = 0, holdsNotDrained = 0, version } = settingsOf(node);
  const all = holdsDrained + holdsNotDrained;
  const watch: Remedy = {
    kind: 'watch',
    text: 'Alert on this metric of decode’s. Nearly all of its outcomes should be "drained".',
    flag: 'sglang:decode_deferred_kv_release_total{outcome}',
  };
  if (all > 0) {
    const isHigh = holdsNotDrained / all > MOST_NOT_DRAINED;
    const message = `${count(holdsNotDrained)} of its ${count(all)} holds ended without being drained${isHigh ? ', so those pages were freed while a write could still land' : ''}.`;
    yield { id: 'hold-outcomes', level: isHigh ? 'risk' : 'note', message, remedies: isHigh ? [watch] : [] };
  } else if (roleOf(node) === 'decode' && traitOf(version, ({ countsHolds }) => countsHolds)) {
    yield {
      id: 'hold-outcomes',
      level: 'note',
      message: 'How its holds have ended was not seen. Its /metrics counts them.',
      remedies: [watch],
    };
  }
}

/** The first three of ALARMS mean that a request had the wrong pages. The rest mean that one could have. */
export function* alarms({ observations }: Node): Iterable<Found> {
  for (const [index, kind] of ALARMS.entries()) {
    // Two copies of a log have the same alarms.
    const all = observations.map(({ alarms = [] }) => alarms.filter((alarm) => alarm.kind === kind));
    const lines = [...new Map(all.flat().map(({ time, line }) => [`${time} ${line}`, count(line)])).values()];
    if (lines.length === 0) continue;
    const meaning =
      index < 3
        ? 'a request was given data that was not its own'
        : 'pages may be freed before its writes are known to have landed';
    const text = 'Find the requests on the alarms’ lines, and look them up in your gateway’s log.';
    yield {
      id: 'alarm',
      level: index < 3 ? 'risk' : 'unknown',
      message: `Its log has ${plural(lines.length, 'alarm')} of "${kind}", on ${lines.length > 1 ? 'lines' : 'line'} ${listNames(lines, 10)}. The engine itself says that ${meaning}.`,
      remedies: [{ kind: 'look back', text }],
    };
  }
}
