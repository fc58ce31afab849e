declare module '*?assembly' {
  const binary: Uint8Array<ArrayBuffer>;
  export default binary;
}

declare module '*?assembly-threads' {
  const binary: Uint8Array<ArrayBuffer>;
  export default binary;
}
