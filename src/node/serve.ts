import type { Server } from 'node:http';
import { type InputError, inputError } from '../base/errors';
import { count, plural } from '../base/format';
import { cpuBackend } from '../kv/host/store';
import type { EngineConfig } from '../protocol/config';
import { openPolicy } from '../run/policy/open';
import { configOf, policyOf, prepareModel } from '../run/scenario';
import type { Plan, PlannedRequest } from '../scenario/types';
import { Endpoint } from '../tools/serve/endpoint';
import { type Completion, LiveLane } from '../tools/serve/live-lane';
import { tenantOf } from '../tools/serve/tenants';
import type { Scenario, Served, ServeOptions } from './contract';
import { createLocalServer, listen, MAX_PORT } from './listen';
import { loadPlan } from './models/open';
import type { ReportProgress } from './progress';

export const MAX_SPEED = 1_000_000;
/** The scenario's last requests are left for the user to send. */
const MOST_UNSENT = 6;
/** In a warm-up, a request that waits this long on an idle lane is stuck, as some scenarios intend. */
const STUCK_MS = 5_000;
const TELLING_MS = 100;

export async function serveLanes(
  scenario: Scenario,
  options: ServeOptions,
  progress: ReportProgress,
  onEnd?: (lane: string, config: EngineConfig, tenant: string, ending: Completion) => void,
) {
  const { port = 0, speed = 1 } = options;
  const plan = await loadPlan(scenario, options, progress);
  await prepareModel(plan);
  const { lanes, traffic } = plan.scenario;
  if (port + lanes.length - 1 > MAX_PORT)
    throw inputError(`leaves no room for ${plural(lanes.length, 'lane')}.`, '--port');
  const unsent = plan.requests.slice(traffic?.count ?? 0).slice(-MOST_UNSENT);
  const earlier = plan.requests.slice(0, plan.requests.length - unsent.length);
  const started: { live: LiveLane; server: Server }[] = [];
  const close = async (): Promise<void> => {
    for (const { live, server } of started.splice(0)) {
      live.stop();
      await new Promise((closed) => server.close(closed).closeAllConnections());
    }
  };
  const served: Served = { lanes: [], close };
  let policyError: InputError | undefined;
  let onFailure: ((error: InputError) => void) | undefined;
  /** Settles only if a policy fails, and once the clients that were waiting have been told. */
  const failure = new Promise<InputError>((failed) => {
    onFailure = (error) => {
      policyError = error;
      setTimeout(failed, TELLING_MS, error);
    };
  });
  try {
    for (const [index, lane] of lanes.entries()) {
      const config = configOf(plan.scenario, lane);
      const live = new LiveLane(config, plan.model, cpuBackend, await openPolicy(policyOf(plan, lane)), onFailure);
      await warmUp(live, earlier, (done) =>
        progress(() => `lane ${index + 1} of ${lanes.length}, ${count(done)} of ${plural(earlier.length, 'request')}`),
      );
      live.pacer.speed = speed;
      const endpoint = new Endpoint(live, {
        faultsOf: (tenants) => tenants.map((tenant) => faultsOf(plan, tenant)).find(Boolean) ?? [],
        adapters: [...new Set(plan.requests.flatMap(({ adapter }) => adapter ?? []))],
        onEnd: (tenant, ending) => onEnd?.(lane.name, config, tenant, ending),
      });
      const server = createLocalServer((request, response) => endpoint.handle(request, response));
      started.push({ live, server });
      const url = await listen(server, port && port + index);
      served.lanes.push({ name: lane.name, url, audit: () => endpoint.audit() });
    }
  } catch (error) {
    await close();
    throw policyError ?? error;
  }
  return { plan, unsent, served, failure };
}

async function warmUp(
  lane: LiveLane,
  requests: readonly PlannedRequest[],
  onProgress: (served: number) => void,
): Promise<void> {
  for (const [served, request] of requests.entries()) {
    onProgress(served);
    const ticket = lane.submit({ ...request, tenant: tenantOf(request.tenant) });
    const timer = setInterval(() => lane.isComputing || ticket.leave(), STUCK_MS);
    const { report } = await ticket.ending.finally(() => clearInterval(timer));
    // Each of the rest would wait as long.
    if (lane.config.hasPolicy && report.error?.code === 'cancelled')
      throw inputError(`With its policy, a lane leaves ${request.id} stuck while it warms up. kvlab run says why.`);
  }
}

/** A tenant that has faults in the scenario has them here too. */
function faultsOf({ scenario }: Plan, tenant: string): PlannedRequest['faults'] | undefined {
  return scenario.requests.findLast((request) => request.faults.length > 0 && tenantOf(request.tenant) === tenant)
    ?.faults;
}
