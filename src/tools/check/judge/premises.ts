// What a pass rests on. A node passes only if each of its premises was read from a file, or supplied by the user.
import { LIMIT_MARGIN_TOKENS } from '../../../protocol/config';
import { HOLD_VARIABLE, isWritten, type Settings, SUPPLYING_FLAGS, settingsOf } from '../facts';
import { handsOver, isVersionOfItsLog, type Node } from '../node';
import { isAtLeast, SINCE } from '../releases';
import { capacityOf } from '../sizes';
import { ASK_EACH_WORKER, type Found, unknown } from './findings';
import { hasHostTier } from './host-tier';

interface Premise {
  setting: keyof Settings;
  /** How it reads in a list of what a pass rests on. */
  name: string;
  applies?(node: Node): boolean;
  /** Without this, it holds if the setting is known. */
  holds?(settings: Partial<Settings>, node: Node): boolean;
  /** The finding if it does not hold, with the one thing that would settle it. */
  doubt: Found;
}

const ADD_LOG = 'Add the node’s log from the start of the process, or its /server_info.';
const mayHold = (node: Node): boolean =>
  handsOver(node) && isAtLeast(node.facts.version?.value, SINCE.defaultHold) !== false;

const PREMISES: Premise[] = [
  {
    setting: 'allFlags',
    name: 'all its flags',
    // With no list of flags at all, a user who gives the role is describing the node by hand.
    holds: ({ allFlags, optionsFile }, { overrides, observations }) =>
      (allFlags ?? overrides?.role !== undefined) &&
      (!optionsFile || observations.some(({ source }) => ['config', 'log', 'info'].includes(source))),
    doubt: unknown(
      'partly-read',
      'Its flags were not read to their end. A template, a placeholder, a variable, a wrapper or a cut may hide one that matters.',
      [`${ADD_LOG} Or give the command as it runs, with everything filled in.`],
    ),
  },
  {
    setting: 'role',
    name: 'its role',
    applies: ({ engine }) => engine === 'sglang',
    doubt: unknown('missing', 'Its role is unknown, so it may be one side of a handoff.', [ASK_EACH_WORKER]),
  },
  {
    setting: 'poolTokens',
    name: 'its pool',
    // Its own limit can show that the context is the smaller.
    holds: ({ limitTokens, contextTokens = 0 }, node) =>
      capacityOf(node) !== undefined || limitTokens === contextTokens - LIMIT_MARGIN_TOKENS,
    doubt: unknown('missing', 'Its pool is unknown, and may be too small for the context.', [ADD_LOG]),
  },
  {
    setting: 'maxPoolTokens',
    name: 'the bound on its pool',
    applies: ({ facts }) => facts.maxPoolTokensHidden !== undefined && !facts.poolTokens?.line,
    doubt: unknown('partly-read', 'Its --max-total-tokens is set to something that the file does not show.', [ADD_LOG]),
  },
  {
    setting: 'contextTokens',
    name: 'its context',
    doubt: unknown('missing', 'Its context is unknown or cut off, and may be too large for the pool.', [ADD_LOG]),
  },
  {
    setting: 'version',
    name: 'its version',
    applies: (node) =>
      handsOver(node) || hasHostTier(node) || (node.engine === 'vllm' && node.facts.prefixCache?.value === true),
    holds: ({ version, versionInDoubt }, node) =>
      version !== undefined &&
      isVersionOfItsLog(node) &&
      (!versionInDoubt ||
        node.overrides?.version !== undefined ||
        node.observations.some(({ source }) => source === 'info')),
    doubt: unknown(
      'version',
      'Its version is not known from the node itself. An image’s tag or a list of packages cannot vouch for a log, which may be older, or for code that is installed or changed at start.',
      ['Add the /server_info of the node’s own process.'],
    ),
  },
  {
    setting: 'transferBackend',
    name: 'its transfer backend',
    applies: mayHold,
    doubt: unknown('late-write', 'Its transfer backend is unknown, and deferred release covers only some.', [
      ASK_EACH_WORKER,
    ]),
  },
  {
    setting: 'deferredRelease',
    name: 'deferred release',
    applies: mayHold,
    holds: ({ deferredRelease, deferredReleaseHidden, allVariables }, { facts, overrides }) => {
      if (!deferredReleaseHidden) return deferredRelease !== undefined || allVariables === true;
      // The hidden value may replace an "on" that is written elsewhere, so only the user or the metrics can settle it.
      const isWrittenOn = deferredRelease && facts.deferredRelease?.source === HOLD_VARIABLE;
      return deferredRelease !== undefined && (!isWrittenOn || overrides?.deferredRelease !== undefined);
    },
    doubt: unknown(
      'late-write',
      'Deferred release is not shown to be on. It is by default, but a variable can turn it off, and logs and /server_info never show that.',
      ['Add the manifest that sets the node’s variables.'],
    ),
  },
  {
    setting: 'allVariables',
    name: 'its variables',
    applies: (node) => mayHold(node) && node.observations.some(isWritten),
    holds: ({ variablesHidden, holdSecondsHidden, transferTimeoutSecondsHidden }) =>
      !variablesHidden && !holdSecondsHidden && !transferTimeoutSecondsHidden,
    doubt: unknown(
      'unread-variables',
      'It takes variables from something that was not given. Those can turn deferred release off, or shorten its hold.',
      ['Add the ConfigMap or file behind envFrom or env_file, and write out the values of the hold’s variables.'],
    ),
  },
];

/** Each premise of a real node, and where it came from. */
export function premisesOf(node: Node) {
  if (node.engine !== 'sglang' && node.engine !== 'vllm') return [];
  const settings = settingsOf(node);
  return PREMISES.filter(({ applies }) => applies?.(node) ?? true).map(({ setting, name, holds, doubt }) => {
    const isMet = holds?.(settings, node) ?? setting in settings;
    const isSupplied = setting in settings ? !node.facts[setting]?.line : setting === 'allFlags';
    return { setting, name, doubt, from: isMet ? (isSupplied ? ('supplied' as const) : ('read' as const)) : null };
  });
}

/** A doubt for each premise that does not hold, unless another finding already asks for it. */
export function unproven(node: Node, others: readonly Found[]): Found[] {
  const asked = others.flatMap(({ needs }) => needs);
  return premisesOf(node)
    .filter(({ setting, from }) => !from && !asked.includes(setting))
    .map(({ setting, doubt }) => ({ ...doubt, needs: setting in SUPPLYING_FLAGS ? [setting] : [] }));
}
