import type { TraceEvent } from '../../../protocol/events';
import type { Role } from '../../../protocol/workers';
import { roleOf } from '../../../protocol/workers';
import type { Recording } from '../../worker/recording';

/** What Export trace writes. Programs depend on every field here: add, but never change or remove. */
export function traceFile({ plan, result, lanes }: Recording) {
  return {
    format: 'kv-leak-lab-trace',
    version: 1,
    scenario: plan.scenario,
    requests: plan.requests.map(({ id, tenant, promptTokens }) => ({ id, tenant, promptTokens })),
    lanes: result.lanes.map(({ name, digest }, index) => ({
      name,
      digest,
      steps: lanes[index]?.steps.map(({ atMs, events }) => ({ atMs, events: events.map(withSide) })),
    })),
  };
}

/** The file gives a worker's role beside its id. */
function withSide(event: TraceEvent): TraceEvent & { side?: Role } {
  return 'worker' in event ? { ...event, side: roleOf(event.worker) } : event;
}
