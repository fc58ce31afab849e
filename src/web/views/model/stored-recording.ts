// A recording as JSON. It has each token's bytes, so it can be shown without the model.
import type { Recording } from '../../worker/recording';

export function toStored({ plan, result, lanes, vocabulary }: Recording): string {
  const stored = { plan, result, steps: lanes.map(({ steps }) => steps), vocabulary: [...vocabulary] };
  return JSON.stringify(stored, (key, value) => {
    if (ArrayBuffer.isView(value)) return Array.from(value as Uint8Array);
    // The result has what each token drew on. The trace need only say that it is a blend.
    if (key === 'samples') return (value as object[]).map((sample) => ({ ...sample, drewOn: [] }));
    return key === 'weight' ? Math.round(1000 * value) / 1000 : value;
  });
}

export function fromStored(json: string): Recording {
  const { plan, result, steps, vocabulary } = JSON.parse(json) as Pick<Recording, 'plan' | 'result'> & {
    steps: Recording['lanes'][number]['steps'][];
    vocabulary: [number, number[]][];
  };
  return {
    plan: {
      ...plan,
      requests: plan.requests.map((request) => ({ ...request, tokens: Uint32Array.from(request.tokens) })),
    },
    result,
    lanes: steps.map((own) => ({ steps: own, pageScores: new Map() })),
    vocabulary: new Map(vocabulary.map(([token, bytes]) => [token, Uint8Array.from(bytes)])),
  };
}
