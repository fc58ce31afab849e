// From what is known of each node to what is at risk. A pass is what every premise earns, and not what no rule objects to.
import { type Assessment, byLevel } from '../assessment';
import { handsOver, type Node, type Survey } from '../node';
import { capacity, hangs } from './capacity';
import { beyondTheRules, conflicts, otherSide, unread } from './coverage';
import type { Rule } from './findings';
import { hostTier } from './host-tier';
import { alarms, holdOutcomes, holdTimer, lateWrite, mixedReleases } from './late-write';
import { lengthLeak, placeholderBug, rejectedRequests } from './placeholder';
import { detectors, noHandoff, prefixCache, router, vllmHandoff } from './precautions';
import { unproven } from './premises';

const PLACEHOLDER = [lengthLeak, rejectedRequests, capacity, otherSide, placeholderBug];
const LATE_WRITE = [lateWrite, mixedReleases, holdTimer, holdOutcomes];

function rulesFor(node: Node): Rule[] {
  if (node.engine === null) return [unread];
  if (node.engine === 'simulated') return [lengthLeak, capacity, beyondTheRules];
  if (node.engine === 'vllm') return [conflicts, capacity, vllmHandoff, beyondTheRules, prefixCache];
  if (!handsOver(node)) return [alarms, conflicts, capacity, noHandoff, beyondTheRules, prefixCache, hostTier];
  return [
    alarms,
    conflicts,
    ...PLACEHOLDER,
    ...LATE_WRITE,
    beyondTheRules,
    hangs,
    detectors,
    router,
    prefixCache,
    hostTier,
  ];
}

/** Unknowns whose id is in `accept` are still listed, and no longer decide the result. A risk cannot be accepted. */
export function assess(survey: Survey, accept: readonly string[] = []): Assessment {
  const findings = survey.nodes
    .flatMap((node, index) => {
      const byRule = rulesFor(node).map((rule) => [...rule(node, survey)]);
      byRule.push(unproven(node, byRule.flat()));
      return byRule.flatMap((some, rank) => some.map((found) => ({ found, rank, node: index })));
    })
    .sort((a, b) => byLevel(a.found, b.found) || a.rank - b.rank)
    .map(({ found, node }) => ({ ...found, node, accepted: found.level === 'unknown' && accept.includes(found.id) }));
  const worst = findings.find(({ accepted }) => !accepted)?.level ?? 'note';
  return { ...survey, result: worst === 'note' ? 'ok' : worst, findings };
}
