/** A whole number as people write one: plain digits, or groups of three. */
export function parseWhole(text: string): number | undefined {
  return /^(\d+|\d{1,3}([,_'’\s]\d{3})+)$/.test(text.trim()) ? Number(text.replace(/\D/g, '')) : undefined;
}

/** To the microsecond, so that sums of fractions leave no trail of digits. */
export function roundMs(ms: number): number {
  return Math.round(ms * 1000) / 1000;
}
