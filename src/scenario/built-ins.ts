import coldPool from '../../public/scenarios/cold-pool.json';
import incident from '../../public/scenarios/incident.json';
import leak from '../../public/scenarios/leak.json';
import threeEngines from '../../public/scenarios/three-engines.json';
import type { ScenarioFile } from './types';

/** In teaching order. */
export const BUILT_INS: ReadonlyMap<string, ScenarioFile> = new Map(
  Object.entries({
    leak,
    'cold-pool': coldPool,
    'three-engines': threeEngines,
    incident,
  }) as [string, ScenarioFile][],
);
