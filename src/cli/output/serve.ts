import colours from 'picocolors';
import { didHarm } from '../../audit/report';
import { listNames, plural } from '../../base/format';
import { printable } from '../../base/printable';
import { textPieces } from '../../base/text-pieces';
import type { Tokenizer } from '../../models/tokenizer';
import type { Served } from '../../node/contract';
import type { EngineConfig } from '../../protocol/config';
import { ROLES } from '../../protocol/workers';
import { configOf, type WithModel } from '../../run/scenario';
import type { PlannedRequest } from '../../scenario/types';
import { describeLane } from '../../text/lanes';
import { describeCut, describeRoute } from '../../text/verdicts';
import type { Completion } from '../../tools/serve/live-lane';
import { workerHeader } from '../../tools/serve/requests';
import { shellQuoted, table } from '../terminal';

export function introduction(
  { scenario, model, requests }: WithModel,
  { lanes }: Served,
  shown: PlannedRequest[],
): string {
  const rows = scenario.lanes.map((lane, index) => [
    printable(lane.name),
    lanes[index]?.url ?? '',
    describeLane(configOf(scenario, lane)),
  ]);
  const warmed = requests.length - shown.length;
  const [first, second] = rows;
  const comment = (text: string): string => colours.dim(`# ${text}`);
  const timed = shown.some(({ at, faults }) => at !== undefined || faults.some(({ kind }) => kind === 'disconnect'));
  return [
    `${colours.bold(printable(scenario.title))}, simulated${model.trained ? ` with ${printable(model.name)}` : ''}. A bearer key, if any, names the tenant. Ctrl+C stops it.`,
    ...table(rows.map((row) => ['', ...row])),
    ...(warmed > 0 ? [`Each lane has already served the scenario’s first ${plural(warmed, 'request')}.`] : []),
    ...(timed
      ? ['', comment('This scenario depends on timing, which the lines below do not keep. kvlab run does.')]
      : []),
    ...[first, second].flatMap((row) =>
      row && shown.length > 0
        ? [
            '',
            comment(`The scenario’s requests, to lane ${row[0]}:`),
            ...shown.map((request) => curlLine(request, model.tokenizer, row[1] ?? '')),
          ]
        : [],
    ),
    '',
  ].join('\n');
}

export function logLine(lane: string, config: EngineConfig, tenant: string, ending: Completion): string {
  const { report, exposedTenants, quotedTenants, revealedTenants } = ending;
  const { status, verdict, promptTokens } = report;
  const read = exposedTenants.length > 0 ? `, read pages of ${listNames(exposedTenants)}` : '';
  const quoted = quotedTenants.length > 0 ? `, and quoted ${listNames(quotedTenants)}` : '';
  const revealed = revealedTenants.length > 0 ? `, reused the prefix of ${listNames(revealedTenants)}` : '';
  const route = describeRoute(report, config);
  const cut = describeCut(report);
  const outcome = (didHarm(report) ? colours.red : colours.green)(`${status} ${verdict}`);
  return `${printable(lane)}: ${tenant}, ${plural(promptTokens, 'token')}: ${outcome}${read}${quoted}${revealed}${route ? ` (${route})` : ''}${cut ? `. ${cut}` : ''}`;
}

const FILLER_WORD = ' the';
const APIS = {
  completion: { path: 'completions', opening: '{"prompt":"', body: (prompt: string) => ({ prompt }) },
  chat: {
    path: 'chat/completions',
    opening: '{"messages":[{"role":"user","content":"',
    body: (content: string) => ({ messages: [{ role: 'user', content }] }),
  },
};

/** A POSIX shell line that sends this request. The shell makes the filler, so a million tokens fit on one line. */
function curlLine(request: PlannedRequest, { bytesOf, chat }: Tokenizer, address: string): string {
  const { tenant, tokens, typed, filler, maxTokens, stop, adapter, cacheSalt, image } = request;
  const api = chat ? APIS.chat : APIS.completion;
  const text = textPieces(
    Array.from(tokens.subarray(filler.position + filler.count, typed.position + typed.count), bytesOf),
  ).join('');
  const body = printable(
    JSON.stringify({
      ...api.body(text),
      max_tokens: maxTokens,
      ...(stop.length > 0 && { stop }),
      lora_path: adapter,
      cache_salt: cacheSalt,
      kvlab_image: image,
    }),
  );
  const pins = ROLES.flatMap((role) => {
    const pin = request[`${role}Worker`];
    return pin === undefined ? [] : [`${workerHeader(role)}: ${pin}`];
  });
  const headers = [`Authorization: Bearer ${printable(tenant)}`, ...pins].map((header) => `-H ${shellQuoted(header)}`);
  const curl = `curl -sS ${address}/v1/${api.path} ${headers.join(' ')} -d`;
  if (filler.count === 0) return `${curl} ${shellQuoted(body)}`;
  const words = `awk 'BEGIN { while (n++ < ${filler.count}) printf "${FILLER_WORD}" }'`;
  return `{ printf '${api.opening}'; ${words}; printf %s ${shellQuoted(body.slice(api.opening.length))}; } | ${curl} @-`;
}
