export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Median times in ms. The contenders take turns, so that a busy moment on the machine falls on all alike. */
export async function race(rounds, contenders) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const order = Object.entries(contenders);
    for (const [name, run] of round % 2 ? order.reverse() : order) {
      const startMs = performance.now();
      await run();
      times[name].push(performance.now() - startMs);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

export function mustAgree(what, ...results) {
  const texts = results.map((result) => JSON.stringify(result));
  if (new Set(texts).size > 1)
    throw new Error(`${what} disagree, so their times mean nothing: ${texts.join(' against ')}`);
}
