import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { didHarm } from '../../../src/audit/report';
import { judge } from '../../../src/tools/workshop/judge';
import { openWorkshop } from '../../../src/tools/workshop/pack';
import { answerKey, solve } from '../../../src/tools/workshop/solve';
import { ANSWERS } from '../../support/exercises';
import { withRandomFaults } from '../../support/faults';
import { tieredFleet } from '../../support/fleets';
import { heldPages } from '../../support/ownership';
import { oneLane, randomScenario, run, SEED } from '../../support/scenarios';

const { pack, variables } = openWorkshop(null, '');

/** Prompts from few beginnings, so that a cache has something to find. */
const withRepeats = randomScenario.map((scenario) => ({
  ...scenario,
  requests: scenario.requests.map((request, index) =>
    index % 2 ? request : { ...request, prompt: `${' red key'.repeat(8)} ${request.prompt}`, padToTokens: undefined },
  ),
}));

/** Requests that overlap in a small pool, of which every other is slow and meets one of these faults. */
const racing = (...kinds) =>
  fc
    .array(
      fc.record({ tokens: fc.integer({ min: 12, max: 40 }), afterMs: fc.nat(40), kind: fc.constantFrom(...kinds) }),
      {
        minLength: 3,
        maxLength: 6,
      },
    )
    .map((drawn) =>
      oneLane(
        { prefillWorkers: [{}, {}] },
        drawn.map(({ tokens, ...fault }, index) => ({
          padToTokens: tokens,
          maxTokens: 20,
          at: 25 * index,
          faults: index % 2 ? [] : [{ kind: 'slow-transfer', msPerPage: 20 }, fault],
        })),
      ),
    );

/** Scenarios of the kind that each exercise is about, and the rest of their lane. */
const UNSEEN = {
  'fix-admission': [withRandomFaults(['prefill-rejects', 'disconnect']), { defences: { deferredRelease: true } }],
  'fix-on-decode': [withRandomFaults(['prefill-rejects', 'slow-transfer']), {}],
  'fix-adapter-key': [tieredFleet, {}],
  'fix-late-write': [racing('disconnect'), {}],
  'fix-failed-send': [racing('disconnect', 'fail-send'), {}],
  'fix-cache-key': [withRepeats, { rejection: 'at-admission', deployment: { prefixCache: true } }],
};

describe.each(Object.entries(ANSWERS))('%s', (id, { right, wrong }) => {
  const challenge = pack.challenges.find((each) => each.id === id);
  const [{ start }] = challenge.inputs;
  const judged = (policy) => judge(challenge, variables, { policy });

  test('opens on code that is beaten, in an order that replays with its call marked', async () => {
    const { searches, check } = await judged(start);
    const { scenario, decidedBy } = searches[check].counterexample;
    expect((await run(scenario)).lanes[0].requests.some(didHarm)).toBe(true);
    expect(challenge.inputs[0].decisions).toContain(decidedBy.decision);
  });

  test.each(right)('passes %s', async (policy) => {
    expect((await judged(policy)).refusal).toBeNull();
  });

  test.each(wrong)('fails %s', { tags: ['slow'] }, async (policy, reason) => {
    expect((await judged(policy)).refusal).toContain(reason);
  });

  test('its right answers hold on scenarios that it does not show, and its first code does not', {
    tags: ['slow'],
  }, async () => {
    const [scenarios, lane] = UNSEEN[id];
    const failures = async (policy) => {
      let failed = 0;
      for (const scenario of fc.sample(scenarios, { seed: SEED, numRuns: 60 })) {
        let ledger = null;
        const observe = () => ({
          onStep(_step, state) {
            ledger = state.ledger;
          },
        });
        const lanes = [{ name: 'only', rejection: 'placeholder', ...lane, policy }];
        const { requests } = (await run({ ...scenario, lanes }, undefined, observe)).lanes[0];
        if (requests.some(didHarm) || heldPages(ledger).length > 0) failed++;
      }
      return failed;
    };
    for (const policy of right) expect([policy, await failures(policy)]).toEqual([policy, 0]);
    expect(await failures(start)).toBeGreaterThan(0);
  });
});

test('the trainer’s exercise in the docs drops the assumption about timers, and has a solution', async () => {
  const exercise = JSON.parse(readFileSync('docs/challenges.md', 'utf8').match(/## Exercises.*?```json(.*?)```/s)[1]);
  const [challenge] = openWorkshop({ version: 1, id: 'own', title: 'Own', challenges: [exercise] }, '').pack.challenges;
  const { searches } = await judge(challenge, {}, { code: exercise.inputs[0].start });
  expect(searches[0].counterexample.decidedBy).toMatchObject({ argument: { event: 'timer' }, answer: true });
  expect((await solve(challenge, {})).entries).toEqual({ code: exercise.inputs[0].try[0] });
});

test('the key tells a trainer why their answer failed, and of an exercise that starts solved', async () => {
  const exercise = pack.challenges.find(({ id }) => id === 'fix-admission');
  const [input] = exercise.inputs;
  const challenges = [
    { ...exercise, inputs: [{ ...input, try: ['function shouldAdmit( {'] }] },
    { ...exercise, id: 'given', inputs: [{ ...input, start: input.try[0] }] },
  ];
  const key = await answerKey(openWorkshop({ version: 1, id: 'own', title: 'Own', challenges }, ''));
  expect(key.map(({ flaw }) => flaw)).toEqual([
    expect.stringContaining('line 1: SyntaxError'),
    expect.stringContaining('passes as it starts'),
  ]);
});
