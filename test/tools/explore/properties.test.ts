// The real engine breaks few of the properties, so these tests give the search one whose turns are tampered with.

import { expect, test, vi } from 'vitest';
import { builtIn, ofKind, oneLane } from '../../support/scenarios';
import { search } from '../../support/search';

const sabotage = vi.hoisted(() => ({ afterStep: undefined }));
vi.mock('../../../src/engine/engine', async (original) => {
  const real = await original();
  const applyStep = (engine, step) => {
    const effects = real.applyStep(engine, step);
    sabotage.afterStep?.(effects, engine);
    return effects;
  };
  return { ...real, applyStep };
});

async function violationUnder(afterStep, requests = [{}]) {
  sabotage.afterStep = afterStep;
  return (await search(oneLane({}, requests, { rejection: 'at-admission' }))).counterexample;
}

const isAnswer = ({ kind }) => kind === 'answered';

test('a sound engine breaks none', async () => {
  expect(await violationUnder(undefined)).toBeNull();
});

test('a request that is answered twice', async () => {
  const twice = ({ events }) => events.push(...events.filter(isAnswer));
  expect(await violationUnder(twice)).toMatchObject({ kind: 'two-answers', message: 'r0 is answered twice.' });
});

test('a request that is never answered', async () => {
  const never = (effects) => Object.assign(effects, { events: effects.events.filter((event) => !isAnswer(event)) });
  expect(await violationUnder(never)).toMatchObject({ kind: 'no-answer' });
});

test.each([0, 7])('page %i, which the allocator forgets', async (page) => {
  const forget = (
    { events },
    {
      prefills: [
        {
          pool: { allocator },
        },
      ],
    },
  ) => {
    if (!events.some(({ kind, worker }) => kind === 'admitted' && worker === 'prefill')) return;
    allocator.free = [[page === 0 ? 1 : 0, 7]];
  };
  expect(await violationUnder(forget)).toMatchObject({
    kind: 'page-lost',
    message: `Page ${page} of the prefill pool is neither free nor held.`,
  });
});

test('a page that is freed twice, though nobody reads it', async () => {
  expect(await violationUnder(undefined, [{ faults: [{ kind: 'release-twice' }] }])).toMatchObject({
    kind: 'page-held-twice',
  });
});

test('a tenant’s own stale pages are a bad read, and no leak', async () => {
  const scenario = builtIn('leak');
  sabotage.afterStep = undefined;
  for (const request of scenario.requests) request.tenant = 'one';
  expect((await search(scenario)).counterexample.kind).toBe('unwritten-read');
});

test('a slot that prefill skips, and then reads', async () => {
  const skip = ({ events }) => {
    for (const event of ofKind(events, 'prefilled')) Object.assign(event, { position: 1, count: event.count - 1 });
  };
  // One token needs no step of decode, so only prefill reads.
  expect(await violationUnder(skip, [{ maxTokens: 1 }])).toMatchObject({ kind: 'unwritten-read' });
});

test('a read after the client has left harms nobody', async () => {
  const scribbleOnceGone = ({ events }, { router }) => {
    if (router.open.size > 0 || ofKind(events, 'decoded').length === 0) return;
    events.unshift({ kind: 'cleared', worker: 'decode', request: 0, pages: [[0, 1]] });
  };
  expect(await violationUnder(scribbleOnceGone, [{ faults: [{ kind: 'disconnect' }] }])).toBeNull();
});
