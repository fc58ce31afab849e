import type { Playback } from './playback';

/** Middle tones that work on light and dark. Red and green are kept for verdicts. */
const COLOURS = ['#14a097', '#e08a0b', '#5479f7', '#b25fd6', '#8a9a1b', '#e2679f', '#2da8dd', '#a2775a'];

/** These keep their colours from one built-in to the next. */
const REGULARS = ['clinic', 'payments', 'law-firm'];

export function tenantColour(playback: Pick<Playback, 'tenants'>, tenant: string): string {
  if (REGULARS.includes(tenant)) return COLOURS[REGULARS.indexOf(tenant)] as string;
  const spare = COLOURS.filter((_, index) => !playback.tenants.includes(REGULARS[index] ?? ''));
  return spare[playback.tenants.filter((name) => !REGULARS.includes(name)).indexOf(tenant) % spare.length] as string;
}

/** Stands beside the colour, so that colour is never the only signal. */
export function tenantBadge(playback: Pick<Playback, 'tenants'>, tenant: string): string {
  const initial = (name: string): string => ([...name][0] ?? '').toUpperCase();
  const namesakes = playback.tenants.filter((other) => initial(other) === initial(tenant));
  return initial(tenant) + (namesakes.length > 1 ? namesakes.indexOf(tenant) + 1 : '');
}

/** Sets `--tenant` for an element and all inside it. */
export function tint(
  playback: Playback,
  request: number | null | undefined,
  property = '--tenant',
): Record<string, string> {
  const tenant = playback.requests[request ?? -1]?.tenant;
  return tenant === undefined ? {} : { [property]: tenantColour(playback, tenant) };
}
