// From what is known of each node to what is at risk. A missing fact gives an unknown, and never a pass.
import { type Assessment, type Finding, LEVELS, type Rule } from '../assessment';
import { handsOver, type Node, type Survey } from '../node';
import { capacity, hangs } from './capacity';
import { conflicts, otherSide, unread } from './coverage';
import { holdOutcomes, holdTimer, lateWrite, mixedReleases } from './late-write';
import { lengthLeak, placeholderBug, rejectedRequests } from './placeholder';
import { detectors, noHandoff, prefixCache, router, vllmHandoff } from './precautions';

function rulesFor(node: Node): Rule[] {
  if (node.engine === null) return [unread];
  if (node.engine === 'simulated') return [lengthLeak, capacity];
  if (node.engine === 'vllm') return [conflicts, capacity, vllmHandoff, prefixCache];
  if (!handsOver(node)) return [conflicts, capacity, noHandoff, prefixCache];
  return [
    conflicts,
    lengthLeak,
    rejectedRequests,
    capacity,
    otherSide,
    placeholderBug,
    lateWrite,
    mixedReleases,
    holdTimer,
    holdOutcomes,
    hangs,
    detectors,
    router,
    prefixCache,
  ];
}

export function assess(survey: Survey): Assessment {
  const findings = survey.nodes
    .flatMap((node, index) =>
      rulesFor(node).flatMap((rule, rank) =>
        [...rule(node, survey)].map((found): [number, Finding] => [
          rank,
          { node: index, remedies: [], needs: [], promptTokens: null, scenarios: [], ...found },
        ]),
      ),
    )
    .sort(([rankA, a], [rankB, b]) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level) || rankA - rankB)
    .map(([, finding]) => finding);
  const worst = findings[0]?.level ?? 'note';
  return { ...survey, result: worst === 'note' ? 'ok' : worst, findings };
}
