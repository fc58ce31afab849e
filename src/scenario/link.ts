// Packs a JSON value into characters that are safe anywhere in an address.
import { deflateSync, inflateSync, strFromU8, strToU8 } from 'fflate';
import { LIMITS } from './limits';

export function pack(value: unknown): string {
  const binary = strFromU8(deflateSync(strToU8(JSON.stringify(value)), { level: 9 }), true);
  return btoa(binary).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/** Throws if the text is damaged. The caller bounds its length, and so the work. */
export function unpack(text: string): unknown {
  const bytes = inflateSync(strToU8(atob(text.replaceAll('-', '+').replaceAll('_', '/')), true));
  if (bytes.length > LIMITS.fileBytes) throw new RangeError('Too large');
  return JSON.parse(strFromU8(bytes));
}
