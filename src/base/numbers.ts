/** A whole number as people write one: plain digits, or groups of three. */
export function parseWhole(text: string): number | undefined {
  return /^(\d+|\d{1,3}([,_'’\s]\d{3})+)$/.test(text.trim()) ? Number(text.replace(/\D/g, '')) : undefined;
}
