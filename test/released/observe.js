// What counts as "the same" as a release. The fixtures were recorded from each release's build with these functions.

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

/** The place that a link led to, as the words on show and the scale of each map that is zoomed in. */
export function landmarksOf(page) {
  return page.evaluate((selectors) => {
    const wordsOf = (selector) =>
      [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility()).map((node) => node.textContent);
    const zoomed = [...document.querySelectorAll('.pool-map:not([data-zoom="1.0"])')].map(
      (map) => `${map.querySelector('canvas').ariaLabel.match(/the (\S+) pool/)[1]} ×${map.dataset.zoom}`,
    );
    const all = [...selectors.map((selector) => [selector, wordsOf(selector)]), ['zoomed', zoomed]];
    return Object.fromEntries(all.filter(([, words]) => words[0]));
  }, LANDMARKS);
}
