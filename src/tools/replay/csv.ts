// The CSV of a replay. Programs depend on its columns: add only at the end.
import { csvFormatRow } from 'd3';
import { textCell } from '../../base/printable';
import { requestAt } from './exposures';
import type { Replay } from './replay';

const REQUEST_COLUMNS = ['line', 'id', 'tenant', 'at_ms', 'prompt_tokens'];
const COLUMNS = [
  'lane',
  ...['response', 'read'].flatMap((role) => REQUEST_COLUMNS.map((column) => `${role}_${column}`)),
  'tenants_invented',
  'response_verdict',
  'response_file',
  'read_file',
];

/** A line for each exposed response and request that it read. A garbled response read none, so it has one line. */
export function* csvLines(replay: Replay, withGarbled = false): Iterable<string> {
  const { files, tenantsInvented } = replay.traffic;
  const format = (cells: string[]): string => `${csvFormatRow(cells)}\n`;
  const cellsOf = (index: number | undefined): string[] => {
    if (index === undefined) return REQUEST_COLUMNS.map(() => '');
    const { line, id, tenant, at, promptTokens } = requestAt(replay, index);
    return [String(line), textCell(id ?? ''), textCell(tenant), String(at), String(promptTokens)];
  };
  const fileOf = (index: number | undefined): string =>
    index === undefined ? '' : textCell(files[requestAt(replay, index).file]?.name ?? '');
  const lineOf = (lane: string, response: number, read?: number): string =>
    format([
      lane,
      ...cellsOf(response),
      ...cellsOf(read),
      String(tenantsInvented),
      read === undefined ? 'garbled' : 'exposed',
      fileOf(response),
      fileOf(read),
    ]);

  yield format(COLUMNS);
  for (const { name, exposures, garbled } of replay.lanes) {
    for (const { request, read } of exposures) yield read.map((victim) => lineOf(name, request, victim)).join('');
    for (const request of withGarbled ? garbled : []) yield lineOf(name, request);
  }
}
