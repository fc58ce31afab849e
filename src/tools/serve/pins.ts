// Headers that name a request's workers: a client's to pin it, and ours to say where it went.
import type { IncomingHttpHeaders } from 'node:http';
import { inputError } from '../../base/errors';
import { quote } from '../../base/format';
import type { EngineConfig } from '../../protocol/config';
import { ofRole } from '../../protocol/fleet';
import type { Role } from '../../protocol/workers';

export function workerHeader(role: Role): string {
  return `x-kvlab-${role}-worker`;
}

export function readPin(headers: IncomingHttpHeaders, role: Role, config: EngineConfig): number | undefined {
  const value = headers[workerHeader(role)];
  if (value === undefined) return undefined;
  const last = ofRole(config, role).length - 1;
  if (/^\d+$/.test(String(value)) && Number(value) <= last) return Number(value);
  throw inputError(`must be a worker’s number, from 0 to ${last}, not ${quote(value)}.`, workerHeader(role));
}
