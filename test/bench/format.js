/** Each ratio, with the most or the least that it should be. */
const GOALS = [
  ['allTiedVsRead', 'Attention that loads every key, against only reading them', { most: 2 }],
  ['attentionVsRead', 'Attention over text, which passes most key rows over', { most: 2 }],
  ['pagedVsContiguous', 'Paged against contiguous attention', { most: 1.1 }],
  ['webgpuVsCpu', 'A whole scenario, webgpu against cpu', {}],
  ['roundTrips', 'Its waits for the adapter', { most: 1_000, unit: '' }],
  ['explorerSpeedUp', 'The explorer’s speed, against the first release’s', { least: 3 }],
  ['replayPagesOf1Vs64', 'Replay in pages of one token, against pages of 64', { most: 3 }],
  ['twelveWorkersVsTwo', 'The same requests on twelve workers, against two', { most: 1.5 }],
  ['modelVsPeer', 'The trained model against wllama, the worse of two', { most: 0.67 }],
  ['prefillVsNative', 'Its prefill, against native llama.cpp’s', { most: 1 }],
  ['decodeVsRead', 'Its decode step, against reading the weights once', { most: 1.25 }],
  ['longVsShort', 'Its prefill of a long prompt against a short one, a token', { most: 1.6 }],
  ['dispatchesPerToken', 'Its dispatches for a decode step', { most: 220, unit: '' }],
];
const NEEDS = { explorerSpeedUp: 'the git history', prefillVsNative: 'the weights, and llama-server on the PATH' };

const number = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
const row = (label, value, note = '') => `  ${label.padEnd(60)}${value.padStart(10)}  ${note}`.trimEnd();
const judged = (met, goal) => `${met ? 'met' : 'MISSED'}: ${goal}`;
const times = (ms) =>
  Object.entries(ms)
    .map(([name, value]) => `${name} ${number(value)}`)
    .join(', ');

const perSecond = (ms, tokens) =>
  Object.fromEntries(Object.entries(ms).map(([name, value]) => [name, (1000 * tokens) / value]));

function goalRow(name, label, value, { most, least, unit = 'x' }) {
  if (value === null) return row(label, '–', `needs ${NEEDS[name] ?? 'the weights'}`);
  const verdict = most
    ? judged(value <= most, `at most ${number(most)}`)
    : least && judged(value >= least, `at least ${least}`);
  return row(label, unit ? value.toFixed(2) + unit : value.toLocaleString('en-US'), verdict);
}

function modelRows({ cpu, webgpu, native, lengths: { long } }) {
  const places = { [`cpu, ${cpu.threads} threads`]: cpu, webgpu, ...(native && { 'cpu, in Node': native }) };
  return [
    ...Object.entries(places).flatMap(([place, { promptTokens, prefill, decode, step }]) => [
      `  The trained model on ${place}, prefill, in tokens a second: ${times(perSecond(prefill, promptTokens))}`,
      `  The trained model on ${place}, decode, in tokens a second: ${times(perSecond(decode, 1))}`,
      ...(step ? [`  The trained model on ${place}, one step, in ms: ${times(step)}`] : []),
    ]),
    `  The trained model on cpu, in Node, a prompt of ${long.tokens.toLocaleString('en-US')} tokens: ${number(long.ms / 1000)} s`,
  ];
}

export function format({
  adapter,
  machine,
  ratios,
  attentionMs: { tokens, ...attentionMs },
  scenarioMs: { scenario, ...scenarioMs },
  scenarioCalls,
  modelMs,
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
    ...GOALS.map(([name, label, goal]) => goalRow(name, label, ratios[name], goal)),
    `  Attention over ${tokens.toLocaleString('en-US')} tokens, in ms: ${times(attentionMs)}`,
    `  ${scenario}, in ms: ${times(scenarioMs)}`,
    `  ${scenario}, in calls to WebGPU: ${times(scenarioCalls)}`,
    ...(modelMs ? modelRows(modelMs) : []),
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
