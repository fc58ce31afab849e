import { randomInt } from 'node:crypto';
import { inputError } from '../base/errors';
import { LIMITS } from '../scenario/limits';
import { settingsOf } from '../tools/check/facts';
import { readFile } from '../tools/check/read/file';
import { survey } from '../tools/check/survey';
import { checkTarget } from '../tools/probe/http';
import { probeJson } from '../tools/probe/json';
import type { Tenant } from '../tools/probe/markers';
import { type ChoosableCheck, probe } from '../tools/probe/probe';
import { isSized, type WorkerSettings } from '../tools/probe/sizes';
import type { ProbeOptions, ProbeReport } from './contract';
import { chunksOf, withFileName } from './files';

export type ProbeSettings = Omit<ProbeOptions, 'checks' | 'sizes'> & { checks?: ChoosableCheck[]; sizes?: string[] };

export async function probeServer(options: ProbeSettings, onStart?: (check: string) => void): Promise<ProbeReport> {
  const url = checkTarget(options.url, options.iOperateThisServer ?? false);
  // A caller that gives a key means those keys alone, whatever its environment holds.
  const given = options.keyA !== undefined || options.keyB !== undefined;
  const nameOf = (tenant: Tenant): string => (given ? `options.key${tenant}` : `KVLAB_KEY_${tenant}`);
  const keyOf = (tenant: Tenant) =>
    checkKey(given ? options[`key${tenant}`] : process.env[nameOf(tenant)], nameOf(tenant));
  const result = await probe({
    url,
    keys: { A: keyOf('A') ?? keyOf('B'), B: keyOf('B') ?? keyOf('A') },
    keyNames: { A: nameOf('A'), B: nameOf('B') },
    model: options.model,
    seed: options.seed ?? randomInt(LIMITS.seed),
    timeoutMs: options.timeout && 1000 * options.timeout,
    maxTokens: options.maxTokens,
    extraBody: options.extraBody,
    checks: options.checks,
    workers: await workersIn(options.sizes ?? []),
    sizes: {
      contextTokens: options.context,
      prefillPoolTokens: options.prefillPool,
      decodePoolTokens: options.decodePool,
    },
    onStart,
  });
  return probeJson(result);
}

function checkKey(given: string | undefined, name: string): string | undefined {
  const key = given?.trim();
  if (!key) return undefined;
  if (!/^[ -~]+$/.test(key)) throw inputError('has a character that cannot go in an HTTP header.', name);
  return key;
}

async function workersIn(files: readonly string[]): Promise<WorkerSettings[]> {
  const workers: WorkerSettings[] = [];
  for (const file of files) {
    const reading = await withFileName(file, () => readFile(file, chunksOf(file, LIMITS.logBytes)));
    const sized = survey([reading]).nodes.map(settingsOf).filter(isSized);
    const placed = sized.filter(({ role }) => role === 'prefill' || role === 'decode');
    if (placed.length === 0) {
      const lack = sized.length > 0 ? 'does not say whether its worker is prefill or decode' : 'gives no worker’s pool';
      throw inputError(`${lack}. Save a worker’s /server_info, or use --prefill-pool and --decode-pool.`, file);
    }
    workers.push(...placed);
  }
  return workers;
}
