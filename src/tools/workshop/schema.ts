// The two formats that a workshop stores: challenge files and a learner's progress. See docs/challenges.md.
import * as z from 'zod';
import { DECISIONS } from '../../engine/policy';
import { VERDICTS } from '../../protocol/verdicts';
import { dictionary, flag, list, name, object, oneOf, text, whole } from '../../scenario/fields';
import { LIMITS } from '../../scenario/limits';
import { DEFENCES } from '../matrix/defences';

export const WORKSHOP_VERSION = 1;

const version = z.literal(WORKSHOP_VERSION, { error: `must be the number ${WORKSHOP_VERSION}.` });
const prose = text(1, LIMITS.descriptionLength);
const word = name.regex(/^[a-zA-Z][\w-]*$/, 'must be letters, digits and dashes, starting with a letter.');
const amount = z.union([whole(0, LIMITS.contextTokens), text(1, 200)], {
  error: 'must be a whole number, or a {{template}}.',
});
const anything = z.unknown().refine((value) => value !== undefined, 'is missing.');

function kinds<const Options extends readonly [z.ZodObject, ...z.ZodObject[]]>(...options: Options) {
  const names = options.map((option) => (option.shape.kind as z.ZodLiteral).value);
  return z.discriminatedUnion('kind', options, {
    error: `must be an object whose kind is one of ${names.join(', ')}.`,
  });
}

const variable = kinds(
  object({ kind: z.literal('code'), prefix: text(0, 40).default('') }),
  object({
    kind: z.literal('number'),
    min: whole(0, LIMITS.contextTokens),
    max: whole(0, LIMITS.contextTokens),
    step: whole(1, 2 ** 20).default(1),
  }),
  object({ kind: z.literal('shuffle'), of: list(anything, 1, 100) }),
  object({ kind: z.literal('value'), is: anything }),
);

const defenceKeys = list(oneOf(DEFENCES.map(({ key }) => key)), 1, DEFENCES.length);
const labelled = { id: word, label: text(1, LIMITS.titleLength) };
const source = text(1, LIMITS.policyLength);
const input = kinds(
  object({
    kind: z.literal('number'),
    ...labelled,
    start: amount,
    min: amount,
    max: amount,
    try: list(amount, 1, 100).optional(),
  }),
  object({
    kind: z.literal('text'),
    ...labelled,
    start: text(0, 2_000),
    minLength: whole(0, 2_000).default(0),
    lines: whole(1, 12).default(1),
    try: list(prose, 1, 100).optional(),
  }),
  object({ kind: z.literal('choice'), ...labelled, among: list(name, 2, 30), try: list(prose, 1, 30).optional() }),
  object({
    kind: z.literal('defences'),
    ...labelled,
    among: defenceKeys,
    most: whole(1, DEFENCES.length).optional(),
    try: list(defenceKeys, 1, 100).optional(),
  }),
  object({
    kind: z.literal('policy'),
    ...labelled,
    /** The only ones that the learner may define. */
    decisions: list(oneOf(DECISIONS), 1, DECISIONS.length),
    start: source,
    try: list(source, 1, 10).optional(),
  }),
  object({ kind: z.literal('requests'), ...labelled }),
  object({ kind: z.literal('tenants'), ...labelled }),
);

const ofRun = {
  /** What an exercise calls it in its list of checks. */
  title: text(1, LIMITS.titleLength).optional(),
  run: whole(0, 7).default(0),
  lane: whole(0, LIMITS.lanes - 1).default(0),
};
const check = kinds(
  object({
    kind: z.literal('request'),
    ...ofRun,
    request: name,
    /** Of a repeated request, which must pass. */
    copies: oneOf(['all', 'any']).default('all'),
    verdict: list(oneOf(VERDICTS), 1, VERDICTS.length).optional(),
    status: whole(100, 599).optional(),
    leaks: prose.optional(),
    cachedTokens: amount.optional(),
    withinMs: whole(1, LIMITS.timeMs).optional(),
    noticed: flag.optional(),
    otherwise: prose,
    ifCutShort: prose.optional(),
  }).refine(
    (fields) =>
      fields.verdict ??
      fields.status ??
      fields.leaks ??
      fields.cachedTokens ??
      fields.withinMs ??
      fields.noticed !== undefined,
    'could never fail. Add verdict, status, leaks, cachedTokens, withinMs or noticed.',
  ),
  object({ kind: z.literal('explore'), ...ofRun, holdsMayExpire: flag.default(false) }),
  object({ kind: z.literal('collisions'), ...ofRun }),
  object({ kind: z.literal('names-exposed'), input: word, tooFew: prose, tooMany: prose }),
  object({ kind: z.literal('best-defences'), input: word }),
);

const challenge = object({
  id: word,
  title: text(1, LIMITS.titleLength),
  core: flag.default(false),
  goal: prose,
  hints: list(prose, 0, 10).default([]),
  debrief: prose,
  /** Shown with the debrief. */
  links: list(
    object({
      title: text(1, LIMITS.titleLength),
      url: text(1, 2_000).regex(/^https:\/\//, 'must start with https://.'),
    }),
    1,
    5,
  ).optional(),
  /** What the learner sees until the challenge is solved. */
  show: oneOf(['lanes', 'runs', 'pools', 'log', 'replies']).default('lanes'),
  inputs: list(input, 1, 10),
  runs: list(anything, 1, 8),
  checks: list(check, 1, 30),
});

export const packSchema = object({
  version,
  id: word,
  title: text(1, LIMITS.titleLength),
  variables: dictionary(variable, 'an object of names and variables').default({}),
  challenges: list(challenge, 1, 30),
});

const attempt = object({
  inputs: dictionary(z.union([z.string(), z.array(z.string())]), 'an object of inputs'),
  hints: whole(0, 10),
  solved: flag,
});

export const progressSchema = object({
  format: z.literal('kv-leak-lab-progress', { error: 'must be "kv-leak-lab-progress". Is this a progress file?' }),
  version,
  name: text(0, LIMITS.nameLength),
  classCode: text(0, LIMITS.nameLength),
  /** A trainer's own challenge file, as written. Null: the standard challenges. */
  pack: z.unknown().default(null),
  /** False in the first release's files, whose keys do not say which revision of a challenge was solved. */
  byRevision: flag.default(false),
  /** Keyed by challenge file, class, challenge and revision, so that changing any of them loses nothing. */
  attempts: dictionary(attempt, 'an object of attempts'),
});

export type Pack = z.output<typeof packSchema>;
export type Challenge = Pack['challenges'][number];
export type Input = Challenge['inputs'][number];
export type PolicyInput = Input & { kind: 'policy' };
export type ChallengeCheck = Challenge['checks'][number];
export type Progress = z.output<typeof progressSchema>;
export type Attempt = Progress['attempts'][string];

/** What the learner has entered, as typed. */
export type Entries = Attempt['inputs'];
