/** A browser lets a page's threads share memory only if the page, and each worker's script, is served with these. */
export const ISOLATION_HEADERS = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};
