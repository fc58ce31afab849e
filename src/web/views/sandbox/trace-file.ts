import type { Recording } from '../../worker/recording';

/** What Export trace writes. Programs depend on these fields, so a change needs an upgrade step in CHANGELOG.md. */
export function traceFile({ plan, result, lanes }: Recording) {
  return {
    format: 'kv-leak-lab-trace',
    version: 1,
    scenario: plan.scenario,
    requests: plan.requests.map(({ id, tenant, promptTokens }) => ({ id, tenant, promptTokens })),
    lanes: result.lanes.map(({ name, digest }, index) => ({
      name,
      digest,
      steps: lanes[index]?.steps,
    })),
  };
}
