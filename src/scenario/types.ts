import type { z } from 'zod';
import type { Fault } from '../protocol/faults';
import type { Extras, Prompt, Stretch } from '../protocol/prompts';
import type { scenarioSchema } from './schema';

/** A scenario as written, before defaults. */
export type ScenarioFile = z.input<typeof scenarioSchema>;
export type Scenario = z.output<typeof scenarioSchema>;
export type Lane = Scenario['lanes'][number];
export type Traffic = NonNullable<Scenario['traffic']>;

/** A request ready to send. The engine and the trace know it by its index in the plan. */
export interface PlannedRequest extends Extras {
  id: string;
  tenant: string;
  /** Without it, the request arrives once all before it have ended. */
  at?: number;
  /** The index of the worker that it must go to. */
  prefillWorker?: number;
  decodeWorker?: number;
  maxTokens: number;
  stop: string[];
  faults: Fault[];
  promptTokens: number;
  tokens: Prompt;
  /** The part that is the tenant's own: all but the template, or the start token. */
  typed: Stretch;
  /** How many of the tokens are seeded filler, and where it starts. */
  filler: Stretch;
}

/** A checked scenario with its traffic generated and its prompts tokenized. */
export interface Plan {
  scenario: Scenario;
  requests: PlannedRequest[];
}
