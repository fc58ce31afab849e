import type { Server } from 'node:http';
import { Command } from 'commander';
import colours from 'picocolors';
import { didHarm } from '../../audit/report';
import { inputError } from '../../base/errors';
import { count, listNames, plural } from '../../base/format';
import { printable } from '../../base/printable';
import { cpuBackend } from '../../kv/host/store';
import type { EngineConfig } from '../../protocol/config';
import { configOf, prepareModel, type Runnable } from '../../run/scenario';
import type { Plan, PlannedRequest } from '../../scenario/types';
import { describeLane } from '../../text/lanes';
import { describeCut, describeRoute } from '../../text/verdicts';
import { createEndpoint, tenantOf } from '../../tools/serve/endpoint';
import { type Completion, LiveLane } from '../../tools/serve/live-lane';
import { createLocalServer, listen, MAX_PORT } from '../listen';
import { loadPlan, type ModelOptions, modelOption, weightsOption } from '../models/open';
import { wholeNumber } from '../options';
import { curlLine } from '../output/curl';
import type { ReportProgress } from '../progress';
import { withProgress } from '../progress';
import { table } from '../terminal';

const USUAL_PORT = 4690;
const MAX_CURL_LINES = 6;
/** In a warm-up, a request that waits this long on an idle lane is stuck, as some scenarios intend. */
const STUCK_MS = 5_000;

export const serveCommand = new Command('serve')
  .description('serve each lane as an OpenAI-compatible endpoint on loopback')
  .argument('[scenario]', 'a built-in name or a JSON file', 'leak')
  .option(
    '--port <number>',
    'the first lane’s port; 0 gives each lane any free one',
    wholeNumber(0, MAX_PORT),
    USUAL_PORT,
  )
  .option('--speed <factor>', 'run this many times faster than the simulated clock', wholeNumber(1, 1_000_000), 1)
  .addOption(modelOption())
  .addOption(weightsOption())
  .option('--quiet', 'do not log each request')
  .action(async (scenario: string, options: ModelOptions & { port: number; speed: number; quiet?: boolean }) => {
    const plan = await withProgress('Reading', async (progress) => {
      const plan = await loadPlan(scenario, options, progress);
      await prepareModel(plan);
      return plan;
    });
    const { lanes } = plan.scenario;
    if (options.port + lanes.length - 1 > MAX_PORT)
      throw inputError(`leaves no room for ${plural(lanes.length, 'lane')}.`, '--port');
    const shown = plan.requests.slice(plan.scenario.traffic?.count ?? 0).slice(-MAX_CURL_LINES);
    const earlier = plan.requests.slice(0, plan.requests.length - shown.length);
    const servers: Server[] = [];
    const rows: string[][] = [];
    const startLanes = async (progress: ReportProgress): Promise<void> => {
      for (const [index, lane] of lanes.entries()) {
        const config = configOf(plan.scenario, lane);
        const live = new LiveLane(config, plan.model, cpuBackend);
        await warmUp(live, earlier, (served) =>
          progress(
            () => `lane ${index + 1} of ${lanes.length}, ${count(served)} of ${plural(earlier.length, 'request')}`,
          ),
        );
        live.pacer.speed = options.speed;
        const onEnd = options.quiet
          ? undefined
          : (tenant: string, ending: Completion) => log(lane.name, config, tenant, ending);
        const server = createLocalServer(createEndpoint(live, { faultsOf: (tenant) => faultsOf(plan, tenant), onEnd }));
        servers.push(server);
        rows.push([
          printable(lane.name),
          await listen(server, options.port && options.port + index),
          describeLane(config),
        ]);
      }
    };
    try {
      await withProgress('Warming up', startLanes);
    } catch (error) {
      for (const server of servers) server.close();
      throw error;
    }
    console.log(introduction(plan, rows, shown, earlier.length).join('\n'));
  });

async function warmUp(
  lane: LiveLane,
  requests: readonly PlannedRequest[],
  onProgress: (served: number) => void,
): Promise<void> {
  for (const [served, request] of requests.entries()) {
    onProgress(served);
    const ticket = lane.submit({ ...request, tenant: tenantOf(request.tenant) });
    const timer = setInterval(() => lane.isComputing || ticket.leave(), STUCK_MS);
    await ticket.ending;
    clearInterval(timer);
  }
}

/** A tenant that has faults in the scenario has them here too. */
function faultsOf({ scenario }: Plan, tenant: string): PlannedRequest['faults'] {
  return (
    scenario.requests.findLast((request) => request.faults.length > 0 && tenantOf(request.tenant) === tenant)?.faults ??
    []
  );
}

function introduction(
  { scenario, model }: Required<Runnable>,
  rows: string[][],
  shown: PlannedRequest[],
  warmed: number,
): string[] {
  const [first, second] = rows;
  const comment = (text: string): string => colours.dim(`# ${text}`);
  const timed = shown.some(({ at, faults }) => at !== undefined || faults.some(({ kind }) => kind === 'disconnect'));
  return [
    `${colours.bold(printable(scenario.title))}, simulated${model.trained ? ` with ${printable(model.name)}` : ''}. A bearer key, if any, names the tenant. Ctrl+C stops it.`,
    ...table(rows.map((row) => ['', ...row])),
    ...(warmed > 0 ? [`Each lane has already served the scenario’s first ${plural(warmed, 'request')}.`] : []),
    ...[first, second].flatMap((row) =>
      row && shown.length > 0
        ? [
            '',
            comment(`The scenario’s requests, to lane ${row[0]}:`),
            ...shown.map((request) => curlLine(request, model.tokenizer, row[1] ?? '')),
          ]
        : [],
    ),
    ...(timed ? [comment('This scenario depends on timing, which these lines do not keep. kvlab run does.')] : []),
    '',
  ];
}

function log(lane: string, config: EngineConfig, tenant: string, ending: Completion): void {
  const { report, exposedTenants, quotedTenants, revealedTenants } = ending;
  const { status, verdict, promptTokens } = report;
  const read = exposedTenants.length > 0 ? `, read pages of ${listNames(exposedTenants)}` : '';
  const quoted = quotedTenants.length > 0 ? `, and quoted ${listNames(quotedTenants)}` : '';
  const revealed = revealedTenants.length > 0 ? `, reused the prefix of ${listNames(revealedTenants)}` : '';
  const route = describeRoute(report, config);
  const cut = describeCut(report);
  const outcome = (didHarm(report) ? colours.red : colours.green)(`${status} ${verdict}`);
  console.log(
    `${printable(lane)}: ${tenant}, ${plural(promptTokens, 'token')}: ${outcome}${read}${quoted}${revealed}${route ? ` (${route})` : ''}${cut ? `. ${cut}` : ''}`,
  );
}
