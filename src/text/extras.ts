// A request's adapter, salt and image, in words.
import type { AdapterMixUp } from '../audit/reads';
import { plural } from '../base/format';
import type { Extras } from '../protocol/prompts';

export function nameAdapter(adapter: string | null | undefined): string {
  return adapter ? `the adapter “${adapter}”` : 'the base model';
}

/** To follow a request's name or length. Empty for a request with none. */
export function withExtras({ adapter, cacheSalt, image }: Extras): string {
  const parts = [
    adapter && nameAdapter(adapter),
    cacheSalt && `the salt “${cacheSalt}”`,
    image && `the image “${image.id}” (${plural(image.tokens, 'token')})`,
  ].filter(Boolean);
  return parts.length > 0 ? `, with ${parts.join(' and ')}` : '';
}

export function describeMixUp({ own, read }: AdapterMixUp): string {
  return `made by ${nameAdapter(read)}, not ${own && read ? `“${own}”` : nameAdapter(own)}`;
}
