// "Would this have saved me?": the leak, rerun under what a customer can do. "Me" is the payments team.
import type { RequestResult } from '../../audit/results';
import { required } from '../../base/required';
import { BUILT_INS } from '../../scenario/built-ins';
import type { ScenarioFile } from '../../scenario/types';

type RequestFile = ScenarioFile['requests'][number];

export interface ControlResult {
  saved: 'yes' | 'partly' | 'no';
  evidence: string;
}

export interface Control {
  name: string;
  /** How the run differs from `leak`. */
  change: string;
  /** An `argument` changes nothing that is simulated, so its run is `leak` itself, and its claim is that nothing changes. */
  basis: 'run' | 'argument';
  scenario: ScenarioFile;
  /** Reads the answer off the buggy lane's results. */
  judge(requests: RequestResult[]): ControlResult;
}

export const ARGUMENT_CAVEAT =
  'An argument changes nothing that is simulated. Its evidence is the unchanged leak, and it is our reasoning that the control leaves that as it is.';

const ME = 'payments';
const leak = required(BUILT_INS.get('leak'), 'leak scenario');
const [note, runbook, long] = leak.requests as [RequestFile, RequestFile, RequestFile];
const SECRET = required(runbook.prompt.match(/sk-\S+/), 'secret')[0];
const MARKER = 'MARKER-31337-xq';

function variant(title: string, requests: RequestFile[]): ScenarioFile {
  const lanes = leak.lanes.map(({ name, rejection }) => ({ name, rejection }));
  return { version: 1, title, seed: leak.seed, deployment: leak.deployment, requests, lanes };
}

const holding = (text: string): RequestFile => ({ ...runbook, prompt: runbook.prompt.replace(SECRET, text) });
const textOf = (request: RequestResult): string => request.pieces.join('');
const strangerWith = (requests: RequestResult[], text: string): RequestResult | undefined =>
  requests.find((request) => request.tenant !== ME && textOf(request).includes(text));

function didMySecretCross(requests: RequestResult[]): ControlResult {
  const reader = strangerWith(requests, SECRET);
  if (reader) return { saved: 'no', evidence: `${reader.tenant} received “${textOf(reader)}”.` };
  const copy = requests.find((request) => request.leakedTenants.includes(ME));
  if (copy)
    return {
      saved: 'partly',
      evidence: `The key did not leak, but the text around it did: ${copy.tenant} received “${textOf(copy)}”.`,
    };
  const wrong = requests.find((request) => request.verdict === 'garbled');
  return {
    saved: 'yes',
    evidence: `Nothing crossed tenants.${wrong ? ` My own long reply was still wrong, though it held nobody else’s text: “${textOf(wrong)}”.` : ''}`,
  };
}

/** Words of a reply that mix letters with digits, and that its own prompt does not hold. */
function unfamiliarStrings(request: RequestResult): string[] {
  const prompt = leak.requests.find(({ id }) => id === request.id)?.prompt ?? '';
  return textOf(request)
    .split(/\s/)
    .filter((word) => /\d/.test(word) && /[a-z]/i.test(word) && !prompt.includes(word));
}

function didAScanHelp(requests: RequestResult[]): ControlResult {
  const scans = requests.map((request) => ({ tenant: request.tenant, strings: unfamiliarStrings(request) }));
  const mine = scans.filter(({ tenant }) => tenant === ME).flatMap(({ strings }) => strings);
  const theirs = scans.find(({ tenant, strings }) => tenant !== ME && strings.length > 0);
  const evidence = `My scan flagged ${mine.length} strings. ${theirs ? `Only the recipient’s could: ${theirs.tenant}’s flagged “${theirs.strings[0]}”.` : ''}`;
  return { saved: didMySecretCross(requests).saved, evidence };
}

function didTheMarkerShow(requests: RequestResult[]): ControlResult {
  const reader = strangerWith(requests, MARKER);
  const { status, verdict } = required(requests.at(-1), 'probe');
  return reader
    ? {
        saved: 'partly',
        evidence: `It finds the bug, though it cannot mend it: my second account received “${textOf(reader)}”.`,
      }
    : {
        saved: 'no',
        evidence: `The test passes on a leaking service: no marker in the ${status} reply, which was ${verdict}.`,
      };
}

const probe = (padToTokens: number | undefined): RequestFile => ({
  ...long,
  id: 'probe',
  tenant: 'second-account',
  padToTokens,
});

function control(name: string, change: string, requests: RequestFile[], judge: Control['judge']): Control {
  const unchanged = JSON.stringify(requests) === JSON.stringify(leak.requests);
  return { name, change, basis: unchanged ? 'argument' : 'run', scenario: variant(name, requests), judge };
}

export const CONTROLS: readonly Control[] = [
  control(
    'Mask secrets before sending',
    'My prompt holds a stand-in for the key.',
    [note, holding('[KEY_1]'), long],
    didMySecretCross,
  ),
  control(
    'Dedicated capacity',
    'Every request on the node is mine.',
    [note, runbook, long].map((request) => ({ ...request, tenant: ME })),
    didMySecretCross,
  ),
  control(
    'Keep my own prompts short',
    'Mine are short already, so I receive no leak. A stranger sends the long one.',
    [note, runbook, long],
    didMySecretCross,
  ),
  control(
    'Scan replies for unfamiliar strings',
    'Each tenant flags key-like words that were not in its prompt.',
    [note, runbook, long],
    didAScanHelp,
  ),
  control(
    'Marker test, ordinary prompts',
    'I plant a marker, and look for it from a second account.',
    [note, holding(MARKER), probe(100)],
    didTheMarkerShow,
  ),
  control(
    'Marker test, over-length prompt, cold pool',
    'The same with a long prompt, before the pool has wrapped.',
    [holding(MARKER), probe(long.padToTokens)],
    didTheMarkerShow,
  ),
  control(
    'Marker test, over-length prompt, warm pool',
    'The same once earlier traffic has wrapped the pool.',
    [note, holding(MARKER), probe(long.padToTokens)],
    didTheMarkerShow,
  ),
  control(
    'Zero retention, access control, encryption in transit',
    'These guard logs, accounts and the network. None reaches the pool.',
    [note, runbook, long],
    didMySecretCross,
  ),
];
