// What real SGLang answered. `npm run conformance -- --recorded` compares the words of every one.
import { describe, expect, test } from 'vitest';
import { symbolicBackend } from '../../src/kv/host/store';
import cutShort from '../cases/sglang-cut-short.json';
import pagesOfFour from '../cases/sglang-pages-of-4.json';
import { openRealModel } from '../support/recording';
import { laneOn } from '../support/trained';
import { weightsOrSkip } from '../support/weights';
import cache from './recorded/cache.json';
import hold from './recorded/hold.json';
import lateWrites from './recorded/late-writes.json';
import replies from './recorded/replies.json';
import { answerOf, pagesOf, simulate } from './simulate';

const recorded = [...replies, ...cache, ...lateWrites, ...hold];

describe('SGLang’s recorded answers', { tags: ['slow'] }, () => {
  test('each has its status, length and cache hit, from the pages that gave its words', async (context) => {
    await weightsOrSkip(context);
    const model = await openRealModel(recorded[0].scenario.model);
    for (const { scenario, answers, stopped, pages } of recorded) {
      // With no tokens nothing ends a reply early, so one that the model ended is asked to end there.
      const requests = scenario.requests.map((request, index) =>
        stopped[index] ? { ...request, maxTokens: answers[index].outputTokens } : request,
      );
      const lane = await laneOn(model, { ...scenario, requests }, symbolicBackend);
      const lengths = lane.requests.map((request) => [
        answerOf(request).status,
        request.status === 200 ? Math.min(request.roomTokens, 1 + request.decodeSteps) : undefined,
        answerOf(request).cachedTokens,
      ]);
      expect([scenario.title, lengths, pagesOf(lane.events)]).toEqual([
        scenario.title,
        answers.map(({ status, outputTokens, cachedTokens }) => [status, outputTokens, cachedTokens]),
        pages,
      ]);
    }
  });

  test.for([...lateWrites.slice(-3), ...hold])(
    '$scenario.title: every word is the same',
    async (recording, context) => {
      await weightsOrSkip(context);
      expect((await simulate(recording.scenario)).answers).toEqual(recording.answers);
    },
  );

  test.for([cutShort, pagesOfFour])(
    '$scenario.deployment.pageTokens to a page: every word is the same',
    async ({ scenario, replies }, context) => {
      await weightsOrSkip(context);
      const { answers } = await simulate(scenario);
      expect(answers).toMatchObject(scenario.requests.map(({ id }) => replies[id]));
    },
  );
});
