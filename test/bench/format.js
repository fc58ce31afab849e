const GOALS = [
  ['attentionVsRead', 'Attention against only reading the keys', (ratio) => ratio <= 2, 'at most 2'],
  ['pagedVsContiguous', 'Paged against contiguous attention', (ratio) => ratio <= 1.1, 'at most 1.10'],
  ['peerVsOurs', 'jax-js against ours (theirs does more: f32, full softmax)', (ratio) => ratio >= 4, 'at least 4'],
  ['webgpuVsCpu', 'A whole scenario, webgpu against cpu', (ratio) => ratio <= 1, 'at most 1'],
];

const number = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
const row = (label, value, note = '') => `  ${label.padEnd(60)}${value.padStart(10)}  ${note}`.trimEnd();
const judged = (met, goal) => `${met ? 'met' : 'MISSED'}: ${goal}`;
const times = (ms) =>
  Object.entries(ms)
    .map(([name, value]) => `${name} ${number(value)}`)
    .join(', ');

export function format({
  adapter,
  machine,
  ratios,
  attentionMs: { tokens, ...attentionMs },
  scenarioMs: { scenario, roundTrips, ...scenarioMs },
  scaling,
  defences,
  rates,
  page,
}) {
  return [
    `Adapter: ${adapter}. ${machine}.`,
    ...(adapter.includes('software')
      ? ['A software adapter runs on the CPU. These figures say nothing of a GPU’s speed.']
      : []),
    '',
    'Ratios of times',
    ...GOALS.map(([name, label, met, goal]) =>
      row(label, `${ratios[name].toFixed(2)}x`, judged(met(ratios[name]), goal)),
    ),
    row(
      `Its ${roundTrips.toLocaleString('en-US')} round trips with an empty kernel, against cpu`,
      `${ratios.onlyWaitingVsCpu.toFixed(2)}x`,
    ),
    row('Attention against the read, when every slot ties', `${ratios.allTiedVsRead.toFixed(2)}x`),
    `  Attention over ${tokens.toLocaleString('en-US')} tokens, in ms: ${times(attentionMs)}`,
    `  ${scenario}, in ms: ${times(scenarioMs)}`,
    '',
    'At ten times the size',
    ...Object.entries(scaling).map(([name, { time, memory, large }]) =>
      row(
        `${name}: time, peak memory (${number(large.ms / 1000)} s, ${number(large.peakMb)} MB at ${large.size.toLocaleString('en-US')})`,
        `${time.toFixed(1)}x, ${memory.toFixed(1)}x`,
        judged(Math.max(time, memory) <= 12, 'at most 12'),
      ),
    ),
    '',
    'Healthy traffic on webgpu, against no defence',
    ...Object.entries(defences).map(([name, ratio]) => row(name, `${ratio.toFixed(2)}x`)),
    '',
    'Other',
    row('Replay through both lanes, requests a second', number(rates.replayRequestsPerSecond)),
    row('Explorer, states a second', number(rates.explorerStatesPerSecond)),
    row('Page weight to the first picture, gzipped', `${number(page.gzipBytes / 1000)} kB`),
    row('First picture on the CPU', `${number(page.firstPictureMs.cpu)} ms`),
    row('First picture with WebGPU', `${number(page.firstPictureMs.webgpu)} ms`),
  ].join('\n');
}
