// SGLang's hierarchical cache and LMCache, judged by release: whether a tenant's salt reaches them, and whether loads are waited for.
import type { Remedy } from '../assessment';
import { settingsOf } from '../facts';
import { handsOver, type Node, type Survey } from '../node';
import { isAtLeast, SINCE } from '../releases';
import { type Found, note, remedy, risk, unknown, upgrade } from './findings';

const TIERS = { cacheStorage: 'the hierarchical cache’s storage', lmcache: 'LMCache' };
const SALT = { scenarios: ['host-salt'] };

export const hasHostTier = ({ facts }: Node): boolean => Boolean(facts.hierarchicalCache ?? facts.lmcache);

/** One release that settles every finding, so that the steps ask for one upgrade. */
function upgradeFor(node: Node, survey: Survey): Remedy {
  if (handsOver(node)) return upgrade(survey);
  const release = SINCE.saltIn[node.facts.lmcache ? 'lmcache' : 'cacheStorage'];
  return remedy(
    'upgrade',
    `Upgrade to SGLang v${release} or later for the host tier.`,
    `pip install 'sglang>=${release}'`,
  );
}

/** With no version, the premises say so. */
export function* hostTier(node: Node, survey: Survey): Iterable<Found> {
  const { hierarchicalCache, cacheStorage, lmcache, version } = settingsOf(node);
  if (version === undefined || !hasHostTier(node)) return;
  const mends = [upgradeFor(node, survey)];
  if (hierarchicalCache) yield saltIn('cacheStorage', version, cacheStorage === true, mends);
  if (lmcache) yield saltIn('lmcache', version, true, mends);
  if (hierarchicalCache && !isAtLeast(version, SINCE.awaitedLoad)) {
    const message = `Before v${SINCE.awaitedLoad}, a model with sparse attention, such as GLM-5, can read pages before their load from host memory has landed (SGLang #22811). This check cannot tell whether its model is one.`;
    yield unknown('host-load', message, mends, { scenarios: ['early-read'] });
  } else {
    const message =
      'Its host tier’s copies run beside the model. Engines have used them too soon, or after they failed, and no file can show that this one never does.';
    yield note('host-load', message, [], { scenarios: ['early-read', 'failed-load', 'late-store', 'late-load'] });
  }
}

function saltIn(tier: keyof typeof TIERS, version: string, isOn: boolean, mends: Remedy[]): Found {
  const [name, since] = [TIERS[tier], SINCE.saltIn[tier]];
  const isSalted = isAtLeast(version, since);
  if (isSalted)
    return note(
      'host-salt',
      `In this release a request’s cache_salt reaches ${name}. Tenants share it unless each has a salt of its own.`,
      [],
      SALT,
    );
  const harm = `Before v${since}, a request’s cache_salt does not reach ${name}. There, one tenant’s guess at another’s prompt is a hit, whatever their salts.`;
  if (isSalted === undefined)
    return unknown('host-salt', `${harm} This build may or may not have that change.`, mends, SALT);
  if (isOn) return risk('host-salt', harm, mends, SALT);
  const doubt = 'The files show no storage backend, but one can be attached while it runs.';
  return unknown('host-salt', `${harm} ${doubt}`, mends, SALT);
}
