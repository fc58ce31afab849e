// What counts as "the same" as the release. The fixtures were recorded from its build with these functions.

/** Digests are promised only within one release, and costs are estimates that may be corrected. */
export function outcomesOf({ version, lanes }) {
  return { version, lanes: lanes.map(({ name, requests }) => ({ name, requests })) };
}

const LANDMARKS = [
  '[role=alert]',
  'nav [aria-current]',
  'main h1',
  '.lane .outcome .status',
  '.lane .reply-text',
  '.lane .tally',
  '.inspector h2',
  '.clock',
  'main [aria-pressed=true]',
  'label:has(input[type=checkbox]:checked)',
];

/** The place that a link led to, as the words on show. */
export function landmarksOf(page) {
  return page.evaluate((selectors) => {
    const wordsOf = (selector) =>
      [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility()).map((node) => node.textContent);
    return Object.fromEntries(selectors.map((selector) => [selector, wordsOf(selector)]).filter(([, all]) => all[0]));
  }, LANDMARKS);
}
