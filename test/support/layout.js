/** What a reader would find cut off, covered or too small. With `whole`, the page must not scroll at all. */
export const layoutFaults = (page, whole = page.viewportSize().width > 1200) => page.evaluate(faultsInPage, whole);

function faultsInPage(whole) {
  const all = (selector) =>
    [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility({ visibilityProperty: true }));
  const tooWide = (node) => node.scrollWidth > node.clientWidth + 1;
  const tooTall = (node) => node.scrollHeight > node.clientHeight + 1;
  const isSliced = (node) => node.scrollHeight > node.clientHeight + 2;
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  const pixelsOf = (node) => Number.parseFloat(getComputedStyle(node).fontSize) * (node.getScreenCTM?.().a ?? 1);
  const sticksOut = (node) =>
    node.getBoundingClientRect().right > node.closest('.lane').getBoundingClientRect().right - 2;
  const found = {
    'too wide': all('html, .step, .lesson-lane, .lane, .worker, .worker-heading .status, .lane-tabs button').filter(
      tooWide,
    ),
    'too tall': all(whole ? 'html, .telling, .lesson-lane, .lane, .worker' : '.worker').filter(tooTall),
    sliced: all('.reply-text:has(.error-text), :is(.leaf .text, .page .words):not([data-cut])').filter(isSliced),
    'cut off': all('.verdict, .tally, .verdict-counts').filter(sticksOut),
    broken: all('.page .words span').filter((word) => word.getClientRects().length > 1),
    'under 11 px': all('body *').filter((node) => hasText(node) && pixelsOf(node) < 10.99),
  };
  return Object.entries(found).flatMap(([fault, nodes]) =>
    nodes.map((node) => `${fault}: ${node.getAttribute('class') ?? node.tagName} ${node.textContent.slice(0, 30)}`),
  );
}
