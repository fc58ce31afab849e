// What operators are told to add, and the failures that lie beside this one.
import type { Found, Remedy } from '../assessment';
import { settingsOf } from '../facts';
import { handsOver, type Node, peersOf, roleOf, type Survey } from '../node';
import { isNewer, traitOf, VLLM_SOUND_KEYS } from '../releases';

export function* detectors(node: Node, { nodes }: Survey): Iterable<Found> {
  const { canary, checksum, version } = settingsOf(node);
  const note = (message: string, ...remedies: Remedy[]): Found => ({
    id: 'detector',
    level: 'note',
    message,
    remedies,
  });
  const checksumOn: Remedy = {
    kind: 'detectors',
    text: 'Turn on the checksum, for both roles, where the model has it.',
    flag: '--disaggregation-enable-kv-checksum',
  };
  const canaryOn: Remedy = {
    kind: 'detectors',
    text: 'Turn on the KV canary where the model has it, and look for "install_canary:" in the log. Its mode "raise" stops the server.',
    flag: '--kv-canary log',
  };
  const isOnAcross = peersOf(node, nodes).some(({ facts }) => facts.checksum?.value === 'requested');
  if (checksum === 'requested') {
    yield note(
      'A flag asks for the checksum, which does not prove that it runs. It did not cover the incident’s model at the time.',
    );
  } else if (isOnAcross) {
    yield note('The other role asks for the checksum and this node is not seen to. It needs both.', checksumOn);
  }
  if (canary === 'requested') {
    const message =
      'A flag asks for the KV canary, but no "install_canary:" line confirms it. In v0.5.18 it does not support MLA or DSA pools.';
    yield note(message);
  }
  const lacksChecksum = checksum !== 'requested' && !isOnAcross;
  const lacksCanary = canary === undefined || canary === 'off';
  if (!lacksChecksum && !lacksCanary) return;
  const which =
    lacksChecksum && lacksCanary
      ? 'Neither the checksum nor the KV canary is'
      : `The ${lacksChecksum ? 'checksum' : 'KV canary'} is not`;
  const comesLater = lacksChecksum && traitOf(version, ({ hasChecksum }) => hasChecksum) === false;
  yield note(
    `${which} seen to be on.${comesLater ? ' The checksum comes with the upgrade.' : ''}`,
    ...(lacksChecksum ? [checksumOn] : []),
    ...(lacksCanary ? [canaryOn] : []),
  );
}

/** Said once, of the first node that a router would send to. */
export function* router(node: Node, { nodes, routers }: Survey): Iterable<Found> {
  if (node !== nodes.find(handsOver)) return;
  yield {
    id: 'router',
    level: 'note',
    message: `${routers.length > 0 ? 'A router was seen, but not how it behaves' : 'No router was seen'}. When prefill refuses a request, decode holds its pages until the router drops it. Behind smg 1.13.0 the client got a 400 at once, and behind sglang-router 0.3.2 it hung.`,
    remedies: [
      {
        kind: 'router',
        text: 'Use a router that cancels both halves of a request, and try it on a test deployment.',
        flag: 'kvlab probe --url URL',
      },
    ],
    scenarios: ['router-waits'],
  };
}

export function* prefixCache(node: Node): Iterable<Found> {
  const { prefixCache, version } = settingsOf(node);
  if (prefixCache && node.engine === 'vllm' && version && isNewer(VLLM_SOUND_KEYS, version)) {
    yield {
      id: 'key-collision',
      level: 'risk',
      message: `Before v${VLLM_SOUND_KEYS}, vLLM’s cache keys can be made to collide (CVE-2025-25183), which gives a request another prompt’s pages.`,
      remedies: [
        { kind: 'upgrade', text: `Upgrade vLLM to v${VLLM_SOUND_KEYS} or later, or turn its prefix cache off.` },
      ],
      scenarios: ['key-collision'],
    };
  }
  if (!prefixCache || roleOf(node) === 'decode') return;
  yield {
    id: 'prefix-cache',
    level: 'note',
    message: 'Its prefix cache is on. If tenants share it, the speed of a reply can tell one what another has sent.',
    remedies: [
      {
        kind: 'cache',
        text: 'Have the gateway give each tenant’s requests a salt of their own.',
        flag: '"cache_salt": "TENANT-SECRET"',
      },
    ],
    scenarios: ['cache-timing'],
  };
}

export function* noHandoff(): Iterable<Found> {
  yield {
    id: 'no-leak-path',
    level: 'note',
    message: 'It is not disaggregated, so there is no handoff for this leak to pass through.',
  };
}

export function* vllmHandoff(node: Node): Iterable<Found> {
  const { connector, role } = settingsOf(node);
  if (!connector && (role ?? 'unified') === 'unified') {
    const message =
      'The placeholder bug is SGLang’s, and these files show no KV connector, so only capacity was checked.';
    yield { id: 'no-leak-path', level: 'note', message };
    return;
  }
  yield {
    id: 'vllm-handoff',
    level: 'unknown',
    message:
      'This vLLM hands KV pages to another process, and no rule here can tell if that is safe. Its own known failures are a lease that expires before the pull (vLLM #21570), a failed or partial transfer that is reported as whole (#52234, #57661), and stranded pages (#46283).',
    remedies: [
      {
        kind: 'find out',
        text: 'Compare your vLLM release with those reports. Heartbeats for the lease came in #41383.',
      },
    ],
    scenarios: ['lease-expires', 'lost-transfer', 'partial-transfer', 'stranded-pages'],
  };
}
