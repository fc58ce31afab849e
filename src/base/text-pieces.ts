/** The text that each token adds. A character that spans tokens goes to the one that completes it. */
export function textPieces(tokens: readonly Uint8Array[]): string[] {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  return tokens.map((bytes, index) => decoder.decode(bytes, { stream: index < tokens.length - 1 }));
}
