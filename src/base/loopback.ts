/** For a URL's `hostname`, in which the parser has already put every other spelling of an address into these forms. */
export function isLoopbackName(hostname: string): boolean {
  return /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/.test(hostname);
}
