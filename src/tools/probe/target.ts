import { inputError } from '../../base/errors';
import { isLoopbackName } from '../../base/loopback';

export const CONFIRM_FLAG = '--i-operate-this-server';

/** The server's root, from a URL with or without /v1. It looks only at the text, and resolves no name. */
export function checkTarget(text: string, confirmed: boolean): URL {
  const fail = (message: string): Error => inputError(message, '--url');
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw fail('must start with http:// or https://, as in http://127.0.0.1:4690.');
  if (url.username || url.password || url.search || url.hash) {
    throw fail('must have no user, password, query or fragment. Keys go in KVLAB_KEY_A and KVLAB_KEY_B.');
  }
  if (!confirmed && !isLoopbackName(url.hostname)) {
    throw fail(
      `${url.hostname} is not loopback. The probe provokes a leak and fills the cache, so aim it only at a test deployment that you operate, and confirm that with ${CONFIRM_FLAG}.`,
    );
  }
  url.pathname = url.pathname.replace(/(\/v1(\/(chat\/)?completions)?)?\/*$/, '/');
  return url;
}
