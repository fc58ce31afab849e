import colours from 'picocolors';
import { sum } from '../../base/collections';
import { count, listNames, plural } from '../../base/format';
import { printable } from '../../base/printable';
import type { Conclusion } from '../../tools/replay/conclusion';
import {
  countByTenant,
  elapsed,
  exposuresOf,
  nameRequest,
  requestAt,
  verdictsSeen,
  victimsOf,
} from '../../tools/replay/exposures';
import { sizesAtRisk } from '../../tools/replay/fleet';
import type { TracedRequest } from '../../tools/replay/read/file';
import type { Replay } from '../../tools/replay/replay';
import { hanging, shorten, table } from '../terminal';

const MAX_ROWS = 10;
const MAX_NAME_CHARACTERS = 24;
const BARS = ' ▁▂▃▄▅▆▇█';
const TIMELINE_COLUMNS = 60;
const COLOURS = { harm: colours.red, 'cannot-tell': colours.yellow, clear: colours.green };

/** The output of `kvlab replay --json`. Programs read it, so a change needs its upgrade step in CHANGELOG.md. */
export function replayJson(replay: Replay, { result, doubts }: Conclusion) {
  const { traffic, fleet, lanes } = replay;
  // Requests are numbered by arrival, so that the same traffic gives the same output however its file is laid out.
  const describe = (index: number) => {
    const { id, tenant, at, promptTokens } = requestAt(replay, index);
    return { request: index + 1, id, tenant, atMs: at, promptTokens };
  };
  return {
    version: 1,
    result,
    doubts,
    rowsLeftOut: sum(traffic.files.map(({ rowsLeftOut }) => rowsLeftOut)),
    deployment: {
      ...sizesAtRisk(fleet),
      ...(fleet.scenario && { prefillWorkers: fleet.workers.prefill, decodeWorkers: fleet.workers.decode }),
    },
    tenants: traffic.tenants,
    tenantsInvented: traffic.tenantsInvented,
    lanes: lanes.map(({ name, verdicts, exposures, garbled }) => ({
      name,
      requests: traffic.requests.length,
      verdicts,
      exposures: exposures.map(({ request, read }) => ({ ...describe(request), read: read.map(describe) })),
      garbled: garbled.map(describe),
    })),
  };
}

export function formatReplay(replay: Replay, conclusion: Conclusion, width: number): string {
  const { result, headline, doubts, readings, caveats } = conclusion;
  const wrapped = (line: string): string => hanging('', printable(line), width);
  const { lanes } = replay;
  const counts = verdictsSeen(replay);
  const exposed = exposuresOf(replay).length > 0;
  return [
    [colours.bold(COLOURS[result](wrapped(headline))), ...doubts.map((doubt) => colours.yellow(wrapped(doubt)))],
    table([
      ['', ...lanes.map(({ name }) => colours.bold(name))],
      ...counts.map((verdict) => [verdict, ...lanes.map(({ verdicts }) => count(verdicts[verdict]))]),
    ]),
    ...(exposed
      ? [timeline(replay, Math.min(TIMELINE_COLUMNS, Math.max(20, width - 22))), responses(replay), tenants(replay)]
      : []),
    readings.map(wrapped),
    caveats.map((line) => colours.dim(wrapped(line))),
  ]
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function timeline(replay: Replay, columns: number): string[] {
  const { requests } = replay.traffic;
  const endMs = requests.at(-1)?.at ?? 0;
  const bars = (shown: readonly TracedRequest[]): string => {
    const bins = new Array<number>(columns).fill(0);
    for (const { at } of shown) (bins[Math.floor((at * columns) / (endMs + 1))] as number)++;
    return bins.map((bin) => BARS[Math.ceil((bin * (BARS.length - 1)) / Math.max(...bins))]).join('');
  };
  return table([
    ['All requests', colours.dim(bars(requests))],
    ['Exposed responses', colours.red(bars(exposuresOf(replay).map(({ request }) => requestAt(replay, request))))],
    ['Requests they read', colours.yellow(bars(victimsOf(replay)))],
    ['', colours.dim(elapsed(0) + elapsed(endMs).padStart(columns - elapsed(0).length))],
  ]);
}

const short = (name: string): string => shorten(name, MAX_NAME_CHARACTERS);

function responses(replay: Replay): string[] {
  const exposures = exposuresOf(replay);
  const rows = exposures.slice(0, MAX_ROWS).map(({ request, read }) => {
    const asked = requestAt(replay, request);
    const owners = countByTenant(read.map((index) => requestAt(replay, index))).map(([tenant]) => short(tenant));
    return [
      elapsed(asked.at),
      short(nameRequest(replay, asked)),
      short(asked.tenant),
      count(asked.promptTokens),
      `${plural(read.length, 'request')} of ${listNames(owners, 3)}`,
    ];
  });
  const more = exposures.length > MAX_ROWS ? `${count(exposures.length - MAX_ROWS)} more. ` : '';
  return [
    ...table([['At', 'Response', 'Sent to', 'Prompt', 'Read'].map(colours.bold), ...rows]),
    `${more}--csv FILE lists every request that was read.`,
  ];
}

function tenants(replay: Replay): string[] {
  const all = countByTenant(victimsOf(replay));
  const rows = all.slice(0, MAX_ROWS / 2).map(([tenant, requests]) => [short(tenant), count(requests)]);
  return [
    ...table([['Tenant', 'Requests read'].map(colours.bold), ...rows]),
    ...(all.length > rows.length ? [`${count(all.length - rows.length)} more.`] : []),
  ];
}
