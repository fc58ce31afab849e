// What operators are told to add, and the failures that lie beside this one.
import { settingsOf } from '../facts';
import { handsOver, type Node, peersOf, type Survey } from '../node';
import { isAtLeast, isNewer, SINCE, VLLM_SOUND_KEYS } from '../releases';
import { type Found, note, remedy, risk, unknown } from './findings';

const CHECKSUM_ON = remedy(
  'detectors',
  'Turn on the checksum, for both roles, where the model has it.',
  '--disaggregation-enable-kv-checksum',
);
const CANARY_ON = remedy(
  'detectors',
  'Turn on the KV canary where the model has it, and look for "install_canary:" in the log. Its mode "raise" stops the server.',
  '--kv-canary log',
);

export function* detectors(node: Node, { nodes }: Survey): Iterable<Found> {
  const { canary = 'off', checksum, version } = settingsOf(node);
  const isOnAcross = peersOf(node, nodes).some(({ facts }) => facts.checksum?.value === 'requested');
  if (checksum === 'requested') {
    const message =
      'A flag asks for the checksum, which does not prove that it runs. It did not cover the incident’s model at the time.';
    yield note('detector', message);
  } else if (isOnAcross) {
    const message = 'The other role asks for the checksum and this node is not seen to. It needs both.';
    yield note('detector', message, [CHECKSUM_ON]);
  }
  if (canary === 'requested') {
    const message =
      'A flag asks for the KV canary, but no "install_canary:" line confirms it. In v0.5.18 it does not support MLA or DSA pools.';
    yield note('detector', message);
  }
  const [lacksChecksum, lacksCanary] = [checksum !== 'requested' && !isOnAcross, canary === 'off'];
  if (!lacksChecksum && !lacksCanary) return;
  const one = `The ${lacksChecksum ? 'checksum' : 'KV canary'} is not`;
  const which = lacksChecksum && lacksCanary ? 'Neither the checksum nor the KV canary is' : one;
  const comesLater = lacksChecksum && isAtLeast(version, SINCE.checksum) === false;
  const message = `${which} seen to be on.${comesLater ? ' The checksum comes with the upgrade.' : ''}`;
  yield note('detector', message, [lacksChecksum && CHECKSUM_ON, lacksCanary && CANARY_ON]);
}

/** Said once, of the first node that a router would send to. */
export function* router(node: Node, { nodes, routers }: Survey): Iterable<Found> {
  if (node !== nodes.find(handsOver)) return;
  const message = `${routers.length > 0 ? 'A router was seen, but not how it behaves' : 'No router was seen'}. When prefill refuses a request, decode holds its pages until the router drops it. Behind smg 1.13.0 the client got a 400 at once, and behind sglang-router 0.3.2 it hung.`;
  const text = 'Use a router that cancels both halves of a request, and try it on a test deployment.';
  yield note('router', message, [remedy('router', text, 'kvlab probe --url URL')], { scenarios: ['router-waits'] });
}

export function* prefixCache(node: Node): Iterable<Found> {
  const { prefixCache, version, role } = settingsOf(node);
  if (prefixCache && node.engine === 'vllm' && version && isNewer(VLLM_SOUND_KEYS, version)) {
    const message = `Before v${VLLM_SOUND_KEYS}, vLLM’s cache keys can be made to collide (CVE-2025-25183), which gives a request another prompt’s pages.`;
    const upgrade = remedy('upgrade', `Upgrade vLLM to v${VLLM_SOUND_KEYS} or later, or turn its prefix cache off.`);
    yield risk('key-collision', message, [upgrade], { scenarios: ['key-collision'] });
  }
  if (!prefixCache || role === 'decode') return;
  const message =
    'Its prefix cache is on. If tenants share it, the speed of a reply can tell one what another has sent.';
  const text = 'Have the gateway give each tenant’s requests a salt of their own.';
  const salt = remedy('cache', text, '"cache_salt": "TENANT-SECRET"');
  yield note('prefix-cache', message, [salt], { scenarios: ['cache-timing'] });
}

export function* noHandoff(): Iterable<Found> {
  yield note('no-leak-path', 'It is not disaggregated, so there is no handoff for this leak to pass through.');
}

export function* vllmHandoff(node: Node): Iterable<Found> {
  const { connector, role = 'unified' } = settingsOf(node);
  if (!connector && role === 'unified') {
    const message =
      'The placeholder bug is SGLang’s, and these files show no KV connector, so only capacity was checked.';
    yield note('no-leak-path', message);
  } else {
    const message =
      'This vLLM hands KV pages to another process, and no rule here can tell if that is safe. Its own known failures are a lease that expires before the pull (vLLM #21570), a failed or partial transfer that is reported as whole (#52234, #57661), and stranded pages (#46283).';
    const advice = 'Compare your vLLM release with those reports. Heartbeats for the lease came in #41383.';
    const scenarios = ['lease-expires', 'lost-transfer', 'partial-transfer', 'stranded-pages'];
    yield unknown('vllm-handoff', message, [advice], { scenarios });
  }
}
