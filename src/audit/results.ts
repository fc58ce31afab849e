import type { BackendName, EngineConfig } from '../protocol/config';
import type { Fault } from '../protocol/faults';
import type { Extras } from '../protocol/prompts';
import type { Stall } from '../protocol/stall';
import { isVerdict, type Verdict } from '../protocol/verdicts';
import type { Cost } from './cost';
import type { Quote } from './quotes';
import { didHarm, type RequestReport } from './report';

export interface QuoteResult extends Quote {
  text: string;
  /** Whose it was, and their own message around it. */
  id: string;
  tenant: string;
  message: string;
}

export interface RequestResult extends RequestReport, Extras {
  faults: Fault[];
  quotes: QuoteResult[];
  id: string;
  tenant: string;
  /** The reply's text, token by token, without its stop string. */
  pieces: string[];
  exposedTenants: string[];
  revealedTenants: string[];
  /** The tenants whose tokens are in the reply. */
  leakedTenants: string[];
  expected: Verdict | null;
  /** For one that was never answered. */
  stall: Stall | null;
  /** The lane's own policy never freed its pages. */
  keepsPages?: true;
}

export interface LaneResult {
  name: string;
  config: EngineConfig;
  /** Those that the lane's own policy makes, where it has one. */
  decisions?: string[];
  /** SHA-256 of the lane's events and tokens. Equal on webgpu and cpu. */
  digest: string;
  cost: Cost;
  requests: RequestResult[];
}

export interface RunResult {
  title: string;
  description: string | undefined;
  model: string;
  backend: BackendName;
  /** Which adapter, or why the cpu took over. */
  backendDetail: string | null;
  lanes: LaneResult[];
}

/** The symbolic back end sees no tokens, so "exposed" is all that it can know of a leak. */
export function meetsExpectation({ verdict, expected }: RequestResult, backend: BackendName): boolean {
  return isVerdict(verdict, expected) || (backend === 'symbolic' && expected === 'leaked' && verdict === 'exposed');
}

/** An unmet expectation, harm that no expectation names, or pages that a policy kept. */
export function isFinding(request: RequestResult, backend: BackendName): boolean {
  if (request.keepsPages) return true;
  return request.expected === null ? didHarm(request) : !meetsExpectation(request, backend);
}

export function countFindings({ lanes, backend }: RunResult): number {
  return lanes.flatMap((lane) => lane.requests).filter((request) => isFinding(request, backend)).length;
}
